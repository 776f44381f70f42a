//! Activations and the other functions of one tensor.

use dunnock_core::Affine;
use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64};

use crate::base::Problem;
use crate::ir::{Check, Rules, Shape, Site, Tensor};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Abs,
    Ceil,
    /// Every kind of ReLU without a slope, with its least and greatest output.
    Clamp(f32, f32),
    Cos,
    Elu,
    Erf,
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
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Abs => &[Int8, Int16, Int32, Int64, Float32],
            Self::Negate => &[Int32, Int64, Float32],
            Self::Not => &[Bool],
            Self::Ceil
            | Self::Cos
            | Self::Erf
            | Self::Floor
            | Self::Round
            | Self::Sin
            | Self::Square => &[Float32],
            Self::Elu | Self::HardSwish => &[Int8, Float32],
            Self::Clamp(..)
            | Self::Exp
            | Self::Gelu
            | Self::GeluByTanh
            | Self::LeakyRelu { .. }
            | Self::Log
            | Self::Logistic
            | Self::Rsqrt
            | Self::Sqrt
            | Self::Tanh => &[Int8, Int16, Float32],
        }
    }

    /// Whether the values are quantized. `Abs` alone also takes plain int16.
    pub fn is_scaled(self, input: &Tensor) -> bool {
        let is_plain = self == Self::Abs && input.dtype == Int16 && input.quantization.is_empty();
        input.needs_scale() && !is_plain
    }

    fn verify_scales(self, input: &Tensor, output: &Tensor) -> Vec<Check> {
        let fixed_range = match (self, output.dtype) {
            (Self::Logistic, Int8) => Some(Affine::new(1.0 / 256.0, -128)),
            (Self::Tanh, Int8) => Some(Affine::new(1.0 / 128.0, 0)),
            (Self::Logistic | Self::Tanh, _) => Some(Affine::new(1.0 / 32768.0, 0)),
            _ => None,
        };
        let usable = |tensor: &Tensor| match self {
            Self::Clamp(..) | Self::LeakyRelu { .. } => tensor.expect_arithmetic(),
            _ => tensor.expect_arithmetic().and(tensor.expect_symmetric()),
        };
        vec![
            usable(input),
            fixed_range.map_or(usable(output), |range| output.expect_affine(range, 1e-3)),
        ]
    }
}

impl Rules for Unary {
    fn types(&self) -> &'static [DType] {
        Self::types(*self)
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        match output.expect_type(&[input.dtype]) {
            Ok(()) if self.is_scaled(input) => self.verify_scales(input, output),
            Ok(()) if !input.needs_scale() => vec![input.expect_arithmetic()],
            check => vec![check],
        }
    }
}
