//! The assembly loops. Each has one twin, and a body for every [`Isa`](super::Isa) that gains from one.
//! Their counts are in registers, so `run` checks the operands at each call.
#![allow(unsafe_code)]

pub mod conv_s8;
pub mod gemm_s8;
pub mod requantize_s8;
pub mod runs_u8;
pub mod taps_s8;

use dunnock_core::Fault;

/// Faults unless `values` hold `count` pieces that start `step` apart, and `count` is not zero.
#[inline(always)]
fn holds<T>(values: &[T], [count, step]: [usize; 2], piece: usize) -> Result<(), Fault> {
    let length =
        count.checked_sub(1).ok_or(Fault::Shape)?.saturating_mul(step).saturating_add(piece);
    if values.len() >= length { Ok(()) } else { Err(Fault::Buffer) }
}
