//! Kernels for cores with the DSP extension: Cortex-M4, M7 and M33.
//!
//! `docs/kernels/dsp.md` explains the techniques.

mod blocks;
mod column;
mod compact;
mod conv;
mod dense;
mod depthwise;
mod depthwise_3x3;
mod dots;
mod kronecker;
pub mod loops;
mod lstm;
mod matmul;
mod pointwise;
mod pool;
mod requantize;
pub mod stream;
mod values;
mod winograd;
mod zip;

pub use blocks::{Blocks, Nibbles};
pub use column::Column;
pub use conv::Conv;
pub use dense::{Dense, PiecewiseDense};
pub use depthwise::{Depthwise, TileRun};
pub use depthwise_3x3::Depthwise3x3;
pub use dots::{HalfwordDots, NibbleDots};
pub use kronecker::Kronecker;
pub use lstm::Lstm;
pub use matmul::MatMul;
pub use pointwise::Pointwise;
pub use pool::Pool;
pub use requantize::{Form, Line, Scale};
pub use values::Values;
pub use winograd::Winograd;
pub use zip::Zip;

use core::ops::Range;

use super::Routine;
use crate::base::Axis;

/// Of `count` positions that lie `step` apart from the start of the window of `output`: those that
/// are inside the input, and the input under the first of them.
#[inline(always)]
fn inside(axis: &Axis, output: usize, count: usize, step: usize) -> (Range<usize>, usize) {
    let start = output.wrapping_mul(axis.stride);
    let before = |limit: usize| match (limit.saturating_sub(start), step) {
        (distance @ 1.., 2..) => (distance.wrapping_sub(1) / step).wrapping_add(1).min(count),
        (distance, _) => distance.min(count),
    };
    let (first, end) = (before(axis.padding), before(axis.padding.wrapping_add(axis.input)));
    (first..end, start.wrapping_add(first.wrapping_mul(step)).wrapping_sub(axis.padding))
}

/// Applies a layer's clamp, if it has one.
#[inline(always)]
fn clamp(clamp: &Option<Routine<loops::Clamp>>, values: &mut [i8]) {
    if let Some(clamp) = clamp {
        clamp.run(values);
    }
}
