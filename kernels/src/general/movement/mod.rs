//! Kernels that rearrange a tensor. They move *runs* of bytes, whatever the element type, and each
//! writes its output from first byte to last.

mod bilinear;
mod block;
mod gather;
mod join;
mod pick;
mod scatter;
mod strided;
mod transpose;

use bytemuck::Pod;
use dunnock_core::Fault;

pub use bilinear::{Bilinear, Blend, Neighbours};
pub use block::{BlockAxis, ReadBlock, WriteBlock};
pub use gather::{Gather, ReverseSequence};
pub use join::{Concatenate, Pad};
pub use pick::Pick;
pub use scatter::Scatter;
pub use strided::{Loop, MAX_LOOPS, Strided};
pub use transpose::Transpose;

/// An element of a tensor of indices.
pub trait Index: Pod + Sync + Into<i64> + TryInto<usize> {
    /// The index, which must lie in `0..limit`.
    #[inline]
    fn below(self, limit: usize) -> Result<usize, Fault> {
        self.try_into().ok().filter(|&index| index < limit).ok_or(Fault::Index)
    }
}

impl Index for i32 {}
impl Index for i64 {}
