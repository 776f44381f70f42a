//! Rewrites a float graph into operators that quantize well, and that a `.tflite` file can hold.

use dunnock_core::DType;

use super::{is_float, scalers, unroll};
use crate::base::Problem;
use crate::ir::elementwise::{Arithmetic, Binary, Conversion, Unary};
use crate::ir::movement::{Gather, Layout, Piece, Rearrange, Reshape};
use crate::ir::recurrent::Lstm;
use crate::ir::reduce::{Combine, Pool, Pooling, Reduction};
use crate::ir::{Activation, Check, Contents, Graph, Node, Op, Site, Tensor, TensorId, volume};
use crate::passes;
use crate::select::is_padded;

/// Adds the nodes that stand for one of the old graph's.
pub struct Rewriter<'a> {
    pub graph: &'a mut Graph,
    pub node: &'a Node,
}

impl Rewriter<'_> {
    /// Adds a node with one float result.
    pub fn add(&mut self, op: impl Into<Op>, inputs: &[TensorId]) -> Result<TensorId, Problem> {
        let output = self.graph.add(Tensor::new(
            &self.graph[self.node.outputs[0]].name.clone(),
            DType::Float32,
            Vec::new(),
        ));
        let node = self.node.beside(op, inputs, &[output]);
        self.graph[output].shape = self.graph.site(&node).shapes()?.remove(0);
        self.graph.nodes.push(node);
        Ok(output)
    }

    /// Adds the node that gives the old one's result.
    pub fn finish(&mut self, op: impl Into<Op>, inputs: &[TensorId]) {
        self.graph.nodes.push(self.node.beside(op, inputs, &self.node.outputs));
    }

    pub fn constant(&mut self, shape: &[usize], values: &[f32]) -> TensorId {
        self.graph.add(Tensor::new("constant", DType::Float32, shape.to_vec()).holding(values))
    }

    /// Adds a node that keeps `input` within bounds.
    pub fn clamp(&mut self, mut input: TensorId, min: f32, max: f32) -> Result<TensorId, Problem> {
        for (op, bound) in [(Binary::Maximum, min), (Binary::Minimum, max)] {
            if bound.abs() < f32::MAX {
                let bound = self.constant(&[], &[bound]);
                input = self.add(op, &[input, bound])?;
            }
        }
        Ok(input)
    }

    /// Gives the old node's result the values of `input`.
    pub fn finish_as(&mut self, input: TensorId) {
        let shape = self.graph[self.node.outputs[0]].shape.clone();
        self.finish(Reshape { shape }, &[input]);
    }
}

pub fn run(model: &Graph) -> Result<Graph, Problem> {
    let mut old = model.clone();
    widen_weights(&mut old)?;
    passes::clean_up(&mut old);
    let mut graph = Graph { nodes: Vec::new(), ..old.clone() };
    for site in old.sites() {
        rewrite(site, &mut Rewriter { graph: &mut graph, node: site.node })
            .map_err(|problem| problem.at(&site.node.origin))?;
    }
    passes::clean_up(&mut graph);
    scalers::fold(&mut graph)?;
    Ok(graph)
}

/// Makes float32 of a hybrid model's weights.
fn widen_weights(graph: &mut Graph) -> Check {
    for index in 0..graph.nodes.len() {
        let site = graph.site(&graph.nodes[index]);
        let (from, to) = match (&site.node.op, super::weights::layer(site)) {
            (_, Some(layer)) if layer.is_hybrid() => (layer.weights, layer.weights.id),
            (Op::Conversion(Conversion::Dequantize), _)
                if site.input(0).is_constant() && site.input(0).dtype == DType::Int8 =>
            {
                (site.input(0), site.node.outputs[0])
            }
            _ => continue,
        };
        let (affines, inner) = (
            &from.quantization,
            volume(from.shape.get(from.quantized_axis + 1..).unwrap_or_default()),
        );
        let steps = from.values::<i8>()?.into_iter().enumerate();
        let values = Vec::from_iter(
            steps.map(|(at, step)| affines[at / inner % affines.len()].dequantize(step.into())),
        );
        graph[to] = Tensor {
            id: to,
            ..Tensor::new(&from.name, DType::Float32, from.shape.clone()).holding(&values)
        };
    }
    let Graph { nodes, tensors, .. } = graph;
    nodes.retain(|node| !node.outputs.iter().any(|&id| tensors[id].is_constant()));
    Ok(())
}

fn rewrite(site: Site<'_>, new: &mut Rewriter<'_>) -> Check {
    const MULTIPLY: Binary = Binary::Arithmetic(Arithmetic::Multiply, Activation::None);
    if site.node.guard.is_some() || matches!(site.node.op, Op::Branch(_) | Op::Custom(_)) {
        let what = "a model with a branch or a custom operator cannot be quantized";
        return Err(Problem::new(what, "Quantize each part as a model of its own."));
    }
    let inputs = &site.node.inputs;
    match site.node.op {
        // TFLM slices more types than it gathers.
        Op::Gather(Gather::Along { axis, batch_axes: 0 })
            if let Ok(&[index]) = site.input(1).integers().as_deref() =>
        {
            let layout = Layout::dense(&site.input(0).shape).sliced(axis, index as usize, 1, 1);
            new.finish(
                Rearrange::from(Piece { shape: site.output(0).shape.clone(), layout }),
                &inputs[..1],
            );
        }
        _ if !site.inputs().all(is_float) => new.graph.nodes.push(site.node.clone()),
        Op::Unary(Unary::Square) => new.finish(MULTIPLY, &[inputs[0]; 2]),
        Op::Unary(Unary::Negate) => {
            let factor = new.constant(&[], &[-1.0]);
            new.finish(MULTIPLY, &[inputs[0], factor]);
        }
        Op::Unary(Unary::Clamp(min, max)) if min != 0.0 || max != 6.0 && max < f32::MAX => {
            let clamped = new.clamp(inputs[0], min, max)?;
            new.finish_as(clamped);
        }
        Op::Binary(Binary::Arithmetic(Arithmetic::Divide, activation))
            if site.input(1).is_constant() =>
        {
            let inverses =
                Vec::from_iter(site.input(1).values::<f32>()?.into_iter().map(f32::recip));
            let factors = new.constant(&site.input(1).shape, &inverses);
            new.finish(Binary::Arithmetic(Arithmetic::Multiply, activation), &[inputs[0], factors]);
        }
        Op::AddN(_) => {
            let add = |sum, &term| {
                new.add(Binary::Arithmetic(Arithmetic::Add, Activation::None), &[sum, term])
            };
            let sum = inputs[1..].iter().try_fold(inputs[0], add)?;
            new.finish_as(sum);
        }
        // A mean has a scale of its own, where a pool keeps its input's.
        Op::Pool(pool @ Pool { pooling: Pooling::Average, activation: Activation::None, .. })
            if pool.filter == site.input(0).shape[1..3]
                && pool
                    .window(site)
                    .is_ok_and(|it| !is_padded(it.rows) && !is_padded(it.columns)) =>
        {
            new.finish(
                Reduction { combine: Combine::Mean, axes: vec![1, 2], keeps_axes: true },
                inputs,
            );
        }
        // A file's fused LSTM always keeps its state.
        Op::Lstm(lstm) if matches!(site.input(Lstm::CELL).contents, Contents::Fresh(_)) => {
            unroll::lstm(&lstm, site, new)?
        }
        _ => new.graph.nodes.push(site.node.clone()),
    }
    Ok(())
}
