//! Activations and the other functions of one tensor.

use std::rc::Rc;

use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64};
use dunnock_kernels::cast::ToFlag;
use dunnock_kernels::general::elementwise::{self as kernels, Clamped, Identity};

use super::{Mapping, quantized_unary, with_type};
use crate::lower::Lowering;
use crate::ops::{Check, Imported, Operator, Problem, Registration, Shape, Site};

const FLOAT: &[DType] = &[Float32];
const BYTES: &[DType] = &[Int8, Float32];
const QUANTIZED: &[DType] = &[Int8, Int16, Float32];

const ROOT: &str = "A negative quantized input is a fault";

pub const OPERATORS: &[Registration] = &[
    Registration::new("ABS", &[Int8, Int16, Int32, Int64, Float32], |_| Unary::Abs.ready()),
    Registration::new("CEIL", FLOAT, |_| Unary::Ceil.ready()),
    Registration::new("COS", FLOAT, |_| Unary::Cos.ready()),
    Registration::new("ELU", BYTES, |_| Unary::Elu.ready()),
    Registration::new("EXP", QUANTIZED, |_| Unary::Exp.ready()),
    Registration::new("FLOOR", FLOAT, |_| Unary::Floor.ready()),
    Registration::new("GELU", QUANTIZED, |source| match source.options(116)?.flag(0)? {
        true => Unary::GeluByTanh.ready(),
        false => Unary::Gelu.ready(),
    }),
    Registration::new("HARD_SWISH", BYTES, |_| Unary::HardSwish.ready()),
    Registration::new("LEAKY_RELU", QUANTIZED, |source| {
        Unary::LeakyRelu { alpha: source.options(75)?.get(0)? }.ready()
    }),
    Registration::new("LOG", QUANTIZED, |_| Unary::Log.ready()),
    Registration::new("LOGICAL_NOT", &[Bool], |_| Unary::Not.ready()),
    Registration::new("LOGISTIC", QUANTIZED, |_| Unary::Logistic.ready()),
    Registration::new("NEG", &[Int32, Int64, Float32], |_| Unary::Negate.ready()),
    Registration::new("RELU", QUANTIZED, |_| Unary::Clamp(0.0, f32::INFINITY).ready()),
    Registration::new("RELU6", QUANTIZED, |_| Unary::Clamp(0.0, 6.0).ready()),
    Registration::new("RELU_0_TO_1", QUANTIZED, |_| Unary::Clamp(0.0, 1.0).ready()),
    Registration::new("RELU_N1_TO_1", QUANTIZED, |_| Unary::Clamp(-1.0, 1.0).ready()),
    Registration::new("ROUND", FLOAT, |_| Unary::Round.ready()),
    Registration::new("RSQRT", QUANTIZED, |_| Unary::Rsqrt.ready()).note(ROOT),
    Registration::new("SIN", FLOAT, |_| Unary::Sin.ready()),
    Registration::new("SQRT", QUANTIZED, |_| Unary::Sqrt.ready()).note(ROOT),
    Registration::new("SQUARE", FLOAT, |_| Unary::Square.ready()),
    Registration::new("TANH", QUANTIZED, |_| Unary::Tanh.ready()),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Abs,
    Ceil,
    /// Every kind of ReLU without a slope, with its least and greatest output.
    Clamp(f32, f32),
    Cos,
    Elu,
    Exp,
    Floor,
    Gelu,
    GeluByTanh,
    HardSwish,
    LeakyRelu {
        alpha: f32,
    },
    Log,
    Logistic,
    Negate,
    Not,
    Round,
    Rsqrt,
    Sin,
    Sqrt,
    Square,
    Tanh,
}

impl Unary {
    fn ready(self) -> Imported {
        Ok(Rc::new(self))
    }

    /// Whether the values are quantized. ABS alone also takes plain int16.
    fn is_scaled(self, site: Site<'_>) -> bool {
        let input = site.input(0);
        let is_plain = self == Self::Abs && input.dtype == Int16 && input.quantization.is_empty();
        input.needs_scale() && !is_plain
    }

    /// In float32, or for `Not` on flags.
    fn lower_plain(self, mapping: &mut Mapping<'_>) {
        const LIBRARY: f64 = 150.0;
        match self {
            Self::Abs => mapping.map::<f32, f32>(kernels::Abs {}, 8.0),
            Self::Ceil => mapping.map(kernels::Ceil {}, 30.0),
            Self::Clamp(min, max) => {
                mapping.map::<f32, f32>(Clamped { function: Identity {}, min, max }, 15.0);
            }
            Self::Cos => mapping.map(kernels::Cos {}, 8.0 * LIBRARY),
            Self::Elu => mapping.map(kernels::Elu {}, LIBRARY),
            Self::Exp => mapping.map(kernels::Exp {}, LIBRARY),
            Self::Floor => mapping.map(kernels::Floor {}, 30.0),
            Self::Gelu => mapping.map(kernels::Gelu {}, 2.0 * LIBRARY),
            Self::GeluByTanh => mapping.map(kernels::GeluByTanh {}, 2.0 * LIBRARY),
            Self::HardSwish => mapping.map(kernels::HardSwish {}, 35.0),
            Self::LeakyRelu { alpha } => mapping.map(kernels::LeakyRelu { alpha }, 12.0),
            Self::Log => mapping.map(kernels::Log {}, LIBRARY),
            Self::Logistic => mapping.map(kernels::Logistic {}, LIBRARY),
            Self::Negate => mapping.map::<f32, f32>(kernels::Negate {}, 8.0),
            Self::Not => mapping.map::<u8, u8>(ToFlag { zero: true }, 8.0),
            Self::Round => mapping.map(kernels::Round {}, 30.0),
            Self::Rsqrt => mapping.map(kernels::Rsqrt {}, LIBRARY),
            Self::Sin => mapping.map(kernels::Sin {}, 8.0 * LIBRARY),
            Self::Sqrt => mapping.map(kernels::Sqrt {}, LIBRARY),
            Self::Square => mapping.map(kernels::Square {}, 8.0),
            Self::Tanh => mapping.map(kernels::Tanh {}, LIBRARY),
        }
    }
}

impl Operator for Unary {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        match output.expect_type(&[input.dtype]) {
            Ok(()) if self.is_scaled(site) => quantized_unary::verify(*self, input, output),
            Ok(()) if !input.needs_scale() => vec![input.expect_arithmetic()],
            check => vec![check],
        }
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, mut mapping) = (site.input(0), Mapping::of(site, lowering));
        match (*self, input.dtype) {
            _ if self.is_scaled(site) => {
                quantized_unary::lower(*self, input, site.output(0), &mut mapping)
            }
            (_, Float32 | Bool) => {
                self.lower_plain(&mut mapping);
                Ok(())
            }
            (Self::Negate, _) => with_type!(input, T in [Int32: i32, Int64: i64], {
                mapping.map::<T, T>(kernels::Negate {}, 8.0)
            }),
            _ => with_type!(input, T in [Int16: i16, Int32: i32, Int64: i64], {
                mapping.map::<T, T>(kernels::Abs {}, 8.0)
            }),
        }
    }
}
