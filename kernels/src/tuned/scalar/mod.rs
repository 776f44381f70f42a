//! Kernels for cores without SIMD: Armv6-M, Armv8-M Baseline and Armv7-M.
//!
//! One 32-bit multiply makes two 8-bit products, in the two halves of a word. The kernels here walk
//! tiles and leave 32-bit sums in scratch, which one routine then rescales. Thumb-1 and Thumb-2
//! share every walk and every packing; only the assembly in `loops` differs.

mod add;
mod conv;
mod corners;
mod dense;
mod depthwise;
mod gather;
mod loops;
mod lstm_s8;
mod pool;

use crate::base::{from, from_mut};

pub use add::Add;
pub use conv::Conv;
pub use dense::{Dense, PerTensorDense};
pub use depthwise::{Channels, Depthwise, Depthwise3x3};
pub use gather::{Elements, Gather, Pixels, Runs};
pub use loops::LIMIT;
pub use loops::dot::STEP_BIAS;
pub use loops::rescale::{Scale, UNROLL as RESCALED_PIXELS};
pub use lstm_s8::Lstm;
pub use pool::{AveragePool, MaxPool, Pool};

/// The most pixels in a tile.
pub const TILE: usize = 6;
