//! The general kernels of the layers that multiply by weights.

use std::rc::Rc;

use dunnock_kernels::general::weighted::{
    Channel, Conv, Conv3d, Dense, Depthwise, Int4, Int8, Int16, Int16Wide, MatMul, TransposedConv,
    WideChannel,
};

use super::bare;
use crate::select::{
    Arithmetic, Candidate, Conv3dSpec, ConvSpec, DepthwiseSpec, Filters, Int16Channel,
    Int16Filters, MatMulSpec, Numbers, Rounding, TransposedSpec, Units,
};
use crate::task::{Kernel, Literal, literal};

literal!(base::OutputRange { zero_point, min, max });
literal!(general::weighted::Int8 { input_zero_point, output });
literal!(general::weighted::Asymmetric { int8, weight_zero_point });
literal!(general::weighted::Int4 { int8 });
literal!(general::weighted::Int16 { output });
literal!(general::weighted::Int16Wide { output });
literal!(general::weighted::Int16Weights { wide });
literal!(general::weighted::Float { min, max });
literal!(general::weighted::Hybrid { float });
literal!(general::weighted::Conv<A: Literal> { window, input_channels, group_inputs, group_outputs, arithmetic });
literal!(general::weighted::Depthwise<A: Literal> { window, input_channels, multiplier, arithmetic });
literal!(general::weighted::Dense<A: Literal> { arithmetic });
literal!(general::weighted::Conv3d<A: Literal> { planes, plane });
literal!(general::weighted::MatMul<A: Literal> { depth, rows_per_matrix, arithmetic });
literal!(general::weighted::TransposedConv<A: Literal> { window, source, input_channels, arithmetic });

/// The kernel `$kernel`, with `$arithmetic` as the value inside the numbers' [`Arithmetic`].
macro_rules! kernel {
    ($numbers:expr, |$arithmetic:ident| $kernel:expr) => {
        match arithmetic_of($numbers) {
            Arithmetic::Int8($arithmetic) => Rc::new($kernel) as Rc<dyn Kernel>,
            Arithmetic::Asymmetric($arithmetic) => Rc::new($kernel),
            Arithmetic::Int4($arithmetic) => Rc::new($kernel),
            Arithmetic::Int16($arithmetic) => Rc::new($kernel),
            Arithmetic::Int16Wide($arithmetic) => Rc::new($kernel),
            Arithmetic::Int16Weights($arithmetic) => Rc::new($kernel),
            Arithmetic::Float32($arithmetic) => Rc::new($kernel),
            Arithmetic::Hybrid($arithmetic) => Rc::new($kernel),
        }
    };
}

pub fn conv(spec: &ConvSpec<Numbers>) -> Candidate {
    let ConvSpec { window, input_channels, groups, filters: ref numbers } = *spec;
    let (outputs, depth) = numbers.size();
    let (group_inputs, group_outputs) = (input_channels / groups, outputs / groups);
    let kernel = kernel!(numbers, |arithmetic| Conv {
        window,
        input_channels,
        group_inputs,
        group_outputs,
        arithmetic
    });
    candidate(kernel, Units::Pixels, numbers, [outputs, window.taps(), depth])
}

pub fn depthwise(spec: &DepthwiseSpec<Numbers>) -> Candidate {
    let DepthwiseSpec { window, input_channels, multiplier, filters: ref numbers } = *spec;
    let kernel =
        kernel!(numbers, |arithmetic| Depthwise { window, input_channels, multiplier, arithmetic });
    let taps = window.taps();
    let mut candidate =
        candidate(kernel, Units::Pixels, numbers, [input_channels * multiplier, taps, taps]);
    // This kernel takes its weights tap by tap.
    if let Some(weights) = candidate.constants.first_mut() {
        let size = weights.len() / (taps * input_channels * multiplier);
        let by_tap = (0..taps).flat_map(|tap| weights.chunks(size).skip(tap).step_by(taps));
        *weights = by_tap.flatten().copied().collect();
    }
    candidate
}

pub fn dense(numbers: &Numbers) -> Candidate {
    let units = Units::Runs(arithmetic_of(numbers).size());
    candidate(
        kernel!(numbers, |arithmetic| Dense { arithmetic }),
        units,
        numbers,
        [1, 1, numbers.size().1],
    )
}

