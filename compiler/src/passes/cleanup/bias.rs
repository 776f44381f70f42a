//! Merges the ADD of a bias into the float32 convolution before it. Converters leave the two apart
//! around BATCH_TO_SPACE_ND. In integers the ADD rounds once more, so there it has to stay.

use dunnock_core::DType;

use super::{Replacement, source_of};
use crate::ir::elementwise::{Arithmetic, Binary};
use crate::ir::{Activation, Links, Node, Op, Site};

/// A smaller bias cannot move the largest float, to which the convolution clamps an overflow.
const LARGEST_BIAS: f32 = 1e30;

pub fn merge(add: Site<'_>, links: &Links) -> Option<Replacement> {
    let Op::Binary(Binary::Arithmetic(Arithmetic::Add, activation)) = add.node.op else {
        return None;
    };
    let (site, true) = source_of(add, links)? else { return None };
    let Op::Conv(mut conv) = site.node.op else { return None };
    let (sums, bias, original) = (add.input(0), add.input(1), site.node);
    let (input, output) = (site.input(0).dimensions().ok()?, site.output(0).dimensions().ok()?);

    let per_channel = bias.elements() == output[3]
        && [sums, bias].iter().all(|tensor| tensor.shape.last() == Some(&output[3]));
    if sums.dtype != DType::Float32 || !per_channel || conv.activation != Activation::None {
        return None;
    }
    let own = site.optional(2).map_or(Ok(Vec::new()), |own| own.values::<f32>()).ok()?;
    let modest = bias.values::<f32>().ok()?.iter().all(|value| value.abs() < LARGEST_BIAS);
    conv.activation = activation;
    let inputs = vec![original.inputs[0], original.inputs[1], bias.id];
    let (original, source) = (Node { inputs, ..original.clone() }, site.input(0).id);
    (modest && own.iter().all(|&value| value == 0.0)).then_some(Replacement {
        original,
        conv,
        source,
        input,
        output,
    })
}
