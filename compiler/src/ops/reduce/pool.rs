//! AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.

use std::rc::Rc;

use dunnock_core::DType::{self, Float32, Int8, Int16};
use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::general::elementwise::{Clamped, Identity, Integer};
use dunnock_kernels::general::reduce::{
    self as kernels, Average, Greatest, Pooling, RootMeanSquare, Sum,
};

use super::folding::Folding;
use crate::lower::Lowering;
use crate::ops::elementwise::{Function, Scalar, with_type};
use crate::ops::{
    Activation, Check, Imported, Operator, Problem, Registration, Shape, Site, Sliding,
};
use crate::select::{Candidate, PoolSpec, Units, upright};
use crate::task::{Cost, Kernel, Literal, Task};
use crate::tflite::FileOperator;

const TYPES: &[DType] = &[Int8, Int16, Float32];

pub const OPERATORS: &[Registration] = &[
    Registration::new("AVERAGE_POOL_2D", TYPES, |source| Pool::import(source, Kind::Average)),
    Registration::new("MAX_POOL_2D", TYPES, |source| Pool::import(source, Kind::Max)),
    Registration::new("L2_POOL_2D", &[Float32], |source| Pool::import(source, Kind::L2)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Average,
    Max,
    L2,
}

#[derive(Clone, Copy)]
pub struct Pool {
    pub kind: Kind,
    pub rows: Sliding,
    pub columns: Sliding,
    /// The window's height and width.
    pub filter: [usize; 2],
    pub activation: Activation,
}

impl Pool {
    fn import(source: &FileOperator<'_>, kind: Kind) -> Imported {
        let options = source.options(5)?;
        let length = |id, what| Sliding::length(options.get(id)?, what);
        Ok(Rc::new(Self {
            kind,
            rows: Sliding::read(options, 2, None)?,
            columns: Sliding::read(options, 1, None)?,
            filter: [length(4, "filter height")?, length(3, "filter width")?],
            activation: Activation::read(options, 5)?,
        }))
    }

    fn window(&self, site: Site<'_>) -> Result<Window, Problem> {
        let ([_, height, width, _], [rows, columns]) = (site.input(0).dimensions()?, self.filter);
        Ok(Window {
            rows: self.rows.axis(height, rows)?,
            columns: self.columns.axis(width, columns)?,
        })
    }

    /// Lowers a pool over the whole image as a reduction, which needs no more than a band of it.
    fn lower_streaming(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output) = (site.input(0), site.output(0));
        let folding = Folding::of(site, &output.shape, lowering)?;
        let average = Average { count: folding.count() };
        if input.dtype == Float32 {
            let ((min, max), folding) = (self.activation.float_range(), folding.apart(4));
            let (mut finish, function) = match self.kind {
                Kind::Max => (folding.fold::<f32, f32>(min, Greatest {}), Average { count: 1 }),
                _ => (folding.fold::<f32, f32>(0.0, Sum {}), average),
            };
            finish.map::<f32, f32>(Clamped { function, min, max }, 30.0);
            return Ok(());
        }
        let range = self.activation.output_range(output)?;
        with_type!(input, T in [Int8: i8, Int16: i16], {
            let (min, max) = (range.min as T, range.max as T);
            match self.kind {
                Kind::Max => (folding.apart(size_of::<T>()).fold::<T, T>(min, Greatest {}))
                    .map::<T, T>(Clamped { function: Identity {}, min, max }, 10.0),
                _ => (folding.sum_quantized(input))
                    .map::<i32, T>(Clamped { function: average, min, max }, 25.0),
            }
        })
    }
}

impl Operator for Pool {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (Window { rows, columns }, [batch, _, _, channels]) =
            (self.window(site)?, site.input(0).dimensions()?);
        Ok(vec![vec![batch, rows.output, columns.output, channels]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        vec![input.expect_arithmetic(), output.expect_like(input).and(output.expect_arithmetic())]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (window, [batch, _, _, channels]) =
            (upright(self.window(site)?), site.input(0).dimensions()?);
        let is_whole = |axis: Axis| axis.output == 1 && axis.covered(0).len() == axis.input;
        let is_global = is_whole(window.rows) && is_whole(window.columns);
        if is_global && self.kind != Kind::L2 && lowering.prefers_streaming() {
            return self.lower_streaming(site, lowering);
        }

        let (input, output) = (lowering.view(site.input(0)), lowering.view(site.output(0)));
        let (image, average) = (Image { window, channels }, self.kind == Kind::Average);
        let kernel = if site.input(0).dtype == Float32 {
            let range = self.activation.float_range();
            match self.kind {
                Kind::Average => image.kernel(Sum {}, 0.0f32, range),
                Kind::Max => image.kernel(Greatest {}, f32::MIN, range),
                Kind::L2 => image.kernel(RootMeanSquare {}, 0.0, range),
            }
        } else {
            let range = self.activation.output_range(site.output(0))?;
            if site.input(0).dtype == Int8 {
                let spec = PoolSpec { window, channels, average, min: range.min, max: range.max };
                let general = |_: &PoolSpec| Candidate {
                    kernel: image.integer_kernel(average, (range.min as i8, range.max as i8)),
                    units: Units::Pixels,
                    cost: image.cost(),
                    constants: Vec::new(),
                    scratch_bytes: 0,
                };
                lowering.pool(spec, general, (input, output), batch);
                return Ok(());
            }
            image.integer_kernel(average, (range.min as i16, range.max as i16))
        };
        for index in 0..batch {
            if lowering.is_full() {
                break;
            }
            let (input, output) = (input.share(index, batch), output.share(index, batch));
            let task = Task::shared(kernel.clone(), window.pixels(), image.cost())
                .read(input.windowed(&window, window.columns.output));
            lowering.push(task.write(output.linear(output.bytes / window.pixels())));
        }
        Ok(())
    }
}

struct Image {
    window: Window,
    channels: usize,
}

impl Image {
    fn kernel<T, S, F>(&self, function: F, start: S, (min, max): (T, T)) -> Rc<dyn Kernel>
    where
        T: Scalar + PartialOrd + Literal,
        S: Scalar + Literal,
        F: Pooling<T, S> + Function,
    {
        let Self { window, channels } = *self;
        Rc::new(kernels::Pool { window, channels, start, pooling: Clamped { function, min, max } })
    }

    fn integer_kernel<T: Scalar + Integer + Literal>(
        &self,
        average: bool,
        range: (T, T),
    ) -> Rc<dyn Kernel> {
        if average {
            self.kernel(Sum {}, 0, range)
        } else {
            self.kernel(Greatest {}, T::LEAST, range)
        }
    }

    fn cost(&self) -> Cost {
        let [rows, columns] =
            [self.window.rows, self.window.columns].map(|axis| axis.filter.min(axis.input));
        Cost::per_unit(60.0 + self.channels as f64 * (20 + rows * (10 + 8 * columns)) as f64)
    }
}
