//! The product of two int8 activations.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::MatMul;
use dunnock_kernels::tuned::dsp::loops::matmul_s8::Terms;

use super::gemm::pace;
use crate::select::matmul::Product;
use crate::select::{Candidate, MatMulSpec, Units};
use crate::target::Target;
use crate::task::{Cost, literal};

literal!(tuned::dsp::MatMul { rows_per_matrix, terms });
literal!(tuned::dsp::loops::matmul_s8::Terms {
    depth,
    outputs,
    zero_points,
    fraction,
    offset,
    right
});

pub fn candidate(spec: &MatMulSpec, target: &Target) -> Option<Candidate> {
    let Product { depth: depth @ 4.., outputs: outputs @ 2.., zero_points, multiplier, output } =
        Product::of(spec)?
    else {
        return None;
    };
    // With a longer shift, the zero point has no room beside the high word.
    let (fraction @ 0.., right @ 1..=22) = (multiplier.bits(), -multiplier.shift()) else {
        return None;
    };
    let terms = Terms {
        depth,
        outputs,
        zero_points: zero_points.map(|zero_point| zero_point as i8),
        fraction,
        offset: (2 * output.zero_point + 1) << (right - 1),
        right: right as u32,
    };
    let (rows_per_matrix, quads) = (spec.rows / spec.matrices, depth.div_ceil(4) as f64);
    let pair =
        pace(target) * (50.0 + 20.0 * quads + outputs.div_ceil(2) as f64 * (42.0 + 22.0 * quads));
    let per_unit = (pair * rows_per_matrix.div_ceil(2) as f64 + 170.0) / rows_per_matrix as f64;
    Some(Candidate {
        kernel: Rc::new(MatMul { rows_per_matrix, terms }),
        units: Units::Pointwise,
        cost: Cost { per_band: 220.0 + pair / 4.0, per_unit, granule: 2 },
        constants: Vec::new(),
        scratch_bytes: 4 * terms.widened_words(),
    })
}
