//! What each operator asks of its integers.

use dunnock_core::{Affine, DType};

use super::weights;
use crate::ir::elementwise::{Arithmetic, Binary, Unary};
use crate::ir::normalize::Normalize;
use crate::ir::reduce::{Combine, Pooling, Reduction};
use crate::ir::{Op, Site, TensorId};

/// The inputs that a node must have in the scale of its result.
pub fn passed(site: Site<'_>) -> &[TensorId] {
    let count = match &site.node.op {
        Op::Pool(pool) => usize::from(pool.pooling != Pooling::L2),
        Op::Reduction(Reduction { combine: Combine::Greatest | Combine::Least, .. })
        | Op::Unary(Unary::Clamp(..))
        | Op::TopK(_) => 1,
        Op::Assign(_) => 2,
        _ => site.passed_inputs(),
    };
    &site.node.inputs[..count]
}

/// Whether TFLM computes an operator in integers, as closely as their steps allow.
pub fn suits_integers(site: Site<'_>, dtype: DType) -> bool {
    match site.node.op {
        Op::Resize(resize) => !resize.bilinear || dtype == DType::Int8,
        Op::Unary(unary) => !matches!(unary, Unary::Log | Unary::Sqrt),
        Op::Binary(binary) => {
            !matches!(binary, Binary::Arithmetic(Arithmetic::Divide, _) | Binary::Compare(_))
        }
        Op::Reduction(Reduction { combine, .. }) => combine != Combine::Product,
        Op::Arg(_) | Op::Lstm(_) | Op::MatMul(_) | Op::Normalize(_) => true,
        _ => !passed(site).is_empty() || weights::layer(site).is_some(),
    }
}

/// The map of an operator's result, where that is prescribed.
pub fn prescribed(op: &Op, dtype: DType) -> Option<Affine> {
    let (steps, zero_point) = match (op, dtype) {
        (Op::Unary(Unary::Logistic | Unary::Tanh) | Op::Normalize(_), DType::Int16) => (32768.0, 0),
        (Op::Unary(Unary::Logistic) | Op::Normalize(Normalize::Softmax { .. }), _) => (256.0, -128),
        (Op::Unary(Unary::Tanh) | Op::Normalize(Normalize::L2), _) => (128.0, 0),
        (Op::Normalize(Normalize::LogSoftmax), _) => (16.0, 127),
        _ => return None,
    };
    Some(Affine::new(1.0 / steps, zero_point))
}
