//! Lets detection read an SSD's integer encodings and scores. As floats they are usually the largest
//! tensors of the model.

use dunnock_core::DType;

use crate::ir::elementwise::Conversion;
use crate::ir::{Graph, Node, Op};

/// Bypasses the dequantization before each detection.
pub fn read_integers(graph: &mut Graph) -> Option<String> {
    let (producers, mut note) = (graph.links().producers, None);
    for index in 0..graph.nodes.len() {
        let source = |node: &Node, position: usize| {
            let producer = &graph.nodes[producers[node.inputs[position]]?];
            let input = graph.site(producer).optional(0)?;
            let bytes =
                matches!(input.dtype, DType::Int8 | DType::Uint8) && input.per_tensor().is_some();
            (producer.op == Conversion::Dequantize.into() && bytes && producer.guard == node.guard)
                .then_some(input)
        };
        let node = &graph.nodes[index];
        if matches!(node.op, Op::Detection(_))
            && let (Some(encodings), Some(scores)) = (source(node, 0), source(node, 1))
            && encodings.dtype == scores.dtype
        {
            let inputs = [encodings.id, scores.id];
            graph.nodes[index].inputs[..2].copy_from_slice(&inputs);
            note = Some(
                "Detection reads its boxes and scores as integers, which takes less RAM."
                    .to_owned(),
            );
        }
    }
    note
}
