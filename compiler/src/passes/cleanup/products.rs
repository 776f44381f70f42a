//! Folds transposes into the product of two int8 activations, whose kernels read both sides as rows that
//! run along the axis that is summed over.

use dunnock_core::DType;

use super::identities::piece;
use crate::ir::movement::{Layout, Piece, Rearrange};
use crate::ir::weighted::MatMul;
use crate::ir::{Graph, Links, Node, Op, Tensor};

/// Returns the number of copies that this saves.
pub fn fold(graph: &mut Graph) -> usize {
    let (links, mut count) = (graph.links(), 0);
    for index in 0..graph.nodes.len() {
        for side in 0..2 {
            count += usize::from(turn_input(graph, &links, index, side).is_some());
        }
        if let Some(product) = swapped(graph, &links, &graph.nodes[index]) {
            graph.nodes[index] = product;
            count += 1;
        }
    }
    count
}

fn options(graph: &Graph, node: &Node) -> Option<MatMul> {
    let Op::MatMul(options) = node.op else { return None };
    let is_activation = |tensor: &Tensor| tensor.dtype == DType::Int8 && !tensor.is_constant();
    node.inputs.iter().all(|&input| is_activation(&graph[input])).then_some(options)
}

/// The order of `rank` axes in which the last two have changed places.
fn turned(rank: usize) -> Vec<usize> {
    (0..rank - 2).chain([rank - 1, rank - 2]).collect()
}

/// Has the rearrangement before a side write it as the product would copy it.
fn turn_input(graph: &mut Graph, links: &Links, index: usize, side: usize) -> Option<()> {
    let (mut options, inputs) = (options(graph, &graph.nodes[index])?, &graph.nodes[index].inputs);
    let input = inputs[side];
    let flag = if side == 0 { &mut options.left_adjoint } else { &mut options.right_adjoint };
    let producer = links.producers.get(input).copied()??;
    let Piece { shape, layout } = piece(&graph.nodes[producer])?.clone();
    let is_copied = *flag == (side == 0);
    if !is_copied
        || inputs[0] == inputs[1]
        || links.sole_consumer(input).is_none()
        || layout.shape() != shape
    {
        return None;
    }
    let layout = layout.permuted(turned(shape.len()));
    let shape = layout.shape();
    let result = graph.add(Tensor { shape: shape.clone(), ..graph[input].twin() });
    let earlier = &mut graph.nodes[producer];
    (earlier.op, earlier.outputs[0]) = (Rearrange::from(Piece { shape, layout }).into(), result);
    *flag = !*flag;
    (graph.nodes[index].op, graph.nodes[index].inputs[side]) = (options.into(), result);
    Some(())
}

/// The transpose of a product, as the product of its sides the other way round.
fn swapped(graph: &Graph, links: &Links, node: &Node) -> Option<Node> {
    let (Piece { shape, layout }, between) = (piece(node)?, node.inputs[0]);
    links.sole_consumer(between)?;
    let product = &graph.nodes[links.producers[between]?];
    let MatMul { left_adjoint, right_adjoint } = options(graph, product)?;
    let (site, order) =
        (graph.site(node), layout.permutation_of(&Layout::dense(&graph[between].shape))?);
    let is_alike =
        site.input(0).quantization == site.output(0).quantization && node.guard == product.guard;
    let (batch, _) = graph[between].shape.split_last_chunk::<2>()?;
    // A side that is broadcast costs a copy on the left, and may cost none on the right.
    let is_whole = |&input: &usize| {
        graph[input].shape.split_last_chunk::<2>().is_some_and(|(own, _)| own == batch)
    };
    let is_turn = order == turned(order.len()) && layout.shape() == *shape;
    (is_alike && is_turn && product.inputs.iter().all(is_whole)).then(|| {
        let options = MatMul { left_adjoint: !right_adjoint, right_adjoint: !left_adjoint };
        let inputs = [product.inputs[1], product.inputs[0]];
        product.beside(options, &inputs, &node.outputs)
    })
}
