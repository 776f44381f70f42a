//! Arithmetic, comparisons and logic on two tensors that are broadcast to one shape.

use std::rc::Rc;

use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64, Uint8};
use dunnock_kernels::general::elementwise::{self as kernels, Compare};

use super::broadcast::common_shape;
use super::pairing::Pairing;
use super::{quantized_binary, with_type};
use crate::lower::Lowering;
use crate::ops::{Activation, Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::tflite::FileOperator;

const NUMBERS: &[DType] = &[Int32, Int64, Float32];
const SIGNED: &[DType] = &[Int8, Int16, Int32, Int64, Float32];
const ORDERED: &[DType] = &[Int8, Int16, Int32, Int64, Uint8, Float32];
const EQUATABLE: &[DType] = &[Bool, Int8, Int16, Int32, Int64, Uint8, Float32];

const DIVISOR: &str = "An integer divisor of zero is a fault";

pub const OPERATORS: &[Registration] = &[
    binary("ADD", SIGNED, |source| Kind::Add.fused(source, 11)),
    binary("SUB", SIGNED, |source| Kind::Subtract.fused(source, 28)),
    binary("MUL", SIGNED, |source| Kind::Multiply.fused(source, 21)),
    binary("DIV", SIGNED, |source| Kind::Divide.fused(source, 29)).note(DIVISOR),
    binary("SQUARED_DIFFERENCE", SIGNED, |_| Kind::SquaredDifference.plain()),
    binary("PRELU", &[Int8, Int16, Float32], |_| Kind::Prelu.plain()),
    binary("FLOOR_DIV", NUMBERS, |_| Kind::FloorDivide.plain())
        .note("A divisor of zero is a fault"),
    binary("FLOOR_MOD", NUMBERS, |_| Kind::FloorModulo.plain()).note(DIVISOR),
    binary("POW", NUMBERS, |_| Kind::Power.plain()).note("A negative integer exponent is a fault"),
    binary("MAXIMUM", ORDERED, |_| Kind::Maximum.plain()),
    binary("MINIMUM", ORDERED, |_| Kind::Minimum.plain()),
    binary("LOGICAL_OR", &[Bool], |_| Kind::Maximum.plain()),
    binary("LOGICAL_AND", &[Bool], |_| Kind::Minimum.plain()),
    binary("EQUAL", EQUATABLE, |_| comparison("=")),
    binary("NOT_EQUAL", EQUATABLE, |_| comparison("<>")),
    binary("LESS", ORDERED, |_| comparison("<")),
    binary("LESS_EQUAL", ORDERED, |_| comparison("<=")),
    binary("GREATER", ORDERED, |_| comparison(">")),
    binary("GREATER_EQUAL", ORDERED, |_| comparison(">=")),
];

const fn binary(
    name: &'static str,
    types: &'static [DType],
    import: fn(&FileOperator<'_>) -> Imported,
) -> Registration {
    Registration::new(name, types, import).inputs(2, 2)
}

/// The comparison that holds for the orders among `<`, `=` and `>` that are in `symbol`.
fn comparison(symbol: &str) -> Imported {
    let [less, equal, greater] = ['<', '=', '>'].map(|order| symbol.contains(order));
    Kind::Compare(Compare { less, equal, greater }).plain()
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Add,
    Subtract,
    Multiply,
    Divide,
    SquaredDifference,
    Prelu,
    FloorDivide,
    FloorModulo,
    Power,
    Maximum,
    Minimum,
    Compare(Compare),
}

impl Kind {
    fn plain(self) -> Imported {
        Ok(Rc::new(Binary { kind: self, activation: Activation::None }))
    }

    /// `pot_scale_int16` only offers a runtime a shortcut, so it is not read.
    fn fused(self, source: &FileOperator<'_>, options: u8) -> Imported {
        Ok(Rc::new(Binary {
            kind: self,
            activation: Activation::read(source.options(options)?, 0)?,
        }))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub kind: Kind,
    pub activation: Activation,
}

impl Operator for Binary {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![common_shape(site.inputs())?])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (left, right, output) = (site.input(0), site.input(1), site.output(0));
        let (right_type, output_type) = match self.kind {
            Kind::Prelu if left.dtype == Int16 && right.dtype == Int8 => (Int8, Int16),
            Kind::Compare(_) => (left.dtype, Bool),
            _ => (left.dtype, left.dtype),
        };
        let mut checks = vec![right.expect_type(&[right_type]), output.expect_type(&[output_type])];
        let tensors = [left, right, output];
        match self.kind {
            // As in TFLM, these pass raw values through whatever the scales say.
            Kind::Maximum | Kind::Minimum => {}
            Kind::Compare(_) => checks.push(quantized_binary::is_scaled(site).map(drop)),
            Kind::Add | Kind::Subtract => checks.extend(tensors.map(|it| it.expect_arithmetic())),
            _ => checks.extend(tensors.map(|it| it.expect_arithmetic().and(it.expect_symmetric()))),
        }
        checks
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (left, mut pairing) = (site.input(0), Pairing::of(site, lowering)?);
        match self.kind {
            Kind::Compare(compare) if quantized_binary::is_scaled(site)? => {
                quantized_binary::compare(compare, site, &mut pairing)
            }
            Kind::Compare(_) | Kind::Maximum | Kind::Minimum => with_type!(
                left,
                T in [Bool: u8, Uint8: u8, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Float32: f32],
                match self.kind {
                    Kind::Compare(compare) => pairing.zip::<T, u8>(compare, 8.0),
                    Kind::Maximum => pairing.zip::<T, T>(kernels::Maximum {}, 4.0),
                    _ => pairing.zip::<T, T>(kernels::Minimum {}, 4.0),
                }
            ),
            _ if left.needs_scale() => quantized_binary::lower(self, site, &mut pairing),
            Kind::Prelu => {
                with_type!(left, T in [Float32: f32], pairing.zip::<T, T>(kernels::Prelu {}, 6.0))
            }
            kind => with_type!(left, T in [Int32: i32, Int64: i64, Float32: f32], {
                let range = self.activation.float_range();
                match kind {
                    Kind::Add => pairing.zip_clamped::<T>(kernels::Add {}, range),
                    Kind::Subtract => pairing.zip_clamped::<T>(kernels::Subtract {}, range),
                    Kind::Multiply => pairing.zip_clamped::<T>(kernels::Multiply {}, range),
                    Kind::Divide => pairing.zip_clamped::<T>(kernels::Divide {}, range),
                    Kind::FloorDivide => pairing.zip::<T, T>(kernels::FloorDivide {}, 300.0),
                    Kind::FloorModulo => pairing.zip::<T, T>(kernels::FloorModulo {}, 100.0),
                    Kind::Power => pairing.zip::<T, T>(kernels::Power {}, 300.0),
                    _ => pairing.zip::<T, T>(kernels::SquaredDifference {}, 4.0),
                }
            }),
        }
    }
}
