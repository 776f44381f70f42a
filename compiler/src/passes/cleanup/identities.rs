//! Folds a transpose into the rearrangement before it, and drops what then moves nothing.

use super::{interchangeable, reshape};
use crate::ir::movement::{Layout, Piece, Rearrange};
use crate::ir::{Graph, Links, Node, Op, TensorId};

/// Returns the number of operators that were folded or that nothing reads any more.
pub fn remove(graph: &mut Graph) -> usize {
    let links = graph.links();
    let mut stand_ins: Vec<TensorId> = (0..graph.tensors.len()).collect();
    let mut count = 0;
    for index in 0..graph.nodes.len() {
        let mut node = graph.nodes[index].clone();
        for tensor in node.inputs.iter_mut().chain(&mut node.guard) {
            *tensor = stand_ins[*tensor];
        }
        let folded = fold_transpose(graph, &links, &node);
        let mut changed = folded.is_some();
        node = folded.unwrap_or(node);
        if moves_nothing(graph, &node) {
            let (input, output) = (node.inputs[0], node.outputs[0]);
            node = reshape(graph, &node, input, output);
            if interchangeable(&graph[input], &graph[output]) && !links.is_output[output] {
                (stand_ins[output], changed) = (input, true);
            }
        }
        graph.nodes[index] = node;
        count += usize::from(changed);
    }
    count
}

/// The result of a rearrangement with one output.
pub fn piece(node: &Node) -> Option<&Piece> {
    match &node.op {
        Op::Rearrange(Rearrange { pieces }) if pieces.len() == 1 => pieces.first(),
        _ => None,
    }
}

/// A transpose of a rearrangement's result, as a rearrangement of that one's input.
fn fold_transpose(graph: &Graph, links: &Links, node: &Node) -> Option<Node> {
    let (second, between) = (piece(node)?, node.inputs[0]);
    let order = second.layout.permutation_of(&Layout::dense(&graph[between].shape))?;
    let earlier = &graph.nodes[links.producers[between]?];
    let (first, input) =
        (piece(earlier).filter(|first| first.layout.shape() == first.shape)?, earlier.inputs[0]);
    let folded =
        Piece { shape: second.shape.clone(), layout: first.layout.clone().permuted(order) };
    // If the first has to stay, reading its input instead only keeps that alive for longer.
    let pays =
        links.sole_consumer(between).is_some() || folded.layout.is_all_of(graph[input].elements());
    pays.then(|| node.beside(Rearrange::from(folded), &[input], &node.outputs))
}

/// Whether the node's one output is the very bytes of its first input.
fn moves_nothing(graph: &Graph, node: &Node) -> bool {
    let site = graph.site(node);
    match node.op {
        Op::Reshape(_) | Op::Pad(_) => site.input(0).bytes() == site.output(0).bytes(),
        _ => piece(node).is_some_and(|piece| piece.layout.is_all_of(site.input(0).elements())),
    }
}
