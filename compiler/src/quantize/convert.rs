//! Builds the graph of integers a node at a time, and runs each beside its float twin.

use std::collections::HashMap;

use dunnock_core::{Affine, DType};

use super::ranges::{affine, span};
use super::rounding::Rounded;
use super::rules::{passed, prescribed, suits_integers};
use super::values::{Values, last_reads};
use super::weights::{self, Filters};
use super::{LayerLoss, Precision, Quantized, is_float};
use crate::base::{Origin, Problem};
use crate::ir::elementwise::Conversion;
use crate::ir::recurrent::Lstm;
use crate::ir::{Check, Contents, Graph, Links, Node, Op, Site, Tensor, TensorId};
use crate::passes::dead;

/// An LSTM's cell reaches ±32, in steps far finer than its output's.
const CELL_SCALE: f32 = 1.0 / 1024.0;

struct Converter<'a> {
    links: Links,
    affines: &'a [Affine],
    precision: Precision,
    /// It starts with the old graph's tensors, so a float one keeps its id.
    graph: Graph,
    /// The values of the old graph, and of the new one.
    floats: Values,
    values: Values,
    /// The integers that stand for each float tensor.
    twins: HashMap<TensorId, TensorId>,
    /// Weights that several layers read.
    shared: HashMap<TensorId, (TensorId, Vec<Rounded>)>,
    noises: HashMap<TensorId, f64>,
}

/// The new graph, and all that there is to say about it.
pub fn run(
    old: &Graph,
    inputs: &Values,
    affines: &[Affine],
    precision: Precision,
) -> Result<(Graph, Quantized), Problem> {
    let (graph, (twins, shared, noises)) =
        (Graph { nodes: Vec::new(), ..old.clone() }, Default::default());
    let mut new = Converter {
        links: old.links(),
        affines,
        precision,
        graph,
        floats: inputs.clone(),
        values: inputs.clone(),
        twins,
        shared,
        noises,
    };
    let mut report = Quantized {
        file: Vec::new(),
        samples: inputs.samples,
        outputs: Vec::new(),
        layers: Vec::new(),
        floats: Vec::new(),
    };
    for (index, input) in
        old.inputs.iter().map(|input| &old[input.tensor]).enumerate().filter(|(_, it)| is_float(it))
    {
        let twin = new.holding(&input.clone().holding(&inputs.reals(input)), affines[input.id]);
        let bytes = twin.constant()?.to_vec();
        let twin = new.graph.add(twin.twin());
        new.values.tensors.remove(&input.id);
        new.values.tensors.insert(twin, bytes);
        new.twins.insert(input.id, twin);
        new.graph.inputs[index].tensor = twin;
        new.measure(input);
    }
    let last_reads = last_reads(old);
    for (index, site) in old.sites().enumerate() {
        new.node(site, &mut report).map_err(|problem| problem.at(&site.node.origin))?;
        let live =
            Vec::from_iter(new.floats.tensors.keys().copied().filter(|&id| last_reads[id] > index));
        let twins = Vec::from_iter(live.iter().filter_map(|id| new.twins.get(id).copied()));
        for values in [&mut new.floats, &mut new.values] {
            values.tensors.retain(|id, _| live.contains(id) || twins.contains(id));
        }
    }
    let origin = Origin { operator: "OUTPUT".into(), subgraph: 0, index: old.nodes.len() };
    let reader = Node::new(&origin, Conversion::Quantize, &[], &[]);
    for (index, output) in
        old.outputs.iter().enumerate().filter(|(_, it)| is_float(&old[it.tensor]))
    {
        let tensor = &old[output.tensor];
        new.graph.outputs[index].tensor = new.integers(tensor, None, &reader)?;
        report
            .outputs
            .extend((!tensor.is_constant()).then(|| (output.name.clone(), new.measure(tensor))));
    }
    dead::remove(&mut new.graph);
    Ok((new.graph, report))
}

