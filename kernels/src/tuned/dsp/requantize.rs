//! From an accumulator to an output, with TFLM's two roundings in two to seven instructions.

use crate::tuned::routine::in_order;

/// The instructions that requantize a layer's sums. The compiler takes the first that is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// For outputs that are clamped at their zero point or above, so that negative sums need no care.
    /// It also serves an int16 layer that rounds once, whatever its clamp.
    Rectified,
    /// For any clamp.
    Signed,
    /// For multipliers of a half and more as well. Weights are plain bytes in this form, which also
    /// allows -128.
    General,
}

impl Form {
    /// Whether this is [`Self::Rectified`].
    pub const fn is_rectified(self) -> bool {
        matches!(self, Self::Rectified)
    }

    /// Whether this is [`Self::General`].
    pub const fn is_general(self) -> bool {
        matches!(self, Self::General)
    }
}

/// The constants that requantize one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    /// The multiplier's fraction.
    pub multiplier: i32,
    /// The zero point and the rounding term, before the last shift.
    pub offset: i32,
    /// The right shift. [`Form::General`] has three bytes here: the left shift, then 31 if the rounding
    /// depends on the sign and 32 if not, then the right shift.
    pub shifts: i32,
}
dunnock_core::pod!(Scale { multiplier, offset, shifts });

const _: () = assert!(in_order!(Scale: multiplier, offset, shifts));

impl Scale {
    /// The twin of the `requantize` macro, before it saturates. A `high` sum is 256 times the accumulator.
    pub(super) fn apply(&self, form: Form, high: bool, sum: i32) -> i32 {
        let [first, sign_shift, last, _] = self.shifts.to_le_bytes().map(u32::from);
        let multiply = |sum: i32, rounding: i64| {
            let product = i64::from(sum) * i64::from(self.multiplier) + rounding;
            ((product >> 32) as i32).wrapping_add(self.offset)
        };
        match form {
            Form::Rectified => multiply(sum, 0).unbounded_shr(first),
            Form::Signed => {
                let doubled = if high { sum >> 7 } else { sum << 1 };
                multiply(doubled, 1 << 31).wrapping_add(sum >> 31).unbounded_shr(first)
            }
            Form::General => {
                let shifted = sum.unbounded_shl(first);
                let negative = (shifted as u32).unbounded_shr(sign_shift) as i32;
                multiply(shifted, 1 << 31).wrapping_sub(negative).unbounded_shr(last)
            }
        }
    }
}

/// The constants that requantize one channel of a layer whose channels share their shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Line {
    /// The slope, of whose product the high word is kept.
    pub multiplier: i32,
    /// What is added before the shift.
    pub offset: i32,
}
dunnock_core::pod!(Line { multiplier, offset });

const _: () = assert!(in_order!(Line: multiplier, offset));

impl Line {
    /// The twin of SMMLA and the `saturate` macro.
    pub fn apply(&self, shift: u8, sum: i32) -> i8 {
        let product = i64::from(sum) * i64::from(self.multiplier);
        saturate(((product >> 32) as i32).wrapping_add(self.offset).unbounded_shr(shift.into()))
    }
}

/// The twin of `ssat #8`.
pub(super) fn saturate(value: i32) -> i8 {
    i8::try_from(value).unwrap_or(if value < 0 { i8::MIN } else { i8::MAX })
}
