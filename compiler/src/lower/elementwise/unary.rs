//! Activations and the other functions of one tensor.

use dunnock_core::DType::{Bool, Float32};
use dunnock_kernels::cast::ToFlag;
use dunnock_kernels::general::elementwise::{self as kernels, Clamped, Identity};

use super::{Mapping, quantized_unary, with_type};
use crate::ir::elementwise::Unary;
use crate::ir::{Check, Site};
use crate::task::Lowering;

pub fn lower(op: Unary, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, mut mapping) = (site.input(0), Mapping::of(site, lowering));
    match (op, input.dtype) {
        _ if op.is_scaled(input) => quantized_unary::lower(op, input, site.output(0), &mut mapping),
        (_, Float32 | Bool) => {
            lower_plain(op, &mut mapping);
            Ok(())
        }
        (Unary::Negate, _) => with_type!(input, T in [Int32: i32, Int64: i64], {
            mapping.map::<T, T>(kernels::Negate {}, 8.0)
        }),
        _ => with_type!(input, T in [Int16: i16, Int32: i32, Int64: i64], {
            mapping.map::<T, T>(kernels::Abs {}, 8.0)
        }),
    }
}

/// In float32, or for `Not` on flags.
fn lower_plain(op: Unary, mapping: &mut Mapping<'_>) {
    const LIBRARY: f64 = 150.0;
    match op {
        Unary::Abs => mapping.map::<f32, f32>(kernels::Abs {}, 8.0),
        Unary::Ceil => mapping.map(kernels::Ceil {}, 30.0),
        Unary::Clamp(min, max) => {
            mapping.map::<f32, f32>(Clamped { function: Identity {}, min, max }, 15.0);
        }
        Unary::Cos => mapping.map(kernels::Cos {}, 8.0 * LIBRARY),
        Unary::Elu => mapping.map(kernels::Elu {}, LIBRARY),
        Unary::Erf => mapping.map(kernels::Erf {}, 2.0 * LIBRARY),
        Unary::Exp => mapping.map(kernels::Exp {}, LIBRARY),
        Unary::Floor => mapping.map(kernels::Floor {}, 30.0),
        Unary::Gelu => mapping.map(kernels::Gelu {}, 2.0 * LIBRARY),
        Unary::GeluByTanh => mapping.map(kernels::GeluByTanh {}, 2.0 * LIBRARY),
        Unary::HardSwish => mapping.map(kernels::HardSwish {}, 35.0),
        Unary::LeakyRelu { alpha } => mapping.map(kernels::LeakyRelu { alpha }, 12.0),
        Unary::Log => mapping.map(kernels::Log {}, LIBRARY),
        Unary::Logistic => mapping.map(kernels::Logistic {}, LIBRARY),
        Unary::Negate => mapping.map::<f32, f32>(kernels::Negate {}, 8.0),
        Unary::Not => mapping.map::<u8, u8>(ToFlag { zero: true }, 8.0),
        Unary::Round => mapping.map(kernels::Round {}, 30.0),
        Unary::Rsqrt => mapping.map(kernels::Rsqrt {}, LIBRARY),
        Unary::Sin => mapping.map(kernels::Sin {}, 8.0 * LIBRARY),
        Unary::Sqrt => mapping.map(kernels::Sqrt {}, LIBRARY),
        Unary::Square => mapping.map(kernels::Square {}, 8.0),
        Unary::Tanh => mapping.map(kernels::Tanh {}, LIBRARY),
    }
}
