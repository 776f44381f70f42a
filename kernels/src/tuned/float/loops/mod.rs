//! The assembly loops, which follow the convention of [`routine`](crate::tuned::routine).
//!
//! Their shapes hold no lengths or distances, so most layers of a model share their code.
#![allow(unsafe_code)]

pub mod gemv_f32;
pub mod windows_f32;
pub mod zip_f32;

pub use gemv_f32::Gemv;
pub use windows_f32::{Fold, Windows};
pub use zip_f32::{Operation, Zip};

use dunnock_core::Fault;

/// The length of `count` pieces that start `step` apart, where `count` is not zero. It saturates at a
/// length that no slice has.
#[inline(always)]
const fn extent(count: usize, step: usize, piece: usize) -> usize {
    count.wrapping_sub(1).saturating_mul(step).saturating_add(piece)
}

/// Faults unless there are at least `length` values.
#[inline(always)]
fn holds(values: &[f32], length: usize) -> Result<(), Fault> {
    if values.len() >= length { Ok(()) } else { Err(Fault::Buffer) }
}

/// `values[index]`.
#[inline(always)]
fn at(values: &[f32], index: usize) -> Result<f32, Fault> {
    values.get(index).copied().ok_or(Fault::Buffer)
}
