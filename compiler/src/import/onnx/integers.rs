//! Makes int8 layers of the float ones that read dequantized values, and whose results are quantized next.
//!
//! Each such tensor gets an int8 *twin*. Floats are then only computed where something still reads them. Chains of
//! elementwise operators are left to the pass that makes tables.

use std::collections::HashMap;

use dunnock_core::{Affine, DType};

use crate::base::Problem;
use crate::import::builder::Builder;
use crate::ir::elementwise::{Arithmetic, Binary, Conversion, Table, Unary};
use crate::ir::movement::Reshape;
use crate::ir::normalize::Normalize;
use crate::ir::reduce::{Combine, Pool, Pooling, Reduction};
use crate::ir::weighted::Conv;
use crate::ir::{Activation, Graph, Node, Op, Site, Tensor, TensorId, volume};
use crate::passes::dead;
use crate::select::is_padded;

struct Converter<'a> {
    old: &'a Graph,
    scales: &'a HashMap<TensorId, Vec<f32>>,
    /// It has the old graph's tensors, and more.
    builder: Builder,
    /// The quantization that each float tensor is about to get.
    targets: Vec<Option<Affine>>,
    twins: Vec<Option<TensorId>>,
}

/// `scales` has those of each weights' output channels.
pub fn convert(graph: Graph, scales: &HashMap<TensorId, Vec<f32>>) -> Result<Graph, Vec<Problem>> {
    if !graph.nodes.iter().any(|node| node.op == Op::Conversion(Conversion::Dequantize)) {
        return Ok(graph);
    }
    let (mut builder, twins) = (Builder::default(), vec![None; graph.tensors.len()]);
    builder.graph = Graph { nodes: Vec::new(), ..graph.clone() };
    let mut converter = Converter { old: &graph, scales, builder, targets: targets(&graph), twins };
    for site in graph.sites() {
        converter.node(site).map_err(|problem| vec![problem.at(&site.node.origin)])?;
    }
    let (mut graph, _) = converter.builder.finish()?;
    dead::remove(&mut graph);
    Ok(graph)
}

/// The same steps, for int8.
fn signed(tensor: &Tensor) -> Option<Affine> {
    let Affine { scale, zero_point } = tensor.per_tensor()?;
    match tensor.dtype {
        DType::Int8 => Some(Affine::new(scale, zero_point)),
        DType::Uint8 => Some(Affine::new(scale, zero_point - 128)),
        _ => None,
    }
}

/// Whether quantizing before a node gives what quantizing after it does.
fn commutes(site: Site<'_>) -> bool {
    match &site.node.op {
        Op::Resize(resize) => !resize.bilinear,
        Op::Pool(Pool { pooling: Pooling::Max, .. }) | Op::Unary(Unary::Clamp(..)) => true,
        Op::Reduction(Reduction { combine: Combine::Greatest | Combine::Least, .. }) => true,
        _ => site.passed_inputs() > 0,
    }
}

fn targets(graph: &Graph) -> Vec<Option<Affine>> {
    let (links, mut targets) = (graph.links(), vec![None; graph.tensors.len()]);
    let mut wishes = vec![Vec::new(); graph.tensors.len()];
    for site in graph.nodes.iter().rev().map(|node| graph.site(node)) {
        for &output in &site.node.outputs {
            let wishes: &[Option<Affine>] = &wishes[output];
            targets[output] = wishes.first().copied().flatten().filter(|&first| {
                !links.is_output[output] && wishes.iter().all(|it| *it == Some(first))
            });
        }
        let wish = match site.node.op {
            Op::Conversion(Conversion::Quantize) => signed(site.output(0)),
            _ if commutes(site) => targets[site.node.outputs[0]],
            _ => None,
        };
        site.node.inputs.iter().for_each(|&input| wishes[input].push(wish));
    }
    targets
}

