//! Integer kernels for the vector extension of Armv8.1-M: the Cortex-M52, M55 and M85.
//!
//! The layers here walk tiles, and the [`loops`] do the arithmetic. No access is wider than its
//! operand's elements, so all of them also run where unaligned accesses fault.

mod add;
mod conv;
mod depthwise;
mod lookup;
pub mod loops;
mod lstm;
mod matmul;
mod pool;
mod requantize;
mod sums;
mod transpose;
mod types;
mod walk;
mod zip;

pub use add::Add;
pub use conv::{ColumnConv, Conv, Dense, Pointwise, StripConv};
pub use depthwise::{Depthwise, MultipliedDepthwise};
pub use lookup::Lookup;
pub use lstm::Lstm;
pub use matmul::ByteDots;
pub use pool::Pool;
pub use requantize::{Form, Limits, Scale, lane_channel};
pub use sums::ChannelSums;
pub use transpose::Transpose;
pub use types::Types;
pub use walk::Walk;
pub use zip::Zip;

/// The bytes in a vector register.
pub const VECTOR: usize = 16;

/// The vectors that `bytes` take, and the bytes in the one that may be short.
pub const fn in_vectors(bytes: usize) -> (usize, usize) {
    (bytes.div_ceil(VECTOR), bytes.wrapping_sub(1) % VECTOR + 1)
}
