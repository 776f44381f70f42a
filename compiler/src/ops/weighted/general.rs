//! Lowers a weighted layer of any type to its general kernel.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::general::weighted::{
    Arithmetic, Asymmetric, Conv, Conv3d, Dense, Depthwise, Float, Int4, Int8, Int16, Int16Weights,
    Int16Wide, MatMul, TransposedConv, WideChannel, reaching,
};
use dunnock_kernels::schedule::Access;

use super::{Weighted, channels};
use crate::lower::Lowering;
use crate::ops::movement::row_access;
use crate::ops::{Check, Problem};
use crate::target::Isa;
use crate::task::{Cost, Kernel, Literal, Task, TypePath, Use, View, literal};

literal!(general::weighted::Asymmetric { int8, weight_zero_point });
literal!(general::weighted::Int4 { int8 });
literal!(general::weighted::Int16 { output });
literal!(general::weighted::Int16Wide { output });
literal!(general::weighted::Int16Weights { wide });
literal!(general::weighted::Float { min, max });
literal!(general::weighted::Conv3d<A: Literal> { planes, plane });
literal!(general::weighted::MatMul<A: Literal> { depth, rows_per_matrix, arithmetic });
literal!(general::weighted::TransposedConv<A: Literal> { window, source, input_channels, arithmetic });

/// Which products a layer sums, for one image of a batch.
#[derive(Clone, Copy)]
pub enum Geometry {
    Conv {
        window: Window,
        input_channels: usize,
        groups: usize,
    },
    Conv3d {
        planes: Axis,
        window: Window,
        input_channels: usize,
    },
    Depthwise {
        window: Window,
        input_channels: usize,
    },
    Transposed {
        window: Window,
        input_channels: usize,
    },
    /// Equal shares of the rows are multiplied by each of the `matrices`.
    Rows {
        rows: usize,
        depth: usize,
        matrices: usize,
    },
}

impl Geometry {
    /// The units, the runs of products behind one output, and the products in each.
    fn work(self, outputs: usize) -> (usize, usize, usize) {
        match self {
            Self::Conv { window, input_channels, groups } => {
                (window.pixels(), window.taps(), input_channels / groups)
            }
            Self::Conv3d { planes, window, input_channels } => {
                (planes.output * window.pixels(), planes.filter * window.taps(), input_channels)
            }
            Self::Depthwise { window, .. } => (window.pixels(), window.taps(), 1),
            Self::Transposed { window, input_channels } => {
                let taps = window.taps().div_ceil(window.rows.stride * window.columns.stride);
                (window.pixels(), taps, input_channels)
            }
            Self::Rows { rows, depth, .. } => (if rows == 1 { outputs } else { rows }, 1, depth),
        }
    }

    fn input(self, input: View) -> Use {
        match self {
            Self::Conv { window, .. } | Self::Depthwise { window, .. } => {
                input.windowed(&window, window.columns.output)
            }
            Self::Conv3d { planes, window, .. } => {
                input.windowed(&Window { rows: planes, ..window }, window.pixels())
            }
            Self::Transposed { window: Window { rows, columns }, .. } => {
                let needs: Vec<_> = (0..rows.output).map(|row| reaching(&rows, row)).collect();
                let access = row_access(input, rows.input, &needs);
                input
                    .with(Access { units_per_row: access.units_per_row * columns.output, ..access })
            }
            Self::Rows { rows: 1, .. } => input.whole(),
            Self::Rows { rows, .. } => input.linear(input.bytes / rows),
        }
    }

    fn weights(self, weights: View) -> Use {
        match self {
            Self::Rows { rows, matrices: matrices @ 2.., .. } => {
                let each = Access::linear(weights.bytes, weights.bytes / matrices);
                weights.with(Access { units_per_row: rows / matrices, ..each })
            }
            _ => weights.whole(),
        }
    }

