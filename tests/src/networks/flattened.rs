//! The commonest small classifier: a convolution, flattened into a dense layer.

use dunnock_core::DType;
use fastrand::Rng;

use crate::model::{Field, Graph, Tensor, op};

/// A model from 480 bytes through 5,760 to 5, whose dense layer has one scale or one `per_channel`.
pub fn flattened(per_channel: bool) -> Vec<u8> {
    let (mut graph, mut rng) = (Graph::default(), Rng::with_seed(0));
    let mut weights = |graph: &mut Graph, shape: &[usize], scales: usize| {
        let values = Vec::from_iter((0..shape.iter().product()).map(|_| rng.i8(-127..)));
        let scales = Vec::from_iter((1..=scales).map(|step| 0.001 * step as f32));
        graph.constant(Tensor::new(DType::Int8, shape).per_axis(0, &scales), &values)
    };
    let image = graph.input(Tensor::int8(&[1, 40, 12, 1], 0.1, 3));
    let inputs = [image, weights(&mut graph, &[12, 3, 3, 1], 1)];
    let strides = [(1, Field::Int(1)), (2, Field::Int(1))];
    let maps = graph.op(op::CONV_2D, &inputs, Tensor::int8(&[1, 40, 12, 12], 0.04, -9), &strides);
    let inputs = [maps, weights(&mut graph, &[5, 5760], if per_channel { 5 } else { 1 })];
    let scores = graph.op(op::FULLY_CONNECTED, &inputs, Tensor::int8(&[1, 5], 0.9, 7), &[]);
    graph.returning(&[scores]).to_model()
}
