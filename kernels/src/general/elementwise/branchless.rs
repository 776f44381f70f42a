//! Quick forms of the functions that rescale their inputs or a wide result.

use dunnock_core::{Fault, Multiplier};

use super::{Binary, InputScale, Integer, Reversible};

/// A [`Multiplier`] that shifts right, and a zero point, for values from -2^30 up to 2^30.
#[derive(Clone, Copy, Debug)]
pub struct Shrink {
    /// Twice the fraction, wrapped to 32 bits.
    pub fraction: i32,
    /// Both roundings' terms and the zero point, before the shift.
    pub offset: i32,
    /// One more than the right shift.
    pub shift: u32,
}

impl Shrink {
    /// `None` unless the multiplier is positive, shifts right and leaves room for the offset.
    pub fn new(multiplier: Multiplier, zero_point: i32) -> Option<Self> {
        let (bits, right @ 1..=29) = (multiplier.bits(), multiplier.shift().wrapping_neg()) else {
            return None;
        };
        let offset = (i64::from(zero_point) << 1 | 1).wrapping_shl(right as u32).wrapping_add(1);
        let fits = bits >= 1 << 30
            && i32::try_from(offset.abs().wrapping_add(bits.into()).wrapping_add(4)).is_ok();
        fits.then_some(Self {
            fraction: bits << 1,
            offset: offset as i32,
            shift: (right as u32).wrapping_add(1),
        })
    }

    /// The result, for a `value` below 2^30.
    #[inline(always)]
    pub fn apply(&self, value: i32) -> i32 {
        // This keeps one bit more than the first rounding does, so that its term can go in the offset.
        let doubled = value << 1;
        let high = (i64::from(doubled).wrapping_mul(self.fraction.into()) >> 32) as i32;
        let away_from_zero = value >> 31 << 1;
        high.wrapping_add(doubled)
            .wrapping_add(self.offset)
            .wrapping_add(away_from_zero)
            .wrapping_shr(self.shift)
    }
}

/// An [`InputScale`] after a left shift of up to 15 bits, in products that fit a word.
#[derive(Clone, Copy, Debug)]
pub struct ShortScale {
    /// The input's zero point.
    pub zero_point: i32,
    /// The multiplier's fraction is `high * 2^16 + low`.
    pub high: i32,
    /// A signed halfword.
    pub low: i32,
    /// The second rounding's term, and what a negative value takes off that.
    pub rounding: [i32; 2],
    /// The bits that are dropped at the end.
    pub shift: u32,
}

impl ShortScale {
    /// For values of type `T`. `None` unless the multiplier is from 2^-15 to 1.
    pub fn new<T: Integer>(InputScale { zero_point, multiplier }: InputScale) -> Option<Self> {
        let (fraction @ 1.., right @ 0..=14) =
            (multiplier.bits(), multiplier.shift().wrapping_neg())
        else {
            return None;
        };
        let (low, dropped) = (i32::from(fraction as i16), 15 - headroom::<T>());
        let unit = i32::from(right > 0) << dropped;
        Some(Self {
            zero_point,
            high: (fraction >> 16).wrapping_add((low < 0).into()),
            low,
            rounding: [unit.wrapping_shl(right as u32) >> 1, unit.wrapping_neg()],
            shift: dropped.wrapping_add(right as u32),
        })
    }

    #[inline(always)]
    fn apply<T: Integer>(&self, value: T) -> i32 {
        let (value, [half, away]) = (centre(value, self.zero_point), self.rounding);
        let lower = value.wrapping_mul(self.low).wrapping_add(1 << (30 - headroom::<T>())) >> 16;
        let scaled = value.wrapping_mul(self.high).wrapping_add(lower);
        scaled.wrapping_add(half).wrapping_add(away & value >> 31).wrapping_shr(self.shift)
    }
}

/// The bits that an input gains: those of an int8 SQUARED_DIFFERENCE, or of an int16 ADD.
#[inline(always)]
const fn headroom<T>() -> u32 {
    if size_of::<T>() == 1 { 7 } else { 15 }
}

/// An int16 value has no zero point.
#[inline(always)]
fn centre<T: Integer>(value: T, zero_point: i32) -> i32 {
    if size_of::<T>() == 1 { value.centre(zero_point) } else { value.into() }
}

