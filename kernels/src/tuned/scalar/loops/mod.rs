//! The hot loops. Each file has a safe entry, which checks what the assembly relies on, and the
//! loop's Rust twin, which stands in for the assembly on other targets.
//!
//! The entries are not inlined: hoisting their checks out of a tile walk only fills its stack frame.

#![allow(unsafe_code)]

pub mod add;
pub mod dot;
pub mod elements;
pub mod fold;
pub mod line;
pub mod rescale;
pub mod strips;
pub mod taps;
pub mod tile;

#[cfg(all(thumb1, not(thumb2)))]
mod thumb1;
#[cfg(thumb2)]
mod thumb2;
#[cfg(all(thumb1, not(thumb2)))]
use thumb1 as assembly;
#[cfg(thumb2)]
use thumb2 as assembly;

use dunnock_core::Fault;

/// Where a job's first field would lie above `sp` once nine registers are saved. A job is passed by
/// value: its first four words arrive in r0 to r3, and the rest on the stack.
#[cfg(thumb1)]
const JOB: usize = 4 * (9 - 4);

/// Counts and strides stay below this, so that the checks can multiply and add them without
/// overflow, and without the long multiply that Thumb-1 lacks.
pub const LIMIT: usize = 1 << 15;

/// Checks the union of some values' bits against [`LIMIT`].
#[inline(always)]
fn require_small(bits: usize) -> Result<(), Fault> {
    if bits < LIMIT { Ok(()) } else { Err(Fault::Shape) }
}

#[inline(always)]
fn require(condition: bool) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(Fault::Buffer) }
}

/// Two values in one word, from which one multiply makes both products.
#[cfg(not(thumb1))]
fn lanes(low: i8, high: i8) -> i32 {
    i32::from(low).wrapping_add(i32::from(high) << 16)
}

/// The upper of a word's two signed lanes: rounding repays what a negative lower lane borrowed.
#[cfg(not(thumb1))]
fn upper_lane(word: i32) -> i32 {
    (word >> 16).wrapping_add(word >> 15 & 1)
}
