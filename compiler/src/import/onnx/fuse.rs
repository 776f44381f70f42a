//! Merges into a layer what ONNX has as operators after it: a batch norm or a bias, and a ReLU.

use std::collections::HashMap;

use dunnock_core::DType;

use crate::ir::elementwise::{Arithmetic, Binary, Unary};
use crate::ir::movement::Reshape;
use crate::ir::{Activation, Graph, Op, Tensor, TensorId};
use crate::passes::dead;

/// The longest chain of operators that is followed.
const MOST_STEPS: usize = 12;

/// Keeps the scales of quantized weights up to date.
pub fn run(graph: &mut Graph, scales: &mut HashMap<TensorId, Vec<f32>>) {
    dead::remove(graph);
    let links = graph.links();
    for layer in 0..graph.nodes.len() {
        let Some(mut tensor) = graph.nodes[layer].outputs.first().copied() else { continue };
        for _ in 0..MOST_STEPS {
            let is_open =
                activation(&mut graph.nodes[layer].op).is_some_and(|it| *it == Activation::None);
            let Some(next) = links
                .sole_consumer(tensor)
                .filter(|_| is_open && graph[tensor].dtype == DType::Float32)
            else {
                break;
            };
            let node = graph.nodes[next].clone();
            if !matches!(node.op, Op::Reshape(_))
                && absorb(graph, scales, [layer, next], tensor).is_none()
            {
                break;
            }
            let reshape = Reshape { shape: graph[node.outputs[0]].shape.clone() };
            graph.nodes[next] = node.beside(reshape, &[tensor], &node.outputs);
            tensor = node.outputs[0];
        }
    }
    skip_idle_reshapes(graph);
}

fn activation(op: &mut Op) -> Option<&mut Activation> {
    match op {
        Op::Conv(op) => Some(&mut op.activation),
        Op::Conv3d(op) => Some(&mut op.activation),
        Op::Dense(op) => Some(&mut op.activation),
        Op::TransposedConv(op) => Some(&mut op.activation),
        Op::Binary(Binary::Arithmetic(_, activation)) => Some(activation),
        _ => None,
    }
}

/// Makes the `layer` do what the `next` node does to its result, which is `tensor`.
fn absorb(
    graph: &mut Graph,
    scales: &mut HashMap<TensorId, Vec<f32>>,
    [layer, next]: [usize; 2],
    tensor: TensorId,
) -> Option<()> {
    let (site, after) = (graph.site(&graph.nodes[layer]), graph.site(&graph.nodes[next]));
    let arithmetic = match after.node.op {
        Op::Unary(Unary::Clamp(min, max)) => {
            let fits = |it: &Activation| it.float_range() == (min.max(f32::MIN), max.min(f32::MAX));
            let found = [Activation::Relu, Activation::Relu6, Activation::ReluN1To1]
                .into_iter()
                .find(fits)?;
            return activation(&mut graph.nodes[layer].op).map(|own| *own = found);
        }
        Op::Binary(Binary::Arithmetic(
            it @ (Arithmetic::Add | Arithmetic::Multiply),
            Activation::None,
        )) => it,
        _ => return None,
    };
    let is_by_last_axis = match &site.node.op {
        Op::Conv(conv) => conv.depthwise,
        Op::Conv3d(_) => true,
        Op::Dense(_) | Op::TransposedConv(_) => false,
        _ => return None,
    };
    let (channels, terms) =
        (*site.output(0).shape.last()?, after.inputs().find(|input| input.id != tensor)?);
    let by_channel = terms.elements() == channels
        && [terms, after.output(0)].iter().all(|it| it.shape.last() == Some(&channels));
    (after.output(0).elements() == graph[tensor].elements()
        && (by_channel || terms.elements() == 1))
        .then_some(())?;
    let terms: Vec<f32> =
        terms.values().ok().filter(|it: &Vec<f32>| it.iter().all(|term| term.is_finite()))?;
    let (weights, term) = (site.input(1).clone(), |channel: usize| terms[channel % terms.len()]);
    let mut biases = site.optional(2).map_or(Ok(vec![0f32; channels]), Tensor::values).ok()?;
    let mut inputs = site.node.inputs[..2].to_vec();
    if arithmetic == Arithmetic::Add {
        biases.iter_mut().enumerate().for_each(|(channel, bias)| *bias += term(channel));
    } else {
        let (mut values, depth) = (
            weights.values::<f32>().ok()?,
            if is_by_last_axis { 1 } else { weights.elements() / channels },
        );
        values
            .iter_mut()
            .enumerate()
            .for_each(|(index, weight)| *weight *= term(index / depth % channels));
        biases.iter_mut().enumerate().for_each(|(channel, bias)| *bias *= term(channel));
        let scaled = scales.get(&weights.id).map(|it| {
            it.iter().enumerate().map(|(channel, scale)| scale * term(channel).abs()).collect()
        });
        inputs[1] = graph.add(weights.clone().holding(&values));
        scales.extend(scaled.map(|scaled| (inputs[1], scaled)));
    }
    inputs.push(
        graph.add(Tensor::new(&weights.name, DType::Float32, vec![channels]).holding(&biases)),
    );
    graph.nodes[layer].inputs = inputs;
    Some(())
}

/// Merges chains of reshapes, and has nodes read past those that change nothing.
fn skip_idle_reshapes(graph: &mut Graph) {
    let (mut sources, mut stand_ins): (Vec<_>, Vec<_>) =
        (0..graph.tensors.len()).map(|id| (id, id)).unzip();
    for node in &mut graph.nodes {
        node.inputs.iter_mut().for_each(|input| *input = stand_ins[*input]);
        if let Op::Reshape(Reshape { shape }) = &node.op {
            let (source, output) = (sources[node.inputs[0]], node.outputs[0]);
            (node.inputs[0], sources[output]) = (source, source);
            stand_ins[output] = if graph.tensors[source].shape == *shape { source } else { output };
        }
    }
    graph.outputs.iter_mut().for_each(|output| output.tensor = stand_ins[output.tensor]);
    dead::remove(graph);
}
