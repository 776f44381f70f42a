//! The ways in which tuned LSTM cells rescale a sum, none of which has a branch.

use dunnock_core::Multiplier;

use super::Width;

/// From the sum of a gate to Q3.12, as the reference does it for one type of values.
pub trait GateRescale: Copy + Sync {
    /// An element of the input, the output and the hidden state.
    type Value: Width;

    /// The same factor, if that is exact for sums of up to `magnitude`.
    fn new(multiplier: Multiplier, magnitude: u64) -> Option<Self>;

    /// The rescaled sum.
    fn apply(&self, sum: i32) -> i32;
}

/// [`Multiplier::apply_wide`] for a sum that fits a word, in products that fit one too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RescaleOnce {
    /// The slope, of 15 bits. The product's low 16 bits are dropped.
    pub factor: i32,
    /// The rounding term.
    pub offset: i32,
    /// The right shift after that.
    pub shift: u32,
}

impl GateRescale for RescaleOnce {
    type Value = i16;

    fn new(multiplier: Multiplier, magnitude: u64) -> Option<Self> {
        let factor @ 0.. = multiplier.bits().saturating_add(1 << 15) >> 16 else { return None };
        let shift @ 1..32 = !multiplier.shift() else { return None };
        (magnitude < 1 << 31).then_some(Self {
            factor,
            offset: (1u32.wrapping_shl(shift as u32) >> 1) as i32,
            shift: shift as u32,
        })
    }

    #[inline(always)]
    fn apply(&self, sum: i32) -> i32 {
        let low = (sum & 0xFFFF).wrapping_mul(self.factor) >> 16;
        let scaled = (sum >> 16).wrapping_mul(self.factor).wrapping_add(low);
        scaled.wrapping_add(self.offset).wrapping_shr(self.shift)
    }
}

/// A [`Multiplier`] without branches, for sums that stay within 2^30 after its left shift.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rescale {
    /// One more than the left shift, so that the product's high word is the first rounding.
    pub left: u32,
    /// The multiplier's fraction.
    pub fraction: i32,
    /// Half of `2^right`, negated. It is zero where there is no second rounding.
    pub minus_half: i32,
    /// The right shift.
    pub right: u32,
}

impl GateRescale for Rescale {
    type Value = i8;

    fn new(multiplier: Multiplier, magnitude: u64) -> Option<Self> {
        let (fraction, shift) = (multiplier.bits(), multiplier.shift());
        let (left, right) = (shift.max(0) as u32, shift.min(0).unsigned_abs());
        let minus_half = ((1u32.wrapping_shl(right) >> 1) as i32).wrapping_neg();
        (shift < 30 && magnitude < (1u64 << 30).wrapping_shr(left)).then_some(Self {
            left: left.wrapping_add(1),
            fraction,
            minus_half,
            right,
        })
    }

    #[inline(always)]
    fn apply(&self, sum: i32) -> i32 {
        let high = rounded_high_word(sum.wrapping_shl(self.left), self.fraction);
        let away_from_zero = (high & self.minus_half) >> 31;
        let rounded = high.wrapping_sub(self.minus_half).wrapping_add(away_from_zero);
        rounded.wrapping_shr(self.right)
    }
}

/// One instruction on cores with the DSP extension.
#[cfg(any(thumb2, not(thumb1)))]
#[inline(always)]
fn rounded_high_word(even: i32, fraction: i32) -> i32 {
    (i64::from(even).wrapping_mul(fraction.into()).wrapping_add(1 << 31) >> 32) as i32
}

#[cfg(all(thumb1, not(thumb2)))]
#[inline(always)]
fn rounded_high_word(even: i32, fraction: i32) -> i32 {
    crate::math::multiply(even >> 1, fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rescaling_equals_the_multiplier_up_to_the_stated_magnitude() {
        for shift in -31..8 {
            let limit = (1 << 30 >> shift.max(0)) - 1;
            for fraction in [1 << 30, 0x5555_5555, i32::MAX] {
                let multiplier = Multiplier::from_bits(fraction, shift);
                assert!(Rescale::new(multiplier, limit as u64 + 1).is_none());
                let rescale = Rescale::new(multiplier, limit as u64).unwrap();
                for sum in (-600..600).chain([limit, -limit]) {
                    assert_eq!(
                        rescale.apply(sum),
                        multiplier.apply(sum),
                        "{sum} by {multiplier:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn rescaling_once_equals_the_wide_multiplier_below_a_quarter() {
        for shift in -31..8 {
            for fraction in [1 << 30, 0x5555_5555, i32::MAX] {
                let multiplier = Multiplier::from_bits(fraction, shift);
                assert!(RescaleOnce::new(multiplier, 1 << 31).is_none());
                let rescale = RescaleOnce::new(multiplier, (1 << 31) - 1);
                assert_eq!(rescale.is_some(), shift < -1);
                let Some(rescale) = rescale else { continue };
                for sum in (-70_000..70_000).step_by(64).chain([i32::MAX, -i32::MAX]) {
                    assert_eq!(rescale.apply(sum), multiplier.apply_wide(sum.into()), "{sum}");
                }
            }
        }
    }
}
