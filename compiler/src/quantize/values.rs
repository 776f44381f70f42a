//! The values of a graph's tensors on every sample, a node at a time.

use std::collections::HashMap;

use dunnock_core::DType;

use crate::base::Problem;
use crate::eval::batch;
use crate::ir::{Check, Contents, Graph, Op, Site, Tensor, TensorId};
use crate::lower;
use crate::plan;
use crate::select::Candidates;
use crate::target::Target;
use crate::task::{Goal, Lowering};

/// Each tensor's bytes, sample after sample.
#[derive(Clone)]
pub struct Values {
    pub samples: usize,
    pub tensors: HashMap<TensorId, Vec<u8>>,
}

impl Values {
    pub fn of_inputs(graph: &Graph, samples: &[&Vec<Vec<u8>>]) -> Self {
        let all =
            |index: usize| samples.iter().flat_map(|sample| &sample[index]).copied().collect();
        let tensors =
            graph.inputs.iter().enumerate().map(|(index, input)| (input.tensor, all(index)));
        Self { samples: samples.len(), tensors: tensors.collect() }
    }

    /// Runs the whole graph, and shows `look` each float tensor's values.
    pub fn survey(mut self, graph: &Graph, mut look: impl FnMut(&Tensor, Vec<f32>)) -> Check {
        let last_reads = last_reads(graph);
        let inputs = graph.inputs.iter().map(|input| &graph[input.tensor]);
        inputs
            .filter(|it| it.dtype == DType::Float32)
            .for_each(|input| look(input, self.reals(input)));
        for (index, site) in graph.sites().enumerate() {
            self.run(site).map_err(|problem| problem.at(&site.node.origin))?;
            site.outputs()
                .filter(|it| it.dtype == DType::Float32)
                .for_each(|output| look(output, self.reals(output)));
            self.tensors.retain(|&id, _| last_reads[id] > index);
        }
        Ok(())
    }

    /// Adds the outputs of a node. Each sample starts from fresh state.
    pub fn run(&mut self, site: Site<'_>) -> Check {
        let (outputs, copied) = match site.node.op {
            Op::Assign(_) => (site.node.inputs[0], site.input(1)),
            Op::Read(_) => (site.node.outputs[0], site.input(0)),
            _ => return self.compute(site),
        };
        let bytes = match &copied.contents {
            _ if self.tensors.contains_key(&copied.id) => self.tensors[&copied.id].clone(),
            Contents::Constant(bytes) | Contents::State(bytes) | Contents::Fresh(bytes) => {
                bytes.repeat(self.samples)
            }
            Contents::Computed => unreachable!("each tensor is written before it is read"),
        };
        self.tensors.insert(outputs, bytes);
        Ok(())
    }

    fn compute(&mut self, site: Site<'_>) -> Check {
        let mut lowering = Lowering::new(Goal::fastest(Target::HOST), 0);
        lower::node(site, 0, &Candidates::default(), &mut lowering)?;
        let inputs = Vec::from_iter(site.inputs().filter(|it| it.contents == Contents::Computed));
        let planned = plan::apart(&lowering.finish(&inputs, &Vec::from_iter(site.outputs()), 0));
        let sources =
            Vec::from_iter(inputs.iter().map(|it| (&self.tensors[&it.id][..], it.bytes())));
        let input = |sample: usize, index: usize| {
            &sources[index].0[sample * sources[index].1..][..sources[index].1]
        };
        let results = batch::run(
            (&planned.plan, planned.cycles),
            [&planned.inputs, &planned.outputs],
            self.samples,
            input,
        );
        let results = results.map_err(|(_, fault)| {
            Problem::new(
                format!("on a sample, {fault}"),
                "Calibrate with inputs that the model can run.",
            )
        })?;
        for (index, &id) in site.node.outputs.iter().enumerate() {
            self.tensors.insert(
                id,
                Vec::from_iter(results.iter().map(|result| &result[index][..])).concat(),
            );
        }
        Ok(())
    }

    /// What the values of a float32, int8 or int16 tensor stand for.
    pub fn reals(&self, tensor: &Tensor) -> Vec<f32> {
        let bytes = &self.tensors[&tensor.id];
        match (tensor.dtype, tensor.per_tensor()) {
            (DType::Int8, Some(affine)) => {
                bytes.iter().map(|&it| affine.dequantize(it.cast_signed().into())).collect()
            }
            (DType::Int16, Some(affine)) => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| affine.dequantize(i16::from_le_bytes(it).into()))
                .collect(),
            _ => bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect(),
        }
    }
}

/// The index of the last node that reads each tensor. An output is read after them all.
pub fn last_reads(graph: &Graph) -> Vec<usize> {
    let links = graph.links();
    let last = |(readers, &is_output): (&Vec<usize>, _)| {
        if is_output { usize::MAX } else { readers.last().copied().unwrap_or(0) }
    };
    links.consumers.iter().zip(&links.is_output).map(last).collect()
}