    fn kernel<A>(self, arithmetic: A, outputs: usize, source: Access) -> Rc<dyn Kernel>
    where
        A: Arithmetic + Literal + TypePath + 'static,
    {
        let conv = |window, input_channels, groups: usize, arithmetic| {
            let (group_inputs, group_outputs) = (input_channels / groups, outputs / groups);
            Conv { window, input_channels, group_inputs, group_outputs, arithmetic }
        };
        match self {
            Self::Conv { window, input_channels, groups } => {
                Rc::new(conv(window, input_channels, groups, arithmetic))
            }
            Self::Conv3d { planes, window, input_channels } => {
                Rc::new(Conv3d { planes, plane: conv(window, input_channels, 1, arithmetic) })
            }
            Self::Depthwise { window, input_channels } => {
                let multiplier = outputs / input_channels;
                Rc::new(Depthwise { window, input_channels, multiplier, arithmetic })
            }
            Self::Transposed { window, input_channels } => {
                Rc::new(TransposedConv { window, source, input_channels, arithmetic })
            }
            Self::Rows { rows: 1, .. } => Rc::new(Dense { arithmetic }),
            Self::Rows { rows, depth, matrices } => {
                Rc::new(MatMul { depth, rows_per_matrix: rows / matrices, arithmetic })
            }
        }
    }
}

impl Weighted<'_> {
    /// Lowers `batch` images, given the input and the weights in the order that the kernel takes.
    pub fn lower_general(
        &self,
        geometry: Geometry,
        [input, weights]: [View; 2],
        batch: usize,
        lowering: &mut Lowering,
    ) -> Check {
        let (output, outputs) = (lowering.view(self.output), self.channel_count());
        let first = geometry.input(input.share(0, batch));
        let kernel = self.kernel(geometry, first.access)?;
        let channels = self.channel_constants(lowering)?;
        let (units, runs, run) = geometry.work(outputs);
        let values = self.output.elements() / batch;
        let cost = Cost::per_unit((values / units) as f64 * (50 + runs * (16 + 4 * run)) as f64);
        for image in 0..batch {
            let output = output.share(image, batch);
            let task = Task::shared(kernel.clone(), units, cost)
                .macs(values as u64 * (runs * run) as u64)
                .read(input.share(image, batch).with(first.access))
                .read(geometry.weights(weights))
                .read(channels.whole())
                .write(output.linear(output.bytes / units));
            lowering.push(Task { slow: lowering.target().isa != Isa::Portable, ..task });
            if lowering.is_full() {
                break;
            }
        }
        Ok(())
    }

    fn kernel(&self, geometry: Geometry, source: Access) -> Result<Rc<dyn Kernel>, Problem> {
        let outputs = self.channel_count();
        if self.input.dtype == DType::Float32 {
            let (min, max) = self.activation.float_range();
            return Ok(geometry.kernel(Float { min, max }, outputs, source));
        }
        let output = self.activation.output_range(self.output)?;
        let int8 = Int8 { input_zero_point: self.input.affine()?.zero_point, output };
        Ok(match (self.input.dtype, self.weights.dtype, self.weight_zero_point()?) {
            (DType::Int8, DType::Int4, _) => geometry.kernel(Int4 { int8 }, outputs, source),
            (DType::Int8, _, 0) => geometry.kernel(int8, outputs, source),
            (DType::Int8, _, weight_zero_point) => {
                geometry.kernel(Asymmetric { int8, weight_zero_point }, outputs, source)
            }
            (_, DType::Int16, _) => {
                geometry.kernel(Int16Weights { wide: Int16Wide { output } }, outputs, source)
            }
            _ if self.is_wide() => geometry.kernel(Int16Wide { output }, outputs, source),
            _ => geometry.kernel(Int16 { output }, outputs, source),
        })
    }

    /// Each output channel's bias, followed in an integer layer by its multiplier.
    fn channel_constants(&self, lowering: &mut Lowering) -> Result<View, Problem> {
        let count = self.channel_count();
        Ok(match (self.input.dtype, self.bias, self.biases()) {
            (DType::Float32, Some(bias), _) => lowering.view(bias),
            (DType::Float32, None, _) => lowering.constant(&vec![0f32; count]),
            (_, Some(bias), None) => {
                let parts = [lowering.view(bias), lowering.constant(&self.multipliers()?)];
                let joined = lowering.temporary(parts[0].bytes + parts[1].bytes, 4);
                lowering.concatenate(&parts, count, joined);
                joined
            }
            (.., biases) if self.is_wide() => {
                let pairs = biases.into_iter().flatten().zip(self.multipliers()?);
                let wide = pairs
                    .map(|(bias, multiplier)| WideChannel { bias: bias.to_le_bytes(), multiplier });
                lowering.constant(&wide.collect::<Vec<_>>())
            }
            (.., biases) => {
                lowering.constant(&channels(biases.unwrap_or_default(), self.multipliers()?))
            }
        })
    }
}
