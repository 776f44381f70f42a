//! Quantizers, and the operators that have theirs built in. Each is read as arithmetic on real numbers.

use dunnock_core::{Affine, DType};

use super::{Operator, normalize, one, weighted, windows};
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::dtype;
use crate::import::onnx::value::{Outcome, Value};
use crate::ir::elementwise::Arithmetic::{self, Add, Divide, Multiply, Subtract};
use crate::ir::elementwise::{Conversion, Unary};
use crate::ir::reduce::Combine;
use crate::ir::volume;

pub const OPERATORS: &[Operator] = &[
    // Only floats of eight bits can do without saturating.
    one("QuantizeLinear", "axis block_size output_dtype precision saturate", |it| {
        it.expect_int("block_size", 0).and(it.expect_int("precision", 0))?;
        it.input(0).and_then(|value| quantize(it, &value, 1, it.int("axis", 1)?))
    }),
    one("DequantizeLinear", "axis block_size output_dtype", |it| {
        it.expect_int("block_size", 0)
            .and(it.expect_int("output_dtype", 0).or(it.expect_int("output_dtype", 1)))?;
        dequantize(it, 0, it.int("axis", 1)?)
    }),
    one("QLinearConv", weighted::CONV, |it| with_weights(it, 0, [6, 8], weighted::conv)),
    one("QLinearMatMul", "", |it| with_weights(it, -1, [6, 8], weighted::matmul)),
];

/// Those that ONNX Runtime's quantizer adds.
pub const RUNTIME_OPERATORS: &[Operator] = &[
    one("QGemm", "alpha transA transB", |it| {
        with_weights(it, if it.flag("transB", false)? { 0 } else { 1 }, [7, 6], weighted::gemm)
    }),
    one("QLinearAdd", "", |it| arithmetic(it, Add)),
    one("QLinearMul", "", |it| arithmetic(it, Multiply)),
    one(
        "QLinearAveragePool",
        "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides",
        |it| of_one(it, windows::average),
    ),
    one("QLinearGlobalAveragePool", "channels_last", |it| {
        of_one(it, |it| normalize::global(it, Combine::Mean))
    }),
    one("QLinearLeakyRelu", "alpha", |it| {
        of_one(it, |it| {
            it.input(0).and_then(|x| {
                it.net.unary(Unary::LeakyRelu { alpha: it.float("alpha", 0.01)? }, &x)
            })
        })
    }),
    one("QLinearSigmoid", "", |it| {
        of_one(it, |it| it.input(0).and_then(|value| it.net.unary(Unary::Logistic, &value)))
    }),
    one("QLinearSoftmax", "axis opset", |it| {
        it.opset = it.int("opset", it.opset)?;
        of_one(it, normalize::softmax)
    }),
    one("QLinearConcat", "axis", concatenate),
];

/// A scale and a zero point.
struct Steps {
    scale: Value,
    zero_point: Option<Value>,
    /// Both, if each is one constant.
    affine: Option<Affine>,
}

/// Those at input `first` and the next, for a value of this `rank`.
fn steps(call: &mut Call<'_>, first: usize, axis: i64, rank: usize) -> Outcome<Steps> {
    let (scale, zero_point) = (call.input(first)?, call.optional(first + 1)?);
    let axis = if volume(&scale.shape) == 1 { 0 } else { Call::axes(&[axis], rank)?[0] };
    let whole = zero_point.as_ref().map_or(Ok(vec![0]), |it| call.net.integers(it));
    let affine = match (call.net.floats(&scale).as_deref(), whole.as_deref()) {
        (Ok(&[scale]), Ok(&[zero_point])) if scale.is_normal() && scale > 0.0 => {
            Some(Affine::new(scale, zero_point as i32))
        }
        _ => None,
    };
    let zero_point = zero_point.map(|it| call.net.along(&it, axis, rank)).transpose()?;
    Ok(Steps { scale: call.net.along(&scale, axis, rank)?, zero_point, affine })
}

/// With the scale at input `first`.
fn quantize(call: &mut Call<'_>, value: &Value, first: usize, axis: i64) -> Outcome {
    let Steps { scale, zero_point, affine } = steps(call, first, axis, value.rank())?;
    let own = match (&zero_point, call.int("output_dtype", 0)?) {
        (Some(zero_point), _) => call.net.dtype(zero_point),
        (None, 0) => DType::Uint8,
        (None, code) => dtype(code)?,
    };
    let (range, net) = (own.integer_range().filter(|_| own.bits() <= 16), &mut *call.net);
    let (min, max) = range.ok_or_else(|| unsupported("the quantized type", own.name()))?;
    if let Some(affine) = affine.filter(|_| own.bits() == 8 && !net.is_constant(value)) {
        let signed = Affine::new(affine.scale, affine.zero_point - (min + 128) as i32);
        let bytes = net.raw(Value { integers: Some((DType::Int8, signed)), ..value.clone() })?;
        return Ok(Value {
            integers: Some((own, affine)),
            ..net.map(Conversion::Dequantize, &bytes, DType::Float32)?
        });
    }
    let mut steps =
        net.compute(value, Divide, &scale).and_then(|it| net.unary(Unary::Round, &it))?;
    if let Some(zero_point) = zero_point {
        steps =
            net.cast(&zero_point, DType::Float32).and_then(|it| net.compute(&steps, Add, &it))?;
    }
    net.unary(Unary::Clamp(min as f32, max as f32), &steps).and_then(|it| net.cast(&it, own))
}