/// An int8 SQUARED_DIFFERENCE or an int16 ADD, as `F` says. Their common scale is twice that of the
/// coarser input, here the left, so that one is only shifted.
#[derive(Clone, Copy, Debug)]
pub struct CoarseLeft<F> {
    /// The left input's zero point.
    pub zero_point: i32,
    /// How the right input reaches the common scale.
    pub fine: ShortScale,
    /// A function whose inputs can change places.
    pub function: F,
    /// From its result to the output.
    pub output: Shrink,
}

impl<T: Integer, F: Binary<i32>> Binary<T> for CoarseLeft<F> {
    #[inline(always)]
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        let left = centre(left, self.zero_point) << (headroom::<T>() - 1);
        Ok(T::saturate(self.output.apply(self.function.apply(left, self.fine.apply(right))?)))
    }
}

impl<T: Integer, F: Binary<i32> + Copy> Reversible<T> for CoarseLeft<F> {
    type Reversed = CoarseRight<F>;

    #[inline]
    fn reversed(self) -> Self::Reversed {
        CoarseRight { reversed: self }
    }
}

/// The same with the coarser input on the right.
#[derive(Clone, Copy, Debug)]
pub struct CoarseRight<F> {
    /// The function of the right input and the left.
    pub reversed: CoarseLeft<F>,
}

impl<T: Integer, F: Binary<i32>> Binary<T> for CoarseRight<F> {
    #[inline(always)]
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        self.reversed.apply(right, left)
    }
}

impl<T: Integer, F: Binary<i32> + Copy> Reversible<T> for CoarseRight<F> {
    type Reversed = CoarseLeft<F>;

    #[inline]
    fn reversed(self) -> Self::Reversed {
        self.reversed
    }
}

/// An int16 MUL, for which the compiler has checked that the one product of 2^30 gives the same output
/// as the number before it.
#[derive(Clone, Copy, Debug)]
pub struct WideProduct {
    /// From the product to the output.
    pub output: Shrink,
}

impl Binary<i16> for WideProduct {
    #[inline(always)]
    fn apply(&self, left: i16, right: i16) -> Result<i16, Fault> {
        let product = i32::from(left).wrapping_mul(right.into());
        Ok(i16::saturate(self.output.apply(product.min((1 << 30) - 1))))
    }
}

impl Reversible<i16> for WideProduct {
    type Reversed = Self;

    #[inline]
    fn reversed(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRACTIONS: [i32; 5] = [1 << 30, 0x4000_8000, 0x5555_7FFF, 0x6DB6_DB6D, 0x7F00_0001];

    #[test]
    fn shrinking_equals_the_multiplier_to_the_ends_of_its_range() {
        for (fraction, shift) in
            FRACTIONS.into_iter().flat_map(|it| [(it, -1), (it, -6), (it, -14)])
        {
            let multiplier = Multiplier::from_bits(fraction, shift);
            let shrink = Shrink::new(multiplier, -128).unwrap();
            for value in (-70_000..70_000).chain([-1 << 30, (1 << 30) - 1]) {
                assert_eq!(
                    shrink.apply(value),
                    multiplier.apply(value) - 128,
                    "{value} by {multiplier:?}"
                );
            }
        }
        let refused = [(i32::MAX, -14), (1 << 30, 0), (1 << 30, -24)];
        assert!(
            refused.iter().all(|&(bits, shift)| Shrink::new(
                Multiplier::from_bits(bits, shift),
                99
            )
            .is_none())
        );
    }

    #[test]
    fn short_scales_equal_long_ones_for_every_value() {
        let fractions = FRACTIONS.into_iter().chain([i32::MAX]);
        for (fraction, shift) in fractions.flat_map(|it| [(it, 0), (it, -1), (it, -5), (it, -14)]) {
            let multiplier = Multiplier::from_bits(fraction, shift);
            let wide = ShortScale::new::<i16>(InputScale { zero_point: 0, multiplier }).unwrap();
            for value in i16::MIN..=i16::MAX {
                assert_eq!(wide.apply(value), multiplier.apply(i32::from(value) << 15));
            }
            for zero_point in [-128, 5, 127] {
                let narrow = ShortScale::new::<i8>(InputScale { zero_point, multiplier }).unwrap();
                for value in i8::MIN..=i8::MAX {
                    assert_eq!(
                        narrow.apply(value),
                        multiplier.apply(value.centre(zero_point) << 7)
                    );
                }
            }
        }
    }
}
