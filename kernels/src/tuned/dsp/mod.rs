//! Kernels for cores with the DSP extension: Cortex-M4, M7 and M33.
//!
//! `docs/kernels/dsp.md` explains the techniques. Several routines load or store words at any
//! alignment, which these cores allow in normal memory.
#![allow(unsafe_code)]

mod clamp;
mod conv;
mod dense;
mod depthwise;
mod depthwise_3x3;
#[cfg(dsp)]
pub(super) mod lstm_finish_s8;
mod lstm_s8;
mod pairs;
mod pointwise;
mod pool;
mod rescale;
mod routine;
mod single;
mod stream;
mod tile;
mod walk;
mod widen;

pub use clamp::Clamp;
pub use conv::Conv;
pub use dense::Dense;
pub use depthwise::{Depthwise, TileRun};
pub use depthwise_3x3::Depthwise3x3;
pub use lstm_s8::Lstm;
pub use pairs::Pairs;
pub use pointwise::Pointwise;
pub use pool::{Pool, Reduce};
pub use rescale::{Form, Scale};
pub use routine::{Routine, Shape};
pub use single::Single;
pub use stream::GROUP;
pub use tile::Tile;
pub use walk::{Record3x3, Walk};
pub use widen::{Widen, source as widened_source};

use core::ops::Range;

use crate::base::Axis;

/// The length of `count` pieces that start `step` apart and are each `piece` long. It saturates, so
/// that a bounds check on it cannot be fooled.
#[inline(always)]
const fn span(count: usize, step: usize, piece: usize) -> usize {
    match count.checked_sub(1) {
        Some(gaps) => gaps.saturating_mul(step).saturating_add(piece),
        None => 0,
    }
}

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

/// `values[start..]`, or nothing where that is out of range. Routines check what they are given.
#[inline(always)]
fn from<T>(values: &[T], start: usize) -> &[T] {
    values.get(start..).unwrap_or_default()
}

/// The mutable form of [`from`].
#[inline(always)]
fn from_mut<T>(values: &mut [T], start: usize) -> &mut [T] {
    values.get_mut(start..).unwrap_or_default()
}
