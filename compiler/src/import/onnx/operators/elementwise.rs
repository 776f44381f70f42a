//! The operators that compute each output from the inputs at the same position.

use dunnock_core::DType;

use super::{Operator, one, several};
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::dtype;
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::Activation;
use crate::ir::elementwise::Arithmetic::{self, Add, Divide, Multiply, Subtract};
use crate::ir::elementwise::{Binary, Comparison, Select, Unary};

const RELU: Unary = Unary::Clamp(0.0, f32::INFINITY);

pub const OPERATORS: &[Operator] = &[
    one("Abs", "", |it| unary(it, Unary::Abs)),
    one("Ceil", "", |it| unary(it, Unary::Ceil)),
    one("Cos", "", |it| unary(it, Unary::Cos)),
    one("Erf", "", |it| unary(it, Unary::Erf)),
    one("Exp", "", |it| unary(it, Unary::Exp)),
    one("Floor", "", |it| unary(it, Unary::Floor)),
    one("HardSwish", "", |it| unary(it, Unary::HardSwish)),
    one("Log", "", |it| unary(it, Unary::Log)),
    one("Neg", "", |it| unary(it, Unary::Negate)),
    one("Not", "", |it| unary(it, Unary::Not)),
    one("Relu", "", |it| unary(it, RELU)),
    one("Round", "", |it| unary(it, Unary::Round)),
    one("Sigmoid", "", |it| unary(it, Unary::Logistic)),
    one("Sin", "", |it| unary(it, Unary::Sin)),
    one("Sqrt", "", |it| unary(it, Unary::Sqrt)),
    one("Tanh", "", |it| unary(it, Unary::Tanh)),
    one("LeakyRelu", "alpha", |it| unary(it, Unary::LeakyRelu { alpha: it.float("alpha", 0.01)? })),
    one("Gelu", "approximate", |it| {
        unary(
            it,
            if it.choice("approximate", &["none", "tanh"])? == "none" {
                Unary::Gelu
            } else {
                Unary::GeluByTanh
            },
        )
    }),
    one("Elu", "alpha", |it| elu(it, it.float("alpha", 1.0)?, 1.0)),
    one("Selu", "alpha gamma", |it| {
        elu(it, it.float("alpha", 1.673_263_2)?, it.float("gamma", 1.050_701)?)
    }),
    one("HardSigmoid", "alpha beta", hard_sigmoid),
    one("Softplus", "", |it| it.input(0).and_then(|value| softplus(it.net, &value))),
    one("Softsign", "", softsign),
    one("Mish", "", mish),
    one("Swish", "alpha", swish),
    one("Reciprocal", "", reciprocal),
    one("Clip", "min max", clip),
    one("Add", "", |it| arithmetic(it, Add)),
    one("Sum", "", |it| arithmetic(it, Add)),
    one("Sub", "", |it| arithmetic(it, Subtract)),
    one("Mul", "", |it| arithmetic(it, Multiply)),
    one("Div", "", |it| arithmetic(it, Divide)),
    one("Mean", "", |it| {
        arithmetic(it, Add).and_then(|sum| it.net.with_scalar(&sum, Divide, it.inputs.len() as f32))
    }),
    one("Mod", "fmod", |it| it.expect_int("fmod", 0).and_then(|()| fold(it, Binary::FloorModulo))),
    one("Pow", "", power),
    one("Max", "", |it| fold(it, Binary::Maximum)),
    one("Min", "", |it| fold(it, Binary::Minimum)),
    one("PRelu", "", |it| fold(it, Binary::Prelu)),
    one("And", "", |it| fold(it, Binary::And)),
    one("Or", "", |it| fold(it, Binary::Or)),
    one("Xor", "", |it| fold(it, Binary::Compare(Comparison::NotEqual))),
    one("Equal", "", |it| fold(it, Binary::Compare(Comparison::Equal))),
    one("Greater", "", |it| fold(it, Binary::Compare(Comparison::Greater))),
    one("GreaterOrEqual", "", |it| fold(it, Binary::Compare(Comparison::GreaterEqual))),
    one("Less", "", |it| fold(it, Binary::Compare(Comparison::Less))),
    one("LessOrEqual", "", |it| fold(it, Binary::Compare(Comparison::LessEqual))),
    one("Where", "", select),
    // The other attributes concern types of eight bits and fewer, which are refused.
    one("Cast", "to saturate round_mode", |it| cast(it, dtype(it.int("to", 0)?)?)),
    one("CastLike", "saturate round_mode", |it| {
        it.input(1).and_then(|like| cast(it, it.net.dtype(&like)))
    }),
    one("Identity", "", |it| it.passing(0)),
    several("Dropout", "ratio seed", dropout),
];

fn unary(call: &mut Call<'_>, op: Unary) -> Outcome {
    call.input(0).and_then(|value| call.net.unary(op, &value))
}

fn cast(call: &mut Call<'_>, dtype: DType) -> Outcome {
    call.input(0).and_then(|value| call.net.cast(&value, dtype))
}

fn arithmetic(call: &mut Call<'_>, op: Arithmetic) -> Outcome {
    fold(call, Binary::Arithmetic(op, Activation::None))
}

/// Combines the inputs from left to right. Short integers are plain numbers here, so they are widened for that.
fn fold(call: &mut Call<'_>, op: Binary) -> Outcome {
    let (inputs, net) = (call.all_inputs()?, &mut *call.net);
    let own = net.dtype(&inputs[0]);
    let wide = if own.integer_range().is_some() && own.bits() <= 16 { DType::Int32 } else { own };
    let mut result = net.cast(&inputs[0], wide)?;
    for input in &inputs[1..] {
        net.tensor(input).expect_type(&[own])?;
        result = net.cast(input, wide).and_then(|input| net.binary(op, &result, &input))?;
    }
    if matches!(op, Binary::Compare(_)) { Ok(result) } else { net.cast(&result, own) }
}

