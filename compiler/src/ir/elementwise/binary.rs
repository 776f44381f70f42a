//! Arithmetic, comparisons and logic on two tensors that are broadcast to one shape.

use std::ops::RangeInclusive;

use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64, Uint8};

use super::common_shape;
use crate::base::Problem;
use crate::ir::{Activation, Check, Rules, Shape, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// The activation applies to the result.
    Arithmetic(Arithmetic, Activation),
    SquaredDifference,
    Prelu,
    FloorDivide,
    FloorModulo,
    Power,
    Maximum,
    Minimum,
    Or,
    And,
    Compare(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Arithmetic {
    pub const TYPES: &[DType] = &[Int8, Int16, Int32, Int64, Float32];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    /// Whether it holds where the left is less than the right, equal to it, and greater.
    pub fn truths(self) -> [bool; 3] {
        match self {
            Self::Equal => [false, true, false],
            Self::NotEqual => [true, false, true],
            Self::Less => [true, false, false],
            Self::LessEqual => [true, true, false],
            Self::Greater => [false, false, true],
            Self::GreaterEqual => [false, true, true],
        }
    }

    /// Whether a node compares quantized values.
    pub fn is_scaled(site: Site<'_>) -> Result<bool, Problem> {
        let (left, right) = (site.input(0), site.input(1));
        match (left.port_affine()?, right.port_affine()?) {
            (None, None) => Ok(false),
            _ if left.needs_scale() || left.dtype == Uint8 => {
                left.affine().and(right.affine()).map(|_| true)
            }
            _ => left.expect_arithmetic().and(right.expect_arithmetic()).map(|()| false),
        }
    }
}

impl Binary {
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Arithmetic(..) | Self::SquaredDifference => Arithmetic::TYPES,
            Self::Prelu => &[Int8, Int16, Float32],
            Self::FloorDivide | Self::FloorModulo | Self::Power => &[Int32, Int64, Float32],
            Self::Or | Self::And => &[Bool],
            Self::Compare(Comparison::Equal | Comparison::NotEqual) => {
                &[Bool, Int8, Int16, Int32, Int64, Uint8, Float32]
            }
            Self::Maximum | Self::Minimum | Self::Compare(_) => {
                &[Int8, Int16, Int32, Int64, Uint8, Float32]
            }
        }
    }
}

impl Rules for Binary {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn types(&self) -> &'static [DType] {
        Self::types(*self)
    }

    fn passed_inputs(&self) -> usize {
        if matches!(self, Self::Maximum | Self::Minimum) { 2 } else { 0 }
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![common_shape(site.inputs())?])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let tensors @ [left, right, output] = [site.input(0), site.input(1), site.output(0)];
        let (right_type, output_type) = match self {
            Self::Prelu if left.dtype == Int16 && right.dtype == Int8 => (Int8, Int16),
            Self::Compare(_) => (left.dtype, Bool),
            _ => (left.dtype, left.dtype),
        };
        let mut checks = vec![right.expect_type(&[right_type]), output.expect_type(&[output_type])];
        match self {
            Self::Maximum | Self::Minimum | Self::Or | Self::And => {}
            Self::Compare(_) => checks.push(Comparison::is_scaled(site).map(drop)),
            Self::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, _) => {
                checks.extend(tensors.map(|it| it.expect_arithmetic()));
            }
            _ => checks.extend(tensors.map(|it| it.expect_arithmetic().and(it.expect_symmetric()))),
        }
        checks
    }
}