/// The real values of input `index`, whose scale and zero point follow it.
fn dequantize(call: &mut Call<'_>, index: usize, axis: i64) -> Outcome {
    let value = call.passing(index)?;
    let Steps { scale, zero_point, affine } = steps(call, index + 1, axis, value.rank())?;
    if value.integers.is_some_and(|(_, own)| Some(own) == affine) {
        return Ok(Value { integers: None, ..value });
    }
    let (value, net) = (call.input(index)?, &mut *call.net);
    let (graph, tensor) = (&mut net.builder.graph, value.tensor);
    // An input of the model gets its scale from the quantizer that reads it first.
    let is_fresh = graph.inputs.iter().any(|it| it.tensor == tensor)
        && graph.nodes.iter().all(|it| !it.inputs.contains(&tensor));
    if let Some(affine) = affine.filter(|&it| {
        graph[tensor].dtype.bits() == 8 && (is_fresh || graph[tensor].per_tensor() == Some(it))
    }) {
        graph[tensor].quantization = [affine].into();
        return net.map(Conversion::Dequantize, &value, DType::Float32);
    }
    let mut steps = net.cast(&value, DType::Float32)?;
    if let Some(zero_point) = zero_point {
        steps = net
            .cast(&zero_point, DType::Float32)
            .and_then(|it| net.compute(&steps, Subtract, &it))?;
    }
    let along = scale.shape.iter().position(|&length| length > 1).unwrap_or(0);
    let scales = net
        .floats(&scale)
        .ok()
        .filter(|_| net.is_constant(&value))
        .map(|scales| (scales.into(), along));
    Ok(Value { scales, ..net.compute(&steps, Multiply, &scale)? })
}

/// Reads the node as a float operator with these inputs, and quantizes the result by the scale at `output`.
fn around(
    call: &mut Call<'_>,
    inputs: Vec<Option<Value>>,
    output: usize,
    read: fn(&mut Call<'_>) -> Outcome,
) -> Outcome {
    let own = std::mem::replace(&mut call.inputs, inputs);
    let result = read(call)?;
    call.inputs = own;
    if call.passing(output).is_ok() { quantize(call, &result, output, 1) } else { Ok(result) }
}

fn of_one(call: &mut Call<'_>, read: fn(&mut Call<'_>) -> Outcome) -> Outcome {
    let input = call.expect_int("channels_last", 0).and_then(|()| dequantize(call, 0, 1))?;
    around(call, vec![Some(input)], 3, read)
}

/// The weights' scales run along `axis`. A bias is in the scale of the sums.
fn with_weights(
    call: &mut Call<'_>,
    axis: i64,
    [output, bias]: [usize; 2],
    read: fn(&mut Call<'_>) -> Outcome,
) -> Outcome {
    let (mut inputs, scales) = (
        vec![Some(dequantize(call, 0, -2)?), Some(dequantize(call, 3, axis)?)],
        [call.input(1)?, call.input(4)?],
    );
    if let Some(bias) = call.optional(bias)? {
        let scale = call.net.compute(&scales[0], Multiply, &scales[1])?;
        let scale = call.net.with_scalar(&scale, Multiply, call.float("alpha", 1.0)?)?;
        inputs.push(Some(
            call.net
                .cast(&bias, DType::Float32)
                .and_then(|it| call.net.compute(&it, Multiply, &scale))?,
        ));
    }
    around(call, inputs, output, read)
}

fn arithmetic(call: &mut Call<'_>, op: Arithmetic) -> Outcome {
    let (left, right) = (dequantize(call, 0, 1)?, dequantize(call, 3, 1)?);
    call.net.compute(&left, op, &right).and_then(|result| quantize(call, &result, 6, 1))
}

fn concatenate(call: &mut Call<'_>) -> Outcome {
    let parts: Vec<_> = (2..call.inputs.len().max(3))
        .step_by(3)
        .map(|index| dequantize(call, index, 1))
        .collect::<Outcome<_>>()?;
    call.net
        .concatenate(&parts, parts[0].axis(call.int("axis", 0)?)?)
        .and_then(|result| quantize(call, &result, 0, 1))
}
