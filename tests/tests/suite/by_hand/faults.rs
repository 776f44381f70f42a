//! Descriptors that do not fit.

use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
use dunnock_kernels::add::Add;
use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
use dunnock_kernels::dense::Dense;
use dunnock_kernels::pooling::Pool2d;
use dunnock_kernels::quantize::Requantize;
use dunnock_kernels::softmax::Softmax;

const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
    let quantization = Quantization::PerTensor(Affine::new(scale, zero_point));
    TensorInfo::new("", DType::Int8, shape).quantized(quantization)
}

const INPUT: TensorInfo = int8(&[2, 6, 5, 2], 0.02, 11);
const OUTPUT: TensorInfo = int8(&[2, 3, 5, 4], 0.05, -60);
const OPTIONS: Options =
    Options::new(Padding::Same).stride(2, 1).dilation(1, 2).activation(Activation::Relu6);
const BIAS: [i32; 4] = [9000, -300, 20000, 0];

#[test]
fn descriptors_that_do_not_fit_give_a_fault() {
    const FILTER: TensorInfo = int8(&[4, 3, 2, 2], 0.01, 0);
    let fault = |input: TensorInfo, filter: TensorInfo, options| {
        let weights = vec![1; filter.elements()];
        Conv2d::new(&input, View::new(&filter, &weights).unwrap(), &BIAS, &OUTPUT, options).err()
    };
    assert_eq!(fault(INPUT, FILTER, OPTIONS), None);
    for options in [
        OPTIONS.stride(0, 1),
        OPTIONS.stride(1, 1),
        OPTIONS.dilation(0, 1),
        OPTIONS.dilation(usize::MAX, 1),
    ] {
        assert_eq!(fault(INPUT, FILTER, options), Some(Fault::Shape), "{options:?}");
    }
    for shape in [&[4, 3, 2, 3][..], &[2, 3, 2, 2], &[4, 0, 2, 2], &[4, 6, 2]] {
        assert_eq!(fault(INPUT, int8(shape, 0.01, 0), OPTIONS), Some(Fault::Shape), "{shape:?}");
    }
    for (scale, zero_point) in [(0.01, 1), (0.0, 0), (f32::NAN, 0), (1e30, 0)] {
        assert_eq!(
            fault(INPUT, int8(FILTER.shape, scale, zero_point), OPTIONS),
            Some(Fault::Quantization)
        );
    }
    let unquantized = |dtype| TensorInfo::new("", dtype, INPUT.shape);
    assert_eq!(fault(unquantized(DType::Int8), FILTER, OPTIONS), Some(Fault::Quantization));
    assert_eq!(fault(unquantized(DType::Int16), FILTER, OPTIONS), Some(Fault::Type));

    let conv = Conv2d::new(&INPUT, View::new(&FILTER, &[1; 48]).unwrap(), &BIAS, &OUTPUT, OPTIONS)
        .unwrap();
    let run =
        |input| conv.run(View::new(&input, &[0; 120])?, ViewMut::new(&OUTPUT, &mut [0; 120])?);
    assert_eq!(run(int8(&[2, 5, 6, 2], 0.02, 11)), Err(Fault::Shape));
    assert_eq!(run(int8(INPUT.shape, 0.02, 0)), Err(Fault::Quantization));
}

#[test]
fn the_message_for_a_build_names_the_axis() {
    const FILTER: TensorInfo = int8(&[4, 3, 2, 2], 0.01, 0);
    let weights = View::new(&FILTER, &[1; 48]).unwrap();
    let wrong = [&[1, 3, 5, 4], &[2, 6, 5, 4], &[2, 3, 4, 4], &[2, 3, 5, 2]]
        .map(|shape| int8(shape, 0.05, -60));
    for (axis, output) in wrong.iter().enumerate() {
        let mismatches = [
            Conv2d::explain_new(&INPUT, weights, &BIAS, output, OPTIONS).err(),
            Pool2d::explain_max(&OUTPUT, [1, 1], output, Options::new(Padding::Same)).err(),
            Add::explain_new([&OUTPUT; 2], output, Activation::None).err(),
            Softmax::explain_new(&OUTPUT, output).err(),
            Requantize::explain_new(&OUTPUT, output).err(),
        ];
        for mismatch in mismatches.map(Option::unwrap) {
            assert!(
                mismatch.0 == Fault::Shape && mismatch.1.contains(&format!("axis {axis}")),
                "{mismatch:?}"
            );
        }
    }
}

#[test]
fn the_other_layers_refuse_what_they_cannot_compute() {
    const MATRIX: TensorInfo = int8(&[4, 2], 0.01, 0);
    let (weights, same) = (View::new(&MATRIX, &[1; 8]).unwrap(), Options::new(Padding::Same));
    assert_eq!(
        Dense::new(&INPUT, weights, &BIAS, &OUTPUT, Activation::None).err(),
        Some(Fault::Shape)
    );
    let rescaled = int8(OUTPUT.shape, 0.1, -60);
    assert_eq!(Pool2d::average(&OUTPUT, [2, 2], &rescaled, same).err(), Some(Fault::Quantization));
    assert_eq!(
        Pool2d::max(&OUTPUT, [2, 2], &OUTPUT, same.dilation(2, 1)).err(),
        Some(Fault::Shape)
    );
    assert_eq!(Pool2d::max(&OUTPUT, [0, 2], &OUTPUT, same).err(), Some(Fault::Shape));
    assert_eq!(Softmax::new(&OUTPUT, &OUTPUT).err(), Some(Fault::Quantization));
}
