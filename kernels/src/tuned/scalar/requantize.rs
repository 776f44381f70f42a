//! The constants that turn 32-bit sums into output bytes without a long multiply.

use dunnock_core::Multiplier;

use crate::base::OutputRange;
use crate::tuned::routine::in_order;

/// How one channel's sums become outputs.
///
/// Between its clamps, an output is a staircase of at most 256 steps, so a line with far fewer bits
/// than TFLM's product can pass through all of them. The compiler finds such a line and checks it
/// at both ends of each step. For `x = sum + bias` from 0 to `span`, the output is the top byte of
/// `x * slope + (x * fine >> 13) + intercept`; outside that range it is the clamp. Negative values
/// round their ties the other way, which lowers the line there by a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    bias: i32,
    /// `span << 13 | fine`, or the fraction of a channel without a line.
    span_and_fine: u32,
    /// `drop << 24 | slope`, or -1 for a channel without a line.
    drop_and_slope: i32,
    /// Or the shift of a channel without a line.
    intercept: i32,
}
dunnock_core::pod!(Scale { bias, span_and_fine, drop_and_slope, intercept });
const _: () = assert!(in_order!(Scale: bias, span_and_fine, drop_and_slope, intercept));

impl Scale {
    /// The bits of a line's slope below those of `slope`.
    pub const FINE_BITS: u32 = 13;
    /// The bits of a line's value below the output.
    pub const FRACTION_BITS: u32 = 24;

    /// A line with the slope `slope / 2^37`, for a `span` below 2^19. It is `2^drop` lower for
    /// negative values; `drop` is zero in a layer that has none.
    pub const fn line(bias: i32, span: u32, slope: u64, intercept: i32, drop: u32) -> Self {
        let fine = slope as u32 & ((1 << Self::FINE_BITS) - 1);
        Self {
            bias,
            span_and_fine: span << Self::FINE_BITS | fine,
            drop_and_slope: (drop << 24 | (slope >> Self::FINE_BITS) as u32) as i32,
            intercept,
        }
    }

    /// TFLM's own arithmetic, for the rare channel that has no line.
    pub const fn general(bias: i32, multiplier: Multiplier) -> Self {
        let span_and_fine = multiplier.bits() as u32;
        Self { bias, span_and_fine, drop_and_slope: -1, intercept: multiplier.shift() }
    }

    /// The output for `sum`.
    pub fn apply(&self, sum: i32, range: &OutputRange) -> i8 {
        if !self.has_line() {
            return self.apply_general(sum, range);
        }
        let x = sum.wrapping_add(self.bias);
        if x as u32 > self.span_and_fine >> Self::FINE_BITS {
            return (if x < 0 { range.min } else { range.max }) as i8;
        }
        let fine = (x as u32).wrapping_mul(self.span_and_fine & ((1 << Self::FINE_BITS) - 1));
        let mut value = x.wrapping_mul(self.drop_and_slope & 0xFF_FFFF);
        value = value.wrapping_add_unsigned(fine >> Self::FINE_BITS).wrapping_add(self.intercept);
        if is_signed(range) && value < middle_of_zero(range) {
            value = value.wrapping_sub(1i32.wrapping_shl(self.drop_and_slope as u32 >> 24));
        }
        (value >> Self::FRACTION_BITS) as i8
    }

    #[inline(always)]
    pub(super) fn has_line(&self) -> bool {
        self.drop_and_slope >= 0
    }

    #[inline(never)]
    pub(super) fn apply_general(&self, sum: i32, range: &OutputRange) -> i8 {
        let multiplier = Multiplier::from_bits(self.span_and_fine as i32, self.intercept);
        range.apply(multiplier.apply(sum.wrapping_add(self.bias))) as i8
    }
}

/// Whether there are outputs below the zero point, whose rounding differs.
#[inline(always)]
pub(super) fn is_signed(range: &OutputRange) -> bool {
    range.min < range.zero_point
}

/// A line's value halfway along the step of the zero point, where it may drop without harm.
#[inline(always)]
pub(super) fn middle_of_zero(range: &OutputRange) -> i32 {
    range.zero_point << Scale::FRACTION_BITS | 1 << (Scale::FRACTION_BITS - 1)
}
