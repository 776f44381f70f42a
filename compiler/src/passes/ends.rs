//! Gives a model signed integers at its ends, where it only converts to and from them.
//!
//! Unlike the other passes this changes what the caller sees, so it runs only when asked for.

use dunnock_core::{Affine, DType};

use crate::base::Origin;
use crate::ir::elementwise::Conversion;
use crate::ir::movement::Reshape;
use crate::ir::{Graph, Links, Node, Op, Tensor, TensorId};

/// From an input or an output to the conversion behind it.
pub struct Conversions {
    /// The end, and the tensors that hold its values in other shapes.
    outer: Vec<TensorId>,
    /// The nodes that convert.
    nodes: Vec<usize>,
    /// The integers on their other side.
    pub dtype: DType,
    pub affine: Affine,
}

/// Finds the QUANTIZE or DEQUANTIZE at an end, past operators that only move values.
pub fn conversions(graph: &Graph, links: &Links, end: TensorId) -> Option<Conversions> {
    let (is_input, mut outer) = (links.producers[end].is_none(), vec![end]);
    loop {
        let id = *outer.last()?;
        let nodes = match is_input {
            true if links.is_output[id] => return None,
            true => links.consumers[id].clone(),
            false => vec![links.producers[id]?],
        };
        let inner = |&node: &usize| {
            let node = &graph.nodes[node];
            Some(&graph[*if is_input { &node.outputs } else { &node.inputs }.first()?])
        };
        let first = inner(nodes.first()?)?;
        let converts = |index: &usize| {
            matches!(
                graph.nodes[*index].op,
                Op::Conversion(Conversion::Quantize | Conversion::Dequantize)
            ) && inner(index).is_some_and(|it| {
                (it.dtype, &it.quantization) == (first.dtype, &first.quantization)
            })
        };
        if nodes.iter().all(converts) {
            first.dtype.integer_range().filter(|_| first.dtype.bits() >= 8)?;
            return Some(Conversions {
                outer,
                nodes,
                dtype: first.dtype,
                affine: first.per_tensor()?,
            });
        }
        match (&nodes[..], &graph.nodes[nodes[0]].op) {
            ([_], Op::Reshape(_)) => {}
            ([_], Op::Rearrange(rearrange)) if rearrange.pieces.len() == 1 => {}
            _ => return None,
        }
        outer.push(first.id);
    }
}

/// The bytes of the largest float end that [`make_integer`] would shrink.
pub fn largest_floats(graph: &Graph) -> usize {
    let (links, ends) = (graph.links(), graph.inputs.iter().chain(&graph.outputs));
    let floats = ends.map(|end| &graph[end.tensor]).filter(|it| it.dtype == DType::Float32);
    let converted = floats.filter(|it| conversions(graph, &links, it.id).is_some());
    converted.map(Tensor::bytes).max().unwrap_or(0)
}

/// Changes the ends that are float32 or uint8, and names those that have to stay.
pub fn make_integer(graph: &mut Graph) -> Option<String> {
    let mut left = Vec::new();
    for index in 0..graph.inputs.len() + graph.outputs.len() {
        // A float may have come from uint8, and that from int8.
        while drop_conversion(graph, index).is_some() {}
        sign(graph, index);
        let end = graph.inputs.iter().chain(&graph.outputs).nth(index)?;
        let dtype = graph[end.tensor].dtype;
        left.extend(is_foreign(dtype).then(|| format!("{:?} stays {dtype}", end.name)));
    }
    let left = left.join(", ");
    (!left.is_empty()).then(|| format!("{left}, as no quantized integers stand behind it alone."))
}

fn is_foreign(dtype: DType) -> bool {
    matches!(dtype, DType::Float32 | DType::Uint8)
}

/// The input `index`, or past those the output.
fn end(graph: &mut Graph, index: usize) -> &mut TensorId {
    match index.checked_sub(graph.inputs.len()) {
        None => &mut graph.inputs[index].tensor,
        Some(output) => &mut graph.outputs[output].tensor,
    }
}

fn drop_conversion(graph: &mut Graph, index: usize) -> Option<()> {
    let (id, links) = (*end(graph, index), graph.links());
    let is_input = index < graph.inputs.len();
    (is_foreign(graph[id].dtype) && is_input == links.producers[id].is_none()).then_some(())?;
    let Conversions { outer, nodes, dtype, affine } = conversions(graph, &links, id)?;
    let retyped = |it: &Tensor| Tensor { dtype, quantization: [affine].into(), ..it.twin() };
    if is_input {
        outer.into_iter().for_each(|id| graph[id] = retyped(&graph[id]));
        for node in nodes {
            let shape = graph[graph.nodes[node].outputs[0]].shape.clone();
            graph.nodes[node].op = Reshape { shape }.into();
        }
        return Some(());
    }
    // Other nodes may read the old tensors, so the integers get a way of their own to the end.
    let mut integers = graph.nodes[nodes[0]].inputs[0];
    for &old in outer.iter().rev().skip(1) {
        let moved = graph.add(retyped(&graph[old]));
        let mover = &graph.nodes[links.producers[old]?];
        graph.nodes.push(mover.beside(mover.op.clone(), &[integers], &[moved]));
        integers = moved;
    }
    *end(graph, index) = integers;
    Some(())
}

/// Puts int8 with the same real values outside a uint8 end that the model computes with.
fn sign(graph: &mut Graph, index: usize) {
    let id = *end(graph, index);
    let (DType::Uint8, Some(Affine { scale, zero_point })) =
        (graph[id].dtype, graph[id].per_tensor())
    else {
        return;
    };
    let quantization = [Affine::new(scale, zero_point.wrapping_sub(128))].into();
    let signed = graph.add(Tensor { dtype: DType::Int8, quantization, ..graph[id].twin() });
    *end(graph, index) = signed;
    let is_input = index < graph.inputs.len();
    let operator = if is_input { "INPUT" } else { "OUTPUT" }.into();
    let origin = &Origin { operator, subgraph: 0, index };
    match is_input {
        true => graph.nodes.insert(0, Node::new(origin, Conversion::Quantize, &[signed], &[id])),
        false => graph.nodes.push(Node::new(origin, Conversion::Quantize, &[id], &[signed])),
    }
}
