//! The assembly loops, which follow the convention of [`routine`](crate::tuned::routine).
//!
//! A shape's `wide_loads` picks LDRD and LDM over runs of LDR. The M4 is quicker with the runs,
//! which overlap the loads around them.
#![allow(unsafe_code)]

pub mod clamp_s8;
pub mod column_s8;
pub mod copy_s32;
pub mod dense_s8;
pub mod dot_s16;
pub mod dot_s4;
pub mod dw3x3_s8;
pub mod dw_s8;
pub mod fill_s16;
pub mod gemm_s8;
pub mod gemv_s8;
pub mod im2col_s8;
pub mod kronecker_s8;
pub mod lstm_finish_s8;
pub mod lstm_s8;
pub mod matmul_s8;
pub mod pair_s8;
pub mod pool_s8;
pub mod powers_s16;
pub mod radix4_s16;
pub mod transform_s8;
pub mod widen;
pub mod window_s16;
pub mod winograd_s8;
pub mod zip_s8;

pub use clamp_s8::Clamp;
pub use column_s8::Column;
pub use dense_s8::Dense;
pub use dw_s8::Dw;
pub use dw3x3_s8::Dw3x3;
pub use gemm_s8::Gemm;
pub use gemv_s8::Gemv;
pub use im2col_s8::Im2col;
pub use kronecker_s8::Kronecker;
pub use pair_s8::Pairs;
pub use pool_s8::Pool;
pub use transform_s8::Transform;
pub use winograd_s8::Winograd;
pub use zip_s8::Zip;

use dunnock_core::Fault;

/// The longest distance in a shape. `advance` adds up to 28 bits, which leaves room for a few.
const MAX_DISTANCE: usize = 1 << 26;

/// `length`, if it is from one to [`MAX_DISTANCE`].
const fn near(length: Option<usize>) -> Option<usize> {
    match length {
        Some(1..=MAX_DISTANCE) => length,
        _ => None,
    }
}

/// The length of `count` pieces that start `step` apart, where `count` is not zero. It saturates at a
/// length that no slice has, which is cheaper at run time than an `Option`.
#[inline(always)]
const fn extent(count: usize, step: usize, piece: usize) -> usize {
    count.wrapping_sub(1).saturating_mul(step).saturating_add(piece)
}

/// Faults unless there are at least `length` values.
#[inline(always)]
fn holds<T>(values: &[T], length: usize) -> Result<(), Fault> {
    if values.len() >= length { Ok(()) } else { Err(Fault::Buffer) }
}
