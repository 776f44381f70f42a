//! Turns the sums of int16 and int4 layers into outputs, where that is done outside a loop.

use bytemuck::Pod;

use super::routine::in_order;
use crate::general::recurrent::{GateRescale, RescaleOnce};
use crate::general::weighted::Channel;

/// The constants that turn one channel's sum into an output.
pub trait Rescaler: Pod + Sync {
    /// Whether it looks only at a sum's low word.
    const WRAPS: bool = true;

    /// The output before its zero point and its clamp.
    fn apply(&self, sum: i64) -> i32;
}

/// For a sum that wraps at 32 bits, and is rounded twice.
impl Rescaler for Channel {
    #[inline(always)]
    fn apply(&self, sum: i64) -> i32 {
        self.multiplier.apply(self.bias.wrapping_add(sum as i32))
    }
}

/// For a sum of 64 bits, which is rounded once: the high word of `sum * factor + offset`, shifted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WideLine {
    /// The bias and the rounding term, as the low word and the high one.
    pub offset: [u32; 2],
    /// The slope.
    pub factor: u32,
    /// The right shift of the high word.
    pub shift: u32,
}
dunnock_core::pod!(WideLine { offset, factor, shift });

const _: () = assert!(in_order!(WideLine: offset, factor, shift));

impl Rescaler for WideLine {
    const WRAPS: bool = false;

    #[inline(always)]
    fn apply(&self, sum: i64) -> i32 {
        let [low, high] = self.offset.map(u64::from);
        let scaled = (sum as u64).wrapping_mul(self.factor.into()).wrapping_add(high << 32 | low);
        ((scaled >> 32) as i32).wrapping_shr(self.shift)
    }
}

/// The same for a sum that fits 32 bits, in products that fit them too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Line {
    /// What is added to the sum.
    pub bias: i32,
    /// The slope, of 15 bits. The product's low 16 bits are dropped.
    pub factor: i32,
    /// The rounding term.
    pub offset: i32,
    /// The right shift after that.
    pub shift: u32,
}
dunnock_core::pod!(Line { bias, factor, offset, shift });

const _: () = assert!(in_order!(Line: bias, factor, offset, shift));

impl Rescaler for Line {
    #[inline(always)]
    fn apply(&self, sum: i64) -> i32 {
        let Self { bias, factor, offset, shift } = *self;
        RescaleOnce { factor, offset, shift }.apply((sum as i32).wrapping_add(bias))
    }
}
