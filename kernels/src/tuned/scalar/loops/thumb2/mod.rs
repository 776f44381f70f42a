//! The loops for Armv7-M.
//!
//! A load that follows another takes one cycle instead of two, so loads come in groups. An unrolled
//! loop is entered part of the way down, by a jump that relies on the width of each instruction.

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
