//! RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR. Which inputs an output lies between is worked out
//! here, in TFLM's arithmetic, so that the kernels only follow tables.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::movement::{Bilinear, Neighbours};

use super::{Picks, check_tables, lengths, passes_through, row_access};
use crate::lower::Lowering;
use crate::ops::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Kernel, Task, literal};
use crate::tflite::FileOperator;

literal!(general::movement::Bilinear<T> { source, channels, ..element });

pub const OPERATORS: &[Registration] = &[
    Registration::new("RESIZE_NEAREST_NEIGHBOR", Registration::ANY_TYPE, |source| {
        Resize::import(source, false)
    })
    .inputs(2, 2),
    Registration::new("RESIZE_BILINEAR", &[DType::Int8, DType::Int16, DType::Float32], |source| {
        Resize::import(source, true)
    })
    .inputs(2, 2),
];

struct Resize {
    bilinear: bool,
    align_corners: bool,
    half_pixel: bool,
}

impl Resize {
    fn import(source: &FileOperator<'_>, bilinear: bool) -> Imported {
        let (options, first) =
            if bilinear { (source.options(15)?, 2) } else { (source.options(74)?, 0) };
        let (align_corners, half_pixel) = (options.flag(first)?, options.flag(first + 1)?);
        if bilinear && align_corners && half_pixel {
            return Err(Problem::malformed("it has both align_corners and half_pixel_centers"));
        }
        Ok(Rc::new(Self { bilinear, align_corners, half_pixel }))
    }

    /// The input cells that pass for so many output cells.
    fn ratio(&self, input: usize, output: usize) -> (usize, usize) {
        if self.align_corners && output > 1 { (input - 1, output - 1) } else { (input, output) }
    }

    /// Where output cell `index` lies in the input, before any shift back by half a pixel.
    fn position(&self, index: usize, input: usize, output: usize) -> f32 {
        let (above, below) = self.ratio(input, output);
        (index as f32 + if self.half_pixel { 0.5 } else { 0.0 }) * (above as f32 / below as f32)
    }

    fn nearest(&self, input: usize, output: usize) -> Vec<usize> {
        let round = if self.align_corners { libm::roundf } else { libm::floorf };
        let source = |index| (round(self.position(index, input, output)) as usize).min(input - 1);
        (0..output).map(source).collect()
    }

    /// The cells on either side of output cell `index`, and the later one's share.
    fn neighbours(&self, index: usize, input: usize, output: usize, float: bool) -> Neighbours {
        let inside = |cell: i64| cell.clamp(0, input as i64 - 1) as u32;
        if float {
            let position =
                self.position(index, input, output) - if self.half_pixel { 0.5 } else { 0.0 };
            let (low, high) =
                (inside(libm::floorf(position) as i64), inside(libm::ceilf(position) as i64));
            return Neighbours { low, high, fraction: (position - low as f32).to_bits() };
        }
        let (above, below) = self.ratio(input, output);
        let step = (1024 * above as i64 + below as i64 / 2) / below as i64;
        let position = index as i64 * step + if self.half_pixel { step / 2 - 512 } else { 0 };
        let (low, high) = (inside(position / 1024), inside((position + 1023) / 1024));
        Neighbours { low, high, fraction: if low == high { 0 } else { position as u32 % 1024 } }
    }

    fn interpolate(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let ([batch, height, width, channels], dtype) =
            (site.input(0).dimensions()?, site.input(0).dtype);
        let [_, new_height, new_width, _] = site.output(0).dimensions()?;
        check_tables(batch * new_height, new_width)?;
        let table = |images: usize, input: usize, output: usize| -> Vec<_> {
            let entry = |at: usize| {
                let cells = self.neighbours(at % output, input, output, dtype == DType::Float32);
                let first = (at / output * input) as u32;
                Neighbours { low: first + cells.low, high: first + cells.high, ..cells }
            };
            (0..images * output).map(entry).collect()
        };
        let (rows, columns) = (table(batch, height, new_height), table(1, width, new_width));

        let (input, output) = (lowering.view(site.input(0)), lowering.view(site.output(0)));
        let needs: Vec<_> =
            rows.iter().map(|row| row.low as usize..row.high as usize + 1).collect();
        let source = row_access(input, batch * height, &needs);
        let kernel: Rc<dyn Kernel> = match dtype {
            DType::Int8 => Rc::new(Bilinear::<i8> { source, channels, element: PhantomData }),
            DType::Int16 => Rc::new(Bilinear::<i16> { source, channels, element: PhantomData }),
            _ => Rc::new(Bilinear::<f32> { source, channels, element: PhantomData }),
        };
        let cost = Cost::per_unit((new_width * (50 + 24 * channels)) as f64);
        let mut task = Task::shared(kernel, rows.len(), cost)
            .read(input.with(source))
            .write(output.linear(output.bytes / rows.len()));
        for (mut table, stride) in [(rows, width * channels), (columns, channels)] {
            for cells in &mut table {
                (cells.low, cells.high) = (cells.low * stride as u32, cells.high * stride as u32);
            }
            task.inputs.push(lowering.constant(&table).whole());
        }
        lowering.push(task);
        Ok(())
    }
}

impl Operator for Resize {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let ([batch, height, width, channels], size) =
            (site.input(0).dimensions()?, lengths(site.input(1), 2)?);
        if height == 0 || width == 0 {
            return Err(Problem::malformed("the image is empty").on(site.input(0)));
        }
        Ok(vec![vec![batch, size[0], size[1], channels]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        passes_through(site, 0)
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        if self.bilinear {
            return self.interpolate(site, lowering);
        }
        let (input, output) = (&site.input(0).shape, &site.output(0).shape);
        let sources = |axis: usize| match axis {
            0 => (0..input[0]).collect(),
            _ => self.nearest(input[axis], output[axis]),
        };
        Picks::lower(site, 3, sources, lowering)
    }
}