fn elu(call: &mut Call<'_>, alpha: f32, gamma: f32) -> Outcome {
    let (value, net) = (call.input(0)?, &mut *call.net);
    let mut result = net.unary(Unary::Elu, &value)?;
    if alpha != 1.0 {
        result = net.unary(Unary::LeakyRelu { alpha }, &result)?;
    }
    net.with_scalar(&result, Multiply, gamma)
}

fn hard_sigmoid(call: &mut Call<'_>) -> Outcome {
    let (alpha, beta, value, net) =
        (call.float("alpha", 0.2)?, call.float("beta", 0.5)?, call.input(0)?, &mut *call.net);
    let scaled = net.with_scalar(&value, Multiply, alpha)?;
    net.with_scalar(&scaled, Add, beta).and_then(|line| net.unary(Unary::Clamp(0.0, 1.0), &line))
}

/// `max(x, 0) + ln(1 + e^-|x|)`, which cannot overflow.
fn softplus(net: &mut Net, value: &Value) -> Outcome {
    let tail = [Unary::Abs, Unary::Negate, Unary::Exp]
        .into_iter()
        .try_fold(value.clone(), |it, op| net.unary(op, &it))?;
    let tail = net.with_scalar(&tail, Add, 1.0).and_then(|it| net.unary(Unary::Log, &it))?;
    net.unary(RELU, value).and_then(|positive| net.compute(&positive, Add, &tail))
}

fn softsign(call: &mut Call<'_>) -> Outcome {
    let (value, size) = (call.input(0)?, unary(call, Unary::Abs)?);
    call.net.with_scalar(&size, Add, 1.0).and_then(|size| call.net.compute(&value, Divide, &size))
}

fn mish(call: &mut Call<'_>) -> Outcome {
    let (value, net) = (call.input(0)?, &mut *call.net);
    let gate = softplus(net, &value).and_then(|it| net.unary(Unary::Tanh, &it))?;
    net.compute(&value, Multiply, &gate)
}

fn swish(call: &mut Call<'_>) -> Outcome {
    let (alpha, value, net) = (call.float("alpha", 1.0)?, call.input(0)?, &mut *call.net);
    let gate =
        net.with_scalar(&value, Multiply, alpha).and_then(|it| net.unary(Unary::Logistic, &it))?;
    net.compute(&value, Multiply, &gate)
}

fn reciprocal(call: &mut Call<'_>) -> Outcome {
    let (one, value) = (call.net.scalar(1.0)?, call.input(0)?);
    call.net.compute(&one, Divide, &value)
}

fn clip(call: &mut Call<'_>) -> Outcome {
    let (value, limits) = (call.input(0)?, [call.optional(1)?, call.optional(2)?]);
    if call.net.dtype(&value) == DType::Float32
        && limits.iter().flatten().all(|it| call.net.is_constant(it))
    {
        let min = call.number(1)?.map_or_else(|| call.float("min", f32::NEG_INFINITY), Ok)?;
        let max = call.number(2)?.map_or_else(|| call.float("max", f32::INFINITY), Ok)?;
        // Where they cross, the upper one wins.
        return call.net.unary(Unary::Clamp(min.min(max), max), &value);
    }
    if call.has("min") || call.has("max") {
        return Err(unsupported("the type", call.net.dtype(&value).name()));
    }
    let mut limits = [Binary::Maximum, Binary::Minimum].into_iter().zip(limits);
    limits.try_fold(value, |value, (op, limit)| {
        limit.map_or(Ok(value.clone()), |limit| call.net.binary(op, &value, &limit))
    })
}

fn power(call: &mut Call<'_>) -> Outcome {
    let (base, exponent, net) = (call.input(0)?, call.input(1)?, &mut *call.net);
    let own = net.dtype(&base);
    let common = if net.dtype(&exponent) == DType::Float32 { DType::Float32 } else { own };
    let (base, exponent) = (net.cast(&base, common)?, net.cast(&exponent, common)?);
    let result =
        match net.floats(&exponent).ok().filter(|_| exponent.rank() <= base.rank()).as_deref() {
            Some([2.0]) => net.compute(&base, Multiply, &base),
            Some([0.5]) => net.unary(Unary::Sqrt, &base),
            _ => net.binary(Binary::Power, &base, &exponent),
        }?;
    net.cast(&result, own)
}

fn select(call: &mut Call<'_>) -> Outcome {
    let (flags, first, second) = (call.input(0)?, call.input(1)?, call.input(2)?);
    let (inputs, order) = call.net.aligned(&[&first, &second, &flags])?;
    call.net.apply(Select { by_row: false }, &inputs).map(|tensor| call.net.value(tensor, order))
}

fn dropout(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    let is_training = call.integers(2)?.is_some_and(|flags| flags.contains(&1));
    if is_training && call.number(1)? != Some(0.0) {
        return Err(unsupported("training_mode", true));
    }
    let (value, kept) = (call.passing(0)?, call.net.constant(&[], &[1u8])?);
    let mask = call.wants(1).then(|| {
        call.net.cast(&kept, DType::Bool).and_then(|it| call.net.expand(&it, &value.shape))
    });
    Ok([value].into_iter().chain(mask.transpose()?).collect())
}