impl Converter<'_> {
    fn node(&mut self, site: Site<'_>) -> Result<(), Problem> {
        let (node, twin) =
            (site.node, site.node.inputs.first().and_then(|&input| self.twins[input]));
        match (&node.op, twin) {
            (Op::Conversion(Conversion::Dequantize), _) => {
                let (input, affine) = (site.input(0), signed(site.input(0)));
                let own = affine
                    .map(|affine| self.rescaled(node, twin.unwrap_or(input.id), affine))
                    .transpose()?;
                self.twins[node.outputs[0]] = own;
                self.builder
                    .add(Node { inputs: vec![own.unwrap_or(input.id)], ..node.clone() })
                    .map(drop)
            }
            (Op::Conversion(Conversion::Quantize), Some(twin)) => {
                let affine = signed(site.output(0)).expect("only bytes are quantized so");
                let own = self.rescaled(node, twin, affine)?;
                self.twins[node.outputs[0]] = Some(own);
                let reshape = Reshape { shape: site.output(0).shape.clone() };
                let op = if site.output(0).dtype == DType::Int8 {
                    reshape.into()
                } else {
                    node.op.clone()
                };
                self.builder.add(node.beside(op, &[own], &node.outputs)).map(drop)
            }
            _ => match self.in_integers(site)? {
                Some(twin) => {
                    self.twins[node.outputs[0]] = Some(twin);
                    self.builder
                        .add(node.beside(Conversion::Dequantize, &[twin], &node.outputs))
                        .map(drop)
                }
                None => self.builder.add(node.clone()).map(drop),
            },
        }
    }

    fn push(
        &mut self,
        beside: &Node,
        op: impl Into<Op>,
        inputs: &[TensorId],
        affine: Affine,
    ) -> Result<TensorId, Problem> {
        let output = Tensor {
            dtype: DType::Int8,
            quantization: [affine].into(),
            ..self.old[beside.outputs[0]].twin()
        };
        let output = self.builder.graph.add(output);
        self.builder.add(beside.beside(op, inputs, &[output])).map(|_| output)
    }

    fn rescaled(
        &mut self,
        beside: &Node,
        input: TensorId,
        to: Affine,
    ) -> Result<TensorId, Problem> {
        let tensor = &self.builder.graph[input];
        match (tensor.dtype, tensor.affine()?) {
            (DType::Int8, from) if from == to => Ok(input),
            (DType::Int8, from) => {
                self.push(beside, Table::rescaling(tensor, [from, to]), &[input], to)
            }
            _ => self.push(beside, Conversion::Quantize, &[input], to),
        }
    }

    fn affine(&self, twin: TensorId) -> Affine {
        self.builder.graph[twin].quantization[0]
    }

    /// The twin of an input. A constant gets one with this quantization, or else with one that spans it.
    fn operand(&mut self, input: &Tensor, affine: Option<Affine>) -> Option<TensorId> {
        if input.dtype != DType::Float32 {
            return Some(input.id);
        }
        let Ok(values) = input.values::<f32>() else { return self.twins[input.id] };
        let (min, max) = values
            .iter()
            .fold((0f32, f32::MIN_POSITIVE * 1024.0), |(min, max), &it| (min.min(it), max.max(it)));
        let affine = affine.or(Affine::from_range(min, max, DType::Int8))?;
        let steps = Vec::from_iter(
            values.iter().map(|&value| affine.quantize(value).clamp(-128, 127) as i8),
        );
        Some(
            self.builder.graph.add(
                Tensor { dtype: DType::Int8, quantization: [affine].into(), ..input.clone() }
                    .holding(&steps),
            ),
        )
    }

    /// The twin of the node's output, if it can be computed from its inputs' twins.
    fn in_integers(&mut self, site: Site<'_>) -> Result<Option<TensorId>, Problem> {
        let (node, first) =
            (site.node, site.node.inputs.iter().find_map(|&input| self.twins[input]));
        let (Some(first), &[output], false) = (first, &node.outputs[..], site.has_effects()) else {
            return Ok(None);
        };
        let (own, target) = (self.affine(first), self.targets[output]);
        if site.output(0).dtype != DType::Float32 {
            return Ok(None);
        }
        if let Some(inputs) = target.and_then(|target| self.weighted(site, target)) {
            return target
                .map(|target| self.push(node, node.op.clone(), &inputs, target))
                .transpose();
        }
        // Those without a target keep the steps that they read, and others round their result to the target's.
        let (op, affine) = match &node.op {
            Op::Join(_) | Op::Select(_) | Op::Binary(Binary::Maximum | Binary::Minimum) => {
                (node.op.clone(), target)
            }
            Op::Pad(_) if site.optional(1).is_some() => (node.op.clone(), target),
            Op::Unary(Unary::Clamp(min, max)) => {
                let table = |byte: usize| {
                    own.quantize(own.dequantize((byte as i8).into()).max(*min).min(*max))
                        .clamp(-128, 127) as u8
                };
                let table = Table {
                    bytes: Box::new(std::array::from_fn(table)),
                    shape: site.output(0).shape.clone(),
                };
                if table.bytes.iter().enumerate().all(|(byte, &it)| byte == usize::from(it)) {
                    return Ok(Some(first));
                }
                (table.into(), target.filter(|&it| it == own))
            }
            _ if commutes(site) => (node.op.clone(), Some(own)),
            Op::Resize(_) => (node.op.clone(), target.and(Some(own))),
            Op::Pool(pool @ Pool { pooling: Pooling::Average, .. }) => {
                return target.map(|it| self.average(site, pool, first, it)).transpose();
            }
            Op::Normalize(Normalize::Softmax { .. }) => {
                (node.op.clone(), target.and(Some(Affine::new(1.0 / 256.0, -128))))
            }
            Op::Binary(
                Binary::Arithmetic(
                    Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply,
                    _,
                )
                | Binary::Prelu,
            )
            | Op::Reduction(Reduction { combine: Combine::Mean | Combine::Sum, .. })
            | Op::MatMul(_) => (node.op.clone(), target),
            _ => return Ok(None),
        };
        let passed = affine.filter(|_| site.passed_inputs() > 0);
        let inputs: Option<Vec<_>> =
            site.inputs().map(|input| self.operand(input, passed)).collect();
        inputs.zip(affine).map(|(inputs, affine)| self.push(node, op, &inputs, affine)).transpose()
    }

    /// An int8 pool keeps its scale, which would round twice on the way to a finer one.
    fn average(
        &mut self,
        site: Site<'_>,
        pool: &Pool,
        input: TensorId,
        target: Affine,
    ) -> Result<TensorId, Problem> {
        let (window, own, channels) =
            (pool.window(site)?, self.affine(input), site.input(0).shape[3]);
        if own.scale <= 1.5 * target.scale || is_padded(window.rows) || is_padded(window.columns) {
            return self.push(site.node, *pool, &[input], own);
        }
        let ones =
            Tensor::new("mean", DType::Int8, vec![1, pool.filter[0], pool.filter[1], channels]);
        let ones =
            Tensor { quantization: [Affine::new(1.0 / window.taps() as f32, 0)].into(), ..ones }
                .holding(&vec![1i8; window.taps() * channels]);
        let conv = Conv {
            rows: pool.rows,
            columns: pool.columns,
            activation: Activation::None,
            depthwise: true,
            narrow: false,
        };
        let ones = self.builder.graph.add(ones);
        self.push(site.node, conv, &[input, ones], target)
    }

    /// The int8 inputs of a layer whose weights were quantized.
    fn weighted(&mut self, site: Site<'_>, target: Affine) -> Option<Vec<TensorId>> {
        let layer = match &site.node.op {
            Op::Conv(op) => op.layer(site),
            Op::Conv3d(op) => op.layer(site),
            Op::Dense(op) => op.layer(site),
            Op::TransposedConv(op) => op.layer(site),
            _ => return None,
        };
        let (input, mut scales) =
            (self.twins[layer.input.id]?, self.scales.get(&layer.weights.id)?.clone());
        let (weights, count, step) =
            (layer.weights.values::<f32>().ok()?, scales.len(), self.affine(input).scale);
        let biases = layer.bias.map_or(Ok(vec![0f32; count]), Tensor::values).ok()?;
        let inner = volume(&layer.weights.shape[layer.axis + 1..]);
        // Weights with a zero point can reach further than symmetric ones, and a merged bias further than 32 bits.
        for (index, weight) in weights.iter().enumerate() {
            let scale = &mut scales[index / inner % count];
            *scale = if (-128.01..127.01).contains(&(weight / *scale)) {
                *scale
            } else {
                scale.max(weight.abs() / 127.0)
            };
        }
        for (scale, bias) in scales.iter_mut().zip(&biases) {
            *scale = scale.max(bias.abs() / step / 1e9).max(target.scale / step * 1e-9);
        }
        // The fastest kernels cannot take -128. ONNX Runtime gives that only to a weight of -127.5 steps, to which -127 is as near.
        let steps = weights.iter().enumerate().map(|(index, weight)| {
            (libm::roundf(weight / scales[index / inner % count]) as i8).max(-127)
        });
        let sums = biases
            .iter()
            .zip(&scales)
            .map(|(bias, scale)| libm::round(f64::from(*bias) / f64::from(step * scale)) as i32);
        let (steps, sums) = (Vec::from_iter(steps), Vec::from_iter(sums));
        scales.truncate(if scales.iter().all(|&it| it == scales[0]) { 1 } else { count });
        let quantization = scales.iter().map(|&scale| Affine::new(scale, 0)).collect();
        let weights = Tensor {
            dtype: DType::Int8,
            quantization,
            quantized_axis: layer.axis,
            ..layer.weights.clone()
        }
        .holding(&steps);
        let biases = Tensor::new(&weights.name, DType::Int32, vec![count]).holding(&sums);
        Some(vec![input, self.builder.graph.add(weights), self.builder.graph.add(biases)])
    }
}
