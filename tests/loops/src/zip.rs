//! The operands of the loops that combine two broadcast inputs.

use bytemuck::{Pod, cast_slice_mut};
use dunnock_core::Multiplier;
use dunnock_kernels::tuned::zip::{Job, Operation, Side, Terms};

use crate::Trial;

/// Rows and their lengths, on both sides of a vector and of an unrolled pass.
pub const COUNTS: [[usize; 2]; 6] = [[1, 1], [3, 2], [2, 3], [1, 4], [2, 9], [3, 34]];

/// The elements of an input.
pub fn elements(side: Side, [rows, length]: [usize; 2]) -> usize {
    match side {
        Side::Full => rows * length,
        Side::Row => length,
        Side::Column => rows,
    }
}

/// An operand of `count` values of `size` bytes. Sums get 16 bits.
fn operand<'a>(trial: &mut Trial<'a>, count: usize, size: usize) -> &'a mut [i8] {
    fn bytes<T: Pod>(values: &mut [T]) -> &mut [i8] {
        cast_slice_mut(values)
    }
    match size {
        1 => trial.output(count),
        2 => bytes(trial.output::<i16>(count)),
        _ => {
            let sums = trial.output::<i32>(count);
            sums.iter_mut().for_each(|sum| *sum >>= 16);
            bytes(sums)
        }
    }
}

/// Noise, and terms that bring most results within an output of `size` bytes.
pub fn quantized<'a>(
    trial: &mut Trial<'a>,
    (operation, sides, size): (Operation, [Side; 2], usize),
    counts @ [rows, length]: [usize; 2],
) -> (Terms, Job<'a, i8>) {
    let input = |side| Some(&*operand(trial, elements(side, counts), operation.input_size(size)));
    let (inputs, output) = (sides.map(input), operand(trial, rows * length, size));
    let shift = match (operation, size) {
        (Operation::Sum | Operation::SquaredDifference, 1) => -19,
        (_, 1) => -7,
        _ => -14,
    };
    let mut multiplier = |shift| Multiplier::from_bits(trial.rng.i32(1 << 30..), shift);
    let (zero_points, limits) = match (operation, size) {
        (Operation::Difference, _) => ([700, 0], [-9, -128, 127]),
        (_, 1) => ([-30, 11], [-9, -100, 127]),
        _ => ([0; 2], [0, -32768, 30000]),
    };
    let terms =
        Terms { zero_points, fine: multiplier(-1), multiplier: multiplier(shift), output: limits };
    (terms, Job { inputs, output, rows, length })
}
