//! The loops for Armv6-M and Armv8-M Baseline. No access is unaligned.
//!
//! Only r0 to r7 can multiply, shift or add with carry, so the high registers hold plain sums,
//! limits and pointers that are seldom used. An unrolled loop is entered part of the way down, by a
//! jump that relies on each instruction taking two bytes.

/// Saves r4 to r11 and lr; r4 to r7 are then free.
macro_rules! save {
    () => {
        "push {{r4-r7, lr}}; mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; push {{r4-r7}}"
    };
}

/// Undoes `save` and returns.
macro_rules! restore {
    () => {
        "pop {{r4-r7}}; mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7; pop {{r4-r7, pc}}"
    };
}

mod add;
mod dot;
mod elements;
mod line;
mod rescale;
mod strips;
mod taps;
mod tile;

pub use add::add;
pub use dot::dot;
pub use elements::{clipped, inside};
pub use line::line;
pub use rescale::rescale;
pub use strips::strips;
pub use taps::taps;
pub use tile::tile;
