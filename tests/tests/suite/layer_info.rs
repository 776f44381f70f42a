//! What a program says of its layers.

use dunnock_compiler::tooling::Isa;
use dunnock_compiler::tooling::schema::options::transpose_conv;
use dunnock_core::DType;
use dunnock_tests::case::Case;
use dunnock_tests::model::{Field, Graph, Tensor, op};
use dunnock_tests::run;

#[test]
fn int16_and_float_lstms_are_slow() {
    let programs = Case::below(&Case::root().join("state"))
        .into_iter()
        .map(|case| run::compile(&case.model, Isa::Dsp));
    let layers = programs.flat_map(|program| program.layers);
    let wide = layers
        .filter(|layer| layer.origin.operator.ends_with("LSTM") && layer.dtype != DType::Int8);
    let mut found = Vec::from_iter(wide.map(|layer| (layer.dtype, layer.general)));
    found.sort();
    found.dedup();
    assert_eq!(found, [(DType::Int16, true), (DType::Float32, true)]);
}

#[test]
fn the_zeros_in_a_transposed_convolution_are_no_work() {
    let int8 = |shape: &[usize]| Tensor::int8(shape, 0.5, 0);
    for (tensor, size) in [(&int8 as &dyn Fn(&[usize]) -> Tensor, 1), (&Tensor::float, 4)] {
        let mut graph = Graph::default();
        let weights = graph.constant(tensor(&[5, 3, 3, 2]), &vec![1u8; 90 * size]);
        let inputs = [graph.ints(&[1, 8, 8, 5]), weights, graph.input(tensor(&[1, 4, 4, 2]))];
        let strides =
            [transpose_conv::STRIDE_W, transpose_conv::STRIDE_H].map(|id| (id.0, Field::Int(2)));
        let y = graph.op(op::TRANSPOSE_CONV, &inputs, tensor(&[1, 8, 8, 5]), &strides);
        assert_eq!(
            run::compile(&graph.returning(&[y]).to_model(), Isa::Dsp).layers[0].macs,
            4 * 4 * 90
        );
    }
}
