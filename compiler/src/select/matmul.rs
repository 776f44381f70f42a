//! Offers the product of two int8 activations, with any instruction set's dot products.

use std::rc::Rc;

use dunnock_core::Multiplier;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::weighted::{Asymmetric, Int8};
use dunnock_kernels::tuned::matmul::{MatMul, RowDots};

use super::{Arithmetic, Candidate, MatMulSpec, Numbers, Stored, Units};
use crate::task::{Cost, Literal, TypePath, literal};

literal!(general::elementwise::Shrink { fraction, offset, shift });
literal!(tuned::matmul::MatMul<D: Literal> { depth, outputs, rows_per_matrix, zero_points, dots });

/// The most products whose sum stays below 2^30.
const MAX_DEPTH: usize = 1 << 14;

/// The numbers of a product that the tuned kernels may take.
pub struct Product {
    pub depth: usize,
    pub outputs: usize,
    /// Those of the values and of the matrices.
    pub zero_points: [i32; 2],
    pub multiplier: Multiplier,
    /// It clamps no more than int8 does.
    pub output: OutputRange,
}

impl Product {
    pub fn of(spec: &MatMulSpec) -> Option<Self> {
        let Numbers::Stored(Stored { arithmetic, outputs, depth: depth @ 1..=MAX_DEPTH, uniform }) =
            spec.numbers
        else {
            return None;
        };
        let (Int8 { input_zero_point, output }, weight_zero_point) = match arithmetic {
            Arithmetic::Int8(int8) => (int8, 0),
            Arithmetic::Asymmetric(Asymmetric { int8, weight_zero_point }) => {
                (int8, weight_zero_point)
            }
            _ => return None,
        };
        let (multiplier, zero_points) = (uniform?, [input_zero_point, weight_zero_point]);
        let saturates = (output.min, output.max) == (i8::MIN.into(), i8::MAX.into());
        saturates.then_some(Self { depth, outputs, zero_points, multiplier, output })
    }
}

/// The layer with the loops that `dots` makes for its rescaling, given the cycles of a row, of each input,
/// of each output and of each product.
pub fn candidate<D: RowDots + Literal + TypePath + 'static>(
    spec @ &MatMulSpec { rows, matrices, .. }: &MatMulSpec,
    [per_row, per_input, per_output, per_product]: [f64; 4],
    dots: impl Fn(Multiplier, OutputRange) -> Option<D>,
) -> Option<Candidate> {
    let Product { depth, outputs: outputs @ 4.., zero_points, multiplier, output } =
        Product::of(spec)?
    else {
        return None;
    };
    let kernel = MatMul::<D> {
        depth,
        outputs,
        rows_per_matrix: rows / matrices,
        zero_points,
        dots: dots(multiplier, output)?,
    };
    let row = per_row
        + per_input * depth as f64
        + per_output * outputs as f64
        + per_product * (depth * outputs.next_multiple_of(4)) as f64;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pointwise,
        // Each matrix takes a further row, of zero points.
        cost: Cost {
            per_band: row,
            per_unit: row * (1.0 + (matrices - 1) as f64 / rows as f64),
            granule: 1,
        },
        constants: Vec::new(),
        scratch_bytes: 8 * outputs + depth.next_multiple_of(4),
    })
}