impl Converter<'_> {
    fn node(&mut self, site: Site<'_>, report: &mut Quantized) -> Check {
        self.floats.run(site)?;
        let (node, has_floats) = (site.node, site.inputs().any(is_float));
        // A node that cannot be verified, lowered or run in integers stays as it is.
        let attempt = (has_floats && suits_integers(site, self.precision.activations))
            .then(|| self.in_integers(site));
        if let Some(Ok(())) = attempt {
            let before = node
                .inputs
                .iter()
                .filter_map(|id| self.noises.get(id))
                .copied()
                .fold(0.0, f64::max);
            for output in site.outputs().filter(|it| is_float(it)) {
                let noise = self.measure(output);
                report.layers.push(LayerLoss {
                    origin: node.origin.clone(),
                    noise,
                    added: noise - before,
                });
            }
            return Ok(());
        }
        if let (Some(Err(problem)), true) = (attempt, site.inputs().any(Tensor::is_state)) {
            return Err(problem);
        }
        for input in site.inputs().filter(|it| it.contents == Contents::Computed) {
            if !self.values.tensors.contains_key(&input.id) {
                self.push(node.beside(
                    Conversion::Dequantize,
                    &[self.twins[&input.id]],
                    &[input.id],
                ))?;
            }
        }
        if has_floats && !report.floats.contains(&node.origin) {
            report.floats.push(node.origin.clone());
        }
        self.push(node.clone())
    }

    fn push(&mut self, node: Node) -> Check {
        let site = self.graph.site(&node);
        site.shapes()?;
        site.problems().next().map_or(Ok(()), Err)?;
        self.values.run(site)?;
        self.graph.nodes.push(node);
        Ok(())
    }

    /// The noise in a float tensor's twin, as a share of its power.
    fn measure(&mut self, tensor: &Tensor) -> f64 {
        let (exact, found) =
            (self.floats.reals(tensor), self.values.reals(&self.graph[self.twins[&tensor.id]]));
        let pairs = exact.iter().zip(found).filter(|(exact, _)| exact.abs() < 1e30);
        let [power, noise] = pairs.fold([0.0; 2], |[power, noise], (&exact, found)| {
            [power + f64::from(exact).powi(2), noise + f64::from(found - exact).powi(2)]
        });
        *self.noises.entry(tensor.id).insert_entry(noise / power.max(f64::MIN_POSITIVE)).get()
    }

    /// A float constant or state in integers.
    fn holding(&self, tensor: &Tensor, affine: Affine) -> Tensor {
        self.holding_as(tensor, self.precision.activations, affine)
    }

    fn holding_as(&self, tensor: &Tensor, dtype: DType, affine: Affine) -> Tensor {
        let (least, greatest) = dtype.integer_range().unwrap_or_default();
        let convert = |bytes: &[u8]| {
            let steps = bytes.as_chunks().0.iter().map(|&it| {
                i64::from(affine.quantize(f32::from_le_bytes(it))).clamp(least, greatest)
            });
            steps.flat_map(|step| step.to_le_bytes().into_iter().take(dtype.bytes(1))).collect()
        };
        let contents = match &tensor.contents {
            Contents::Computed => Contents::Computed,
            Contents::Constant(bytes) => Contents::Constant(convert(bytes)),
            Contents::State(bytes) | Contents::Fresh(bytes) => Contents::State(convert(bytes)),
        };
        Tensor { dtype, quantization: [affine].into(), contents, ..tensor.clone() }
    }

    /// A tensor as integers, in the `wanted` map if there is one.
    fn integers(
        &mut self,
        tensor: &Tensor,
        wanted: Option<Affine>,
        reader: &Node,
    ) -> Result<TensorId, Problem> {
        if !is_float(tensor) {
            return Ok(tensor.id);
        }
        if let Ok(values) = tensor.values::<f32>() {
            let own = affine(
                span(values.into_iter().filter(|it| it.abs() < 1e30)),
                self.precision.activations,
            );
            return Ok(self.graph.add(self.holding(tensor, wanted.unwrap_or(own))));
        }
        let (own, twin) = (self.affines[tensor.id], self.twins.get(&tensor.id).copied());
        if let Some(twin) =
            twin.filter(|&twin| wanted.is_none_or(|it| self.graph[twin].quantization[0] == it))
        {
            return Ok(twin);
        }
        let output = self.graph.add(self.holding(tensor, wanted.unwrap_or(own)));
        if !tensor.is_state() {
            self.push(reader.beside(
                Conversion::Quantize,
                &[twin.unwrap_or(tensor.id)],
                &[output],
            ))?;
        }
        self.twins.entry(tensor.id).or_insert(output);
        Ok(output)
    }

    /// The map that the values which pass through a node share. They keep theirs if they agree.
    fn common(&self, site: Site<'_>) -> Option<Affine> {
        let mut varying = passed(site).iter().filter(|&&id| !site.graph[id].is_constant());
        let own = |id: &TensorId| {
            self.twins.get(id).map_or(self.affines[*id], |&twin| self.graph[twin].quantization[0])
        };
        let set = self.affines[*site.node.outputs.first().or(passed(site).first())?];
        // A constant may lie outside another map.
        let is_plain = varying.clone().count() == passed(site).len();
        let first =
            varying.next().map(own).filter(|&first| is_plain && varying.all(|id| own(id) == first));
        passed(site).first().map(|_| first.unwrap_or(set))
    }

    fn in_integers(&mut self, site: Site<'_>) -> Check {
        let (node, common) = (site.node, self.common(site));
        let own = node.outputs.first().map(|&id| self.affines[id]);
        let result = common
            .or(prescribed(&node.op, self.precision.activations))
            .or(own)
            .expect("it has a result or passes values");
        let inputs = match (&node.op, weights::layer(site)) {
            (Op::Lstm(_), _) => self.lstm(site, result)?,
            (_, Some(_)) => self.weighted(site, result)?,
            _ => {
                let operand = |(index, input)| {
                    self.integers(input, common.filter(|_| index < passed(site).len()), node)
                };
                site.inputs().enumerate().map(operand).collect::<Result<_, _>>()?
            }
        };
        let outputs =
            Vec::from_iter(site.outputs().map(|it| {
                if is_float(it) { self.graph.add(self.holding(it, result)) } else { it.id }
            }));
        self.push(node.beside(node.op.clone(), &inputs, &outputs))?;
        self.twins
            .extend(node.outputs.iter().copied().zip(outputs).filter(|(old, new)| old != new));
        Ok(())
    }

    fn weighted(&mut self, site: Site<'_>, result: Affine) -> Result<Vec<TensorId>, Problem> {
        let filters = Filters::of(site, self.precision.weights)
            .ok_or_else(|| Problem::quantization("its weights are not constant"))?;
        let (input, id) = (self.integers(site.input(0), None, site.node)?, site.node.inputs[1]);
        let (tensor, is_shared) = (self.graph[input].clone(), self.links.consumers[id].len() > 1);
        let (weights, channels) = match self.shared.remove(&id) {
            Some(known) => known,
            None => {
                // What fits one layer's inputs would not fit another's.
                let fits = !is_shared && !tensor.is_constant();
                let inputs =
                    fits.then(|| [self.floats.reals(site.input(0)), self.values.reals(&tensor)]);
                let channels =
                    filters.round(inputs, [tensor.quantization[0].scale, result.scale])?;
                (self.graph.add(filters.weights(&channels)), channels)
            }
        };
        let bias = self.graph.add(filters.bias(&channels, &tensor));
        self.shared.extend(is_shared.then_some((id, (weights, channels))));
        Ok(vec![input, weights, bias])
    }

    fn lstm(&mut self, site: Site<'_>, result: Affine) -> Result<Vec<TensorId>, Problem> {
        let (input, cell) =
            (self.integers(site.input(0), None, site.node)?, site.input(Lstm::CELL));
        if !self.twins.contains_key(&cell.id) {
            let twin =
                self.graph.add(self.holding_as(cell, DType::Int16, Affine::new(CELL_SCALE, 0)));
            self.twins.insert(cell.id, twin);
        }
        let mut inputs = vec![
            input,
            self.integers(site.input(Lstm::HIDDEN), Some(result), site.node)?,
            self.twins[&cell.id],
        ];
        for gate in Lstm::gates(site) {
            for weights in gate.weights {
                let [min, max] = span(weights.values::<f32>()?);
                inputs.push(self.graph.add(self.holding_as(
                    weights,
                    DType::Int8,
                    Affine::new(max.max(-min).max(1e-6) / 127.0, 0),
                )));
            }
            let scale = self.graph[inputs[inputs.len() - 2]].quantization[0].scale;
            let bias = weights::bias(
                &gate.bias.name,
                gate.bias.values()?.into_iter().map(|bias| (bias, scale)),
                &self.graph[input],
            );
            inputs.push(
                self.graph.add(Tensor { quantization: bias.quantization[..1].into(), ..bias }),
            );
        }
        Ok(inputs)
    }
}