pub fn matmul(&MatMulSpec { rows, matrices, ref numbers }: &MatMulSpec) -> Candidate {
    let ((outputs, depth), rows_per_matrix) = (numbers.size(), rows / matrices);
    let kernel = kernel!(numbers, |arithmetic| MatMul { depth, rows_per_matrix, arithmetic });
    candidate(kernel, Units::Pointwise, numbers, [outputs, 1, depth])
}

pub fn conv3d(
    &Conv3dSpec { planes, window, input_channels, ref numbers }: &Conv3dSpec,
) -> Candidate {
    let ((group_outputs, depth), group_inputs) = (numbers.size(), input_channels);
    let kernel = kernel!(numbers, |arithmetic| Conv3d {
        planes,
        plane: Conv { window, input_channels, group_inputs, group_outputs, arithmetic }
    });
    candidate(kernel, Units::Pixels, numbers, [group_outputs, depth / input_channels, depth])
}

pub fn transposed(spec: &TransposedSpec) -> Candidate {
    let TransposedSpec { window, source, input_channels, ref numbers } = *spec;
    let kernel = kernel!(numbers, |arithmetic| TransposedConv {
        window,
        source,
        input_channels,
        arithmetic
    });
    let taps = window.taps().div_ceil(window.rows.stride * window.columns.stride);
    candidate(kernel, Units::Pixels, numbers, [numbers.size().0, taps, taps * input_channels])
}

fn arithmetic_of(numbers: &Numbers) -> Arithmetic {
    let int8 = |&Filters { input_zero_point, output, .. }| Int8 { input_zero_point, output };
    match numbers {
        Numbers::Int8(filters) => Arithmetic::Int8(int8(filters)),
        Numbers::Int4(filters) => Arithmetic::Int4(Int4 { int8: int8(filters) }),
        &Numbers::Int16(Int16Filters { rounding, output, .. }) => match rounding {
            Rounding::Once => Arithmetic::Int16Wide(Int16Wide { output }),
            Rounding::Twice => Arithmetic::Int16(Int16 { output }),
        },
        Numbers::Float(filters) => Arithmetic::Float32(filters.range),
        Numbers::Stored(stored) => stored.arithmetic,
    }
}

/// A unit has so many `outputs`, each the sum of `products` that lie in so many `runs`.
fn candidate(
    kernel: Rc<dyn Kernel>,
    units: Units,
    numbers: &Numbers,
    [outputs, runs, products]: [usize; 3],
) -> Candidate {
    let (per_run, per_product) =
        if matches!(arithmetic_of(numbers), Arithmetic::Float32(_)) { (16, 4) } else { (30, 7) };
    let cycles = outputs as f64 * (50 + per_run * runs + per_product * products) as f64;
    Candidate { constants: constants(numbers), ..bare(kernel, units, cycles) }
}

/// The weights and the channels, unless the layer holds them.
fn constants(numbers: &Numbers) -> Vec<Vec<u8>> {
    fn bytes<T: bytemuck::Pod>(values: &[T]) -> Vec<u8> {
        bytemuck::cast_slice(values).to_vec()
    }
    match numbers {
        Numbers::Int8(filters) => vec![bytes(&filters.weights), bytes(&filters.channels)],
        Numbers::Int4(filters) => {
            let byte = |pair: &[i8]| (pair[0] & 15 | pair.get(1).unwrap_or(&0) << 4) as u8;
            vec![filters.weights.chunks(2).map(byte).collect(), bytes(&filters.channels)]
        }
        Numbers::Int16(filters) => {
            let channel = |&Int16Channel { bias, multiplier }| match filters.rounding {
                Rounding::Once => bytes(&[WideChannel { bias: bias.to_le_bytes(), multiplier }]),
                Rounding::Twice => bytes(&[Channel { bias: bias as i32, multiplier }]),
            };
            vec![bytes(&filters.weights), filters.channels.iter().flat_map(channel).collect()]
        }
        Numbers::Float(filters) => vec![bytes(&filters.weights), bytes(&filters.biases)],
        Numbers::Stored(_) => Vec::new(),
    }
}
