//! The kernels that are called without a model.

mod faults;
mod reference;

use dunnock_core::{Affine, DType, Quantization, TensorInfo, View, ViewMut};
use dunnock_kernels::convolution::{Activation, Padding};
use dunnock_kernels::quantize::{Requantize, dequantize, quantize};
use dunnock_loop_tests::by_hand::{self, Kind, LAYERS, Layer, Sliding};
use dunnock_tests::model::{Field, Graph, Tensor, op};
use dunnock_tests::run;

fn each_layer(mut check: impl FnMut(Layer<'_>, &str)) {
    for seed in 0..2 * LAYERS {
        by_hand::run(seed, &mut |layer| check(layer, &format!("{:?} of seed {seed}", layer.kind)))
            .unwrap();
    }
}

/// The bound is half a step for the last rounding. The first of TFLM's two can add a quarter.
#[test]
fn every_output_is_within_three_quarters_of_a_step_of_a_float_reference() {
    let (mut inside, mut all) = (0, 0);
    each_layer(|layer, name| {
        for (&found, exact) in layer.output.values().iter().zip(reference::steps(&layer)) {
            assert!((f64::from(found) - exact).abs() <= 0.7501, "{name}: {found} for {exact}");
            (inside, all) = (inside + usize::from(exact.fract() != 0.0), all + 1);
        }
    });
    assert!(3 * inside > all, "only {inside} of {all} outputs escape the clamps");
}

fn tensor(info: &TensorInfo<'_>) -> Tensor {
    match info.quantization {
        Quantization::PerAxis { axis, channels } => {
            let scales = Vec::from_iter(channels.iter().map(|channel| channel.scale));
            Tensor::new(DType::Int8, info.shape).per_axis(axis as i32, &scales)
        }
        other => {
            let Affine { scale, zero_point } = other.per_tensor().unwrap();
            Tensor::int8(info.shape, scale, zero_point)
        }
    }
}

#[test]
fn every_layer_gives_the_bytes_of_a_compiled_model() {
    each_layer(|layer, name| {
        let Sliding { filter, stride, dilation, padding } = layer.sliding;
        let [[height, width], [down, across], [rows, columns]] =
            [filter, stride, dilation].map(|pair| pair.map(|it| Field::Int(it as i32)));
        let window = vec![Field::Byte((padding == Padding::Valid).into()), across, down];
        let activation = Field::Byte(match layer.activation {
            Activation::None => 0,
            Activation::Relu => 1,
            _ => 3,
        });
        let multiplier = Field::Int((layer.bias.len() / layer.input.info().shape[3]) as i32);
        let (operator, operands, options) = match layer.kind {
            Kind::Conv => (op::CONV_2D, 3, [window, vec![activation, columns, rows]].concat()),
            Kind::Depthwise => (
                op::DEPTHWISE_CONV_2D,
                3,
                [window, vec![multiplier, activation, columns, rows]].concat(),
            ),
            Kind::Dense => {
                (op::FULLY_CONNECTED, 3, vec![activation, Field::Byte(0), Field::Bool(true)])
            }
            Kind::MaxPool => {
                (op::MAX_POOL_2D, 1, [window, vec![width, height, activation]].concat())
            }
            Kind::AveragePool => {
                (op::AVERAGE_POOL_2D, 1, [window, vec![width, height, activation]].concat())
            }
            Kind::Add => (op::ADD, 2, vec![activation]),
            Kind::Softmax => (op::SOFTMAX, 1, vec![Field::Float(1.0)]),
            Kind::Requantize => (op::QUANTIZE, 1, vec![]),
        };
        let mut graph = Graph::default();
        let inputs = [
            graph.input(tensor(layer.input.info())),
            graph.constant(tensor(layer.second.info()), layer.second.values()),
            graph.ints(layer.bias),
        ];
        let options = Vec::from_iter((0..).zip(options));
        let output = graph.op(operator, &inputs[..operands], tensor(layer.output.info()), &options);
        let compiled = run::once::<i8>(
            &graph.returning(&[output]).to_model(),
            &[run::bytes(layer.input.values())],
        );
        assert_eq!(layer.output.values(), compiled, "{name}");
    });
}

#[test]
fn conversions_are_within_their_rounding_of_the_real_values() {
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..100 {
        let shape = [rng.usize(1..40)];
        let [fine, coarse] = [(1e-4, 0), (0.03, rng.i32(0..256))]
            .map(|(least, zero)| Affine::new(least * (1.0 + rng.f32()), zero));
        let real = TensorInfo::new("", DType::Float32, &shape);
        let [wide, narrow] =
            [(DType::Int16, fine), (DType::Uint8, coarse)].map(|(dtype, affine)| {
                TensorInfo::new("", dtype, &shape).quantized(Quantization::PerTensor(affine))
            });
        let values = Vec::from_iter((0..shape[0]).map(|_| 6.0 * rng.f32() - 3.0));
        let (mut halves, mut bytes, mut back) =
            (vec![0i16; shape[0]], vec![0u8; shape[0]], values.clone());

        quantize(View::new(&real, &values).unwrap(), ViewMut::new(&wide, &mut halves).unwrap())
            .unwrap();
        let (from, to) =
            (View::new(&wide, &halves).unwrap(), ViewMut::new(&narrow, &mut bytes).unwrap());
        Requantize::new(&wide, &narrow).unwrap().run(from, to).unwrap();
        dequantize(View::new(&narrow, &bytes).unwrap(), ViewMut::new(&real, &mut back).unwrap())
            .unwrap();
        for ((value, half), back) in values.into_iter().zip(halves).zip(back) {
            assert!((value / fine.scale - f32::from(half)).abs() <= 0.51, "{half} for {value}");
            let kept = value.clamp(coarse.dequantize(0), coarse.dequantize(255));
            assert!((back - kept).abs() <= 0.51 * coarse.scale, "{back} for {value}");
        }
    }
}
