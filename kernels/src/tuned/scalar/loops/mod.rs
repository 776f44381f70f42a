//! The hot loops. They take their shapes at run time, as [`routine`](crate::tuned::routine)
//! describes.
//!
//! Most `run`s are not inlined: hoisting their checks out of a tile walk only fills its stack frame.

#![allow(unsafe_code)]

pub mod add_s8;
pub mod dot_s16;
pub mod dw3x3_s8;
pub mod dw_s16;
pub mod dw_s8;
pub mod gemm_s8;
pub mod gemv_s8;
pub mod im2col_s8;
pub mod pick_s8;
pub mod pool_s8;
pub mod requantize_s16;
pub mod requantize_s8;

use dunnock_core::Fault;

pub use dw_s8::Dw;
pub use dw3x3_s8::Dw3x3;
pub use gemm_s8::Gemm;
pub use gemv_s8::Gemv;
pub use im2col_s8::Im2col;
pub use pick_s8::Pick;
pub use pool_s8::Pool;
pub use requantize_s8::Requantize;

/// A reach holds its counts and strides below this, after which their products cannot overflow.
/// Checking each product would take the long multiply that Thumb-1 lacks.
pub const LIMIT: usize = 1 << 15;

#[inline(always)]
fn require(condition: bool) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(Fault::Buffer) }
}

/// `values[index]`, for the twins.
#[inline(always)]
fn at<T: Copy>(values: &[T], index: usize) -> Result<T, Fault> {
    values.get(index).copied().ok_or(Fault::Buffer)
}

/// The mutable form of [`at`].
#[inline(always)]
fn at_mut<T>(values: &mut [T], index: usize) -> Result<&mut T, Fault> {
    values.get_mut(index).ok_or(Fault::Buffer)
}

/// Two values in one word, from which one multiply makes both products.
fn lanes(low: i8, high: i8) -> i32 {
    i32::from(low).wrapping_add(i32::from(high) << 16)
}

/// The upper of a word's two signed lanes: rounding repays what a negative lower lane borrowed.
fn upper_lane(word: i32) -> i32 {
    (word >> 16).wrapping_add(word >> 15 & 1)
}
