//! Functions of two tensors.

use dunnock_core::DType;
use dunnock_kernels::general::elementwise::{self as kernels, Compare};
use dunnock_kernels::tuned::float::loops::Operation;

use super::pairing::Pairing;
use super::{quantized_binary, with_type};
use crate::ir::elementwise::{Arithmetic, Binary, Comparison};
use crate::ir::{Check, Site};
use crate::select::{Candidates, float_zip};
use crate::task::Lowering;

pub fn lower(
    op: Binary,
    site: Site<'_>,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let (left, mut pairing) = (site.input(0), Pairing::of(site, lowering)?);
    let compare = |comparison: Comparison| {
        let [less, equal, greater] = comparison.truths();
        Compare { less, equal, greater }
    };
    match op {
        Binary::Compare(comparison) if Comparison::is_scaled(site)? => {
            quantized_binary::compare(compare(comparison), site, &mut pairing)
        }
        Binary::Compare(_) | Binary::Maximum | Binary::Minimum | Binary::Or | Binary::And => {
            with_type!(
                left,
                T in [Bool: u8, Uint8: u8, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Float32: f32],
                match op {
                    Binary::Compare(comparison) => pairing.zip::<T, u8>(compare(comparison), 8.0),
                    Binary::Maximum | Binary::Or => pairing.zip::<T, T>(kernels::Maximum {}, 4.0),
                    _ => pairing.zip::<T, T>(kernels::Minimum {}, 4.0),
                }
            )
        }
        _ if left.needs_scale() => quantized_binary::lower(op, site, candidates, &mut pairing),
        _ if left.dtype == DType::Float32 && on_tuned_loop(op, &mut pairing) => Ok(()),
        Binary::Prelu => {
            with_type!(left, T in [Float32: f32], pairing.zip::<T, T>(kernels::Prelu {}, 6.0))
        }
        Binary::Arithmetic(arithmetic, activation) => {
            with_type!(left, T in [Int32: i32, Int64: i64, Float32: f32], {
                let range = activation.float_range();
                match arithmetic {
                    Arithmetic::Add => pairing.zip_clamped::<T>(kernels::Add {}, range),
                    Arithmetic::Subtract => pairing.zip_clamped::<T>(kernels::Subtract {}, range),
                    Arithmetic::Multiply => pairing.zip_clamped::<T>(kernels::Multiply {}, range),
                    Arithmetic::Divide => pairing.zip_clamped::<T>(kernels::Divide {}, range),
                }
            })
        }
        Binary::FloorDivide | Binary::FloorModulo | Binary::Power | Binary::SquaredDifference => {
            with_type!(left, T in [Int32: i32, Int64: i64, Float32: f32], match op {
                Binary::FloorDivide => pairing.zip::<T, T>(kernels::FloorDivide {}, 300.0),
                Binary::FloorModulo => pairing.zip::<T, T>(kernels::FloorModulo {}, 100.0),
                Binary::Power => pairing.zip::<T, T>(kernels::Power {}, 300.0),
                _ => pairing.zip::<T, T>(kernels::SquaredDifference {}, 4.0),
            })
        }
    }
}

/// Lowers a float32 operator if a tuned loop takes it, and says whether one did.
fn on_tuned_loop(op: Binary, pairing: &mut Pairing<'_>) -> bool {
    let (operation, range) = match op {
        Binary::Arithmetic(Arithmetic::Add, activation) => {
            (Operation::Add, activation.float_range())
        }
        Binary::Arithmetic(Arithmetic::Subtract, activation) => {
            (Operation::Subtract, activation.float_range())
        }
        Binary::Arithmetic(Arithmetic::Multiply, activation) => {
            (Operation::Multiply, activation.float_range())
        }
        Binary::SquaredDifference => {
            (Operation::SquaredDifference, (f32::NEG_INFINITY, f32::INFINITY))
        }
        _ => return false,
    };
    pairing.zip_rows(false, |sides, row, target| float_zip(operation, sides, row, range, target))
}
