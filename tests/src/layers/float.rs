//! Float layers, made from int8 ones.

use dunnock_core::DType;

use super::build::{Draw, SAMPLES};
use super::{Layer, Types};
use crate::model::{Graph, Tensor};
use crate::run::{self, Sample};

/// Adds the layer as [`Draw::add_to`] does.
pub fn add(layer: &Layer, graph: &mut Graph, samples: &mut [Sample; SAMPLES]) {
    let (tensors, inputs) = (graph.tensors.len(), graph.inputs.len());
    let mut drawn = <[Sample; SAMPLES]>::default();
    Draw::new(&layer.types(Types::Int8)).add_to(graph, &mut drawn);
    for (sample, drawn) in samples.iter_mut().zip(drawn) {
        let real = |(bytes, &id): (Vec<u8>, &i32)| reals(&graph.tensors[id as usize], &bytes);
        sample.extend(drawn.into_iter().zip(&graph.inputs[inputs..]).map(real));
    }
    for tensor in &mut graph.tensors[tensors..] {
        let data = reals(tensor, &tensor.data);
        *tensor = Tensor { shape: tensor.shape.clone(), data, ..Tensor::float(&[]) };
    }
}

/// The floats that a tensor's `bytes` stand for. A third of a step makes every product round.
fn reals(tensor: &Tensor, bytes: &[u8]) -> Vec<u8> {
    let integers = if tensor.type_code == Tensor::new(DType::Int32, &[]).type_code {
        run::values::<i32>(bytes)
    } else {
        bytes.iter().map(|&byte| (byte as i8).into()).collect()
    };
    let inner: i32 = tensor.shape.iter().skip(tensor.axis as usize + 1).product();
    let real = |(index, value): (usize, i32)| {
        let channel = index / inner as usize % tensor.scales.len();
        (i64::from(value) - tensor.zero_points[channel]) as f32 * tensor.scales[channel] / 3.0
    };
    run::bytes(&integers.into_iter().enumerate().map(real).collect::<Vec<_>>())
}
