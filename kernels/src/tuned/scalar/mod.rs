//! Kernels for cores without SIMD: Armv6-M, Armv8-M Baseline and Armv7-M.
//!
//! One 32-bit multiply makes two 8-bit products, in the two halves of a word. The kernels here walk
//! tiles and leave 32-bit sums in scratch, which one routine then requantizes. Thumb-1 and Thumb-2
//! share every walk and every packing; only the assembly in `loops` differs.

mod add;
mod conv;
mod corners;
mod dense;
mod depthwise;
mod dots;
mod drain;
mod gather;
pub mod loops;
mod lstm;
mod pool;
mod requantize;
mod wide_conv;
mod wide_depthwise;

pub use add::Add;
pub use conv::Conv;
pub use corners::Corner;
pub use dense::{Dense, PerTensorDense};
pub use depthwise::{Channels, Depthwise, Depthwise3x3};
pub use dots::{ByteDots, HalfwordDots, NibbleDots};
pub use drain::Drain;
pub use gather::{Elements, Gather, Pixels, Runs};
pub use lstm::Lstm;
pub use pool::{AveragePool, MaxPool, Pool};
pub use requantize::Scale;
pub use wide_conv::WideConv;
pub use wide_depthwise::WideDepthwise;

/// The most pixels in a tile.
pub const TILE: usize = 6;

/// Gives `checked` to layers that have `fits`.
macro_rules! checked_layers {
    ($($layer:ty),+) => {$(
        impl $layer {
            /// The layer, for a constant: the build fails unless it [`fits`](Self::fits).
            pub const fn checked(self) -> Self {
                assert!(self.fits(), concat!(stringify!($layer), " cannot take this shape"));
                self
            }
        }
    )+};
}
checked_layers!(Conv<Pixels>, Conv<Runs>, Conv<Elements>, Depthwise, Depthwise3x3, Pool);
