//! The bytes of each float loop that depend on its shape. The functions follow the assembly's macros.

use std::any::Any;

use dunnock_kernels::tuned::float::loops::{Fold, Gemv, Windows, Zip};
use dunnock_kernels::tuned::float::{Clamp, Unit};

use super::when;

pub fn bytes(shape: &dyn Any) -> Option<usize> {
    None.or(shape.downcast_ref().map(gemv))
        .or(shape.downcast_ref().map(windows))
        .or(shape.downcast_ref().map(zip))
}

/// Clamps and stores `width` channels.
fn store(unit: Unit, width: usize, clamp: Clamp) -> usize {
    let bounds = usize::from(clamp.min > f32::MIN) + usize::from(clamp.max < f32::MAX);
    match unit {
        Unit::Fpu => width * (6 + when(clamp != Clamp::OPEN, 8 + 6 * bounds)),
        Unit::Helium => {
            width.div_ceil(4) * (4 + when(clamp != Clamp::OPEN, 12))
                + when(!width.is_multiple_of(4), 10)
        }
    }
}

fn gemv(&Gemv { unit, width, sparse, clamp }: &Gemv) -> usize {
    when(sparse, 24)
        + match unit {
            Unit::Fpu => {
                4 * (8 * width + 4 * width.div_ceil(8))
                    + 8 * width
                    + store(unit, width.min(4 + width % 4), clamp)
                    + 28
            }
            Unit::Helium => {
                72 * width.div_ceil(4)
                    + store(unit, width, clamp)
                    + when(!width.is_multiple_of(4), 10)
                    + 44
            }
        }
}

fn windows(&Windows { unit, fold, width, clamp }: &Windows) -> usize {
    let (vectors, spaced) = (width.div_ceil(4), when(fold == Fold::SpacedConv, 56));
    match unit {
        // Tiles of four, two and one pixels.
        Unit::Fpu => {
            let pixel = match fold {
                Fold::Conv | Fold::SpacedConv => 8 + 24 * width,
                Fold::Depthwise => 8 + 8 * width,
                Fold::Maximum => 8 + 14 * width,
                Fold::Mean => 8 + 4 * width,
            };
            7 * (pixel + 6 * width + 40)
                + store(unit, width, clamp)
                + when(fold.is_conv(), 72)
                + when(fold.is_weighted(), 60)
                + spaced
        }
        // Tiles of three and one.
        Unit::Helium => {
            let vector = match fold {
                Fold::Conv | Fold::SpacedConv => 42,
                Fold::Depthwise => 26,
                Fold::Maximum => 12,
                Fold::Mean => 28,
            };
            4 * (vector * vectors
                + store(unit, width, clamp)
                + 38
                + when(!width.is_multiple_of(4), 10))
                + when(fold.is_conv(), 48)
                + when(fold.is_weighted(), 32)
                + spaced
        }
    }
}

fn zip(&Zip { unit, clamp, .. }: &Zip) -> usize {
    match unit {
        Unit::Fpu => store(unit, 5, clamp) + 64,
        Unit::Helium => store(unit, 4, clamp) + 40,
    }
}
