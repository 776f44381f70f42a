//! The operators that work element by element, or along the last axis.

use super::{MANY, Read, Reader, Source};
use crate::import::tflite::schema::{Field, builtin, options};
use crate::ir::ANY_TYPE;
use crate::ir::elementwise::{AddN, Arithmetic, Binary, Comparison, Conversion, Select, Unary};
use crate::ir::normalize::Normalize;

const DIVISOR: &str = "An integer divisor of zero is a fault";
const ROOT: &str = "A negative quantized input is a fault";

/// The reader of an operator that has no options.
macro_rules! plain {
    ($name:ident, $op:expr) => {
        Reader::new(builtin::$name, $op.types(), |source| source.as_is($op))
    };
}

pub const READERS: &[Reader] = &[
    // `pot_scale_int16` only offers a runtime a shortcut, so it is not read.
    Reader::new(builtin::ADD, Arithmetic::TYPES, |source| {
        fused(source, Arithmetic::Add, options::add::FUSED_ACTIVATION_FUNCTION)
    })
    .inputs(2, 2),
    Reader::new(builtin::SUB, Arithmetic::TYPES, |source| {
        fused(source, Arithmetic::Subtract, options::sub::FUSED_ACTIVATION_FUNCTION)
    })
    .inputs(2, 2),
    Reader::new(builtin::MUL, Arithmetic::TYPES, |source| {
        fused(source, Arithmetic::Multiply, options::mul::FUSED_ACTIVATION_FUNCTION)
    })
    .inputs(2, 2),
    Reader::new(builtin::DIV, Arithmetic::TYPES, |source| {
        fused(source, Arithmetic::Divide, options::div::FUSED_ACTIVATION_FUNCTION)
    })
    .inputs(2, 2)
    .note(DIVISOR),
    plain!(SQUARED_DIFFERENCE, Binary::SquaredDifference).inputs(2, 2),
    plain!(PRELU, Binary::Prelu).inputs(2, 2),
    plain!(FLOOR_DIV, Binary::FloorDivide).inputs(2, 2).note("A divisor of zero is a fault"),
    plain!(FLOOR_MOD, Binary::FloorModulo).inputs(2, 2).note(DIVISOR),
    plain!(POW, Binary::Power).inputs(2, 2).note("A negative integer exponent is a fault"),
    plain!(MAXIMUM, Binary::Maximum).inputs(2, 2),
    plain!(MINIMUM, Binary::Minimum).inputs(2, 2),
    plain!(LOGICAL_OR, Binary::Or).inputs(2, 2),
    plain!(LOGICAL_AND, Binary::And).inputs(2, 2),
    plain!(EQUAL, Binary::Compare(Comparison::Equal)).inputs(2, 2),
    plain!(NOT_EQUAL, Binary::Compare(Comparison::NotEqual)).inputs(2, 2),
    plain!(LESS, Binary::Compare(Comparison::Less)).inputs(2, 2),
    plain!(LESS_EQUAL, Binary::Compare(Comparison::LessEqual)).inputs(2, 2),
    plain!(GREATER, Binary::Compare(Comparison::Greater)).inputs(2, 2),
    plain!(GREATER_EQUAL, Binary::Compare(Comparison::GreaterEqual)).inputs(2, 2),
    Reader::new(builtin::ADD_N, AddN::TYPES, |source| source.as_is(AddN)).inputs(2, MANY),
    Reader::new(builtin::SELECT, ANY_TYPE, |source| {
        source.node(Select { by_row: true }, [1, 2, 0])
    })
    .inputs(3, 3)
    .subject(1),
    Reader::new(builtin::SELECT_V2, ANY_TYPE, |source| {
        source.node(Select { by_row: false }, [1, 2, 0])
    })
    .inputs(3, 3)
    .subject(1),
    plain!(CAST, Conversion::Cast)
        .note("Between any two. Integers wrap; floats saturate, and NaN gives 0"),
    plain!(QUANTIZE, Conversion::Quantize),
    plain!(DEQUANTIZE, Conversion::Dequantize)
        .note("Per tensor or per axis; int4 only for constants"),
    plain!(ABS, Unary::Abs),
    plain!(CEIL, Unary::Ceil),
    plain!(COS, Unary::Cos),
    plain!(ELU, Unary::Elu),
    plain!(EXP, Unary::Exp),
    plain!(FLOOR, Unary::Floor),
    plain!(HARD_SWISH, Unary::HardSwish),
    plain!(LOG, Unary::Log),
    plain!(LOGICAL_NOT, Unary::Not),
    plain!(LOGISTIC, Unary::Logistic),
    plain!(NEG, Unary::Negate),
    plain!(RELU, Unary::Clamp(0.0, f32::INFINITY)),
    plain!(RELU6, Unary::Clamp(0.0, 6.0)),
    plain!(RELU_0_TO_1, Unary::Clamp(0.0, 1.0)),
    plain!(RELU_N1_TO_1, Unary::Clamp(-1.0, 1.0)),
    plain!(ROUND, Unary::Round),
    plain!(RSQRT, Unary::Rsqrt).note(ROOT),
    plain!(SIN, Unary::Sin),
    plain!(SQRT, Unary::Sqrt).note(ROOT),
    plain!(SQUARE, Unary::Square),
    plain!(TANH, Unary::Tanh),
    Reader::new(builtin::GELU, Unary::Gelu.types(), gelu),
    Reader::new(builtin::LEAKY_RELU, Unary::LeakyRelu { alpha: 0.0 }.types(), leaky_relu),
    Reader::new(builtin::SOFTMAX, Normalize::Softmax { beta: 1.0 }.types(), softmax)
        .note("Also from int8 to int16"),
    plain!(LOG_SOFTMAX, Normalize::LogSoftmax),
    Reader::new(builtin::L2_NORMALIZATION, Normalize::L2.types(), l2_normalization),
];

fn fused(source: &Source<'_>, arithmetic: Arithmetic, activation: Field) -> Read {
    source.as_is(Binary::Arithmetic(arithmetic, source.activation(activation)?))
}

fn gelu(source: &Source<'_>) -> Read {
    source.as_is(if source.flag(options::gelu::APPROXIMATE)? {
        Unary::GeluByTanh
    } else {
        Unary::Gelu
    })
}

fn leaky_relu(source: &Source<'_>) -> Read {
    source.as_is(Unary::LeakyRelu { alpha: source.options()?.get(options::leaky_relu::ALPHA)? })
}

fn softmax(source: &Source<'_>) -> Read {
    source.as_is(Normalize::Softmax { beta: source.options()?.get(options::softmax::BETA)? })
}

fn l2_normalization(source: &Source<'_>) -> Read {
    source.expect_no_activation(options::l2_norm::FUSED_ACTIVATION_FUNCTION)?;
    source.as_is(Normalize::L2)
}
