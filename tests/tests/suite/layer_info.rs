//! What a program says of its layers.

use dunnock_compiler::tooling::Isa;
use dunnock_compiler::tooling::schema::options::transpose_conv;
use dunnock_core::DType;
use dunnock_tests::case::Case;
use dunnock_tests::layers::{self, Layer, Types};
use dunnock_tests::model::{Field, Graph, Tensor, op};
use dunnock_tests::run;

#[test]
fn a_layer_is_slow_by_its_cost_and_its_share() {
    let slow = |name: &str, isa| {
        let layers = run::compile(&Case::named(name).model, isa).layers.into_iter();
        Vec::from_iter(layers.filter(|layer| layer.slow).map(|layer| layer.dtype))
    };
    for isa in [Isa::Portable, Isa::Thumb1, Isa::Thumb2, Isa::Dsp] {
        assert_eq!(slow("nets/ds-cnn", isa), [], "{isa:?}");
        let lacks_fpu = matches!(isa, Isa::Thumb1 | Isa::Thumb2);
        assert_eq!(
            slow("types/float-depthwise", isa).contains(&DType::Float32),
            lacks_fpu,
            "{isa:?}"
        );
    }

    // A tiny float layer beside a large int8 one has no tuned kernel, and does not matter.
    let layers = [Layer::dense(2, 2).types(Types::Float), Layer::conv([32, 32, 16], [3, 3], 16)];
    let layers = layers::compile(&layers, Isa::Thumb1).layers;
    assert!(layers.iter().any(|layer| layer.general) && !layers.iter().any(|layer| layer.slow));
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
