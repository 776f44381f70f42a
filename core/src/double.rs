//! Double precision in integer arithmetic.
//!
//! `-Ctarget-cpu=cortex-m7` and `cortex-m55` turn `f64` into instructions that many chips with those
//! cores lack. Where TFLM's results depend on doubles, device code therefore computes with these.

/// A number that rounds as an `f64` does. Its exponent has no bounds, which makes no difference to
/// a few operations on `f32`s.
#[derive(Clone, Copy, Debug)]
pub struct Double {
    /// Plus or minus one. A zero, an infinity or a NaN stands here itself, and follows `f32`'s rules.
    sign: f32,
    /// The magnitude is `mantissa * 2^exponent`, and the mantissa has exactly [`BITS`] bits.
    mantissa: u64,
    exponent: i32,
}

const BITS: u32 = f64::MANTISSA_DIGITS;
/// The bits that a sum or a quotient keeps below its mantissa until it is rounded.
const GUARD: u32 = 9;

impl Double {
    /// The nearest number to `integer * 2^exponent`.
    pub const fn new(integer: i64, exponent: i32) -> Self {
        Self::rounded(if integer < 0 { -1.0 } else { 1.0 }, integer.unsigned_abs(), exponent)
    }

    /// The same number.
    pub const fn from_f32(value: f32) -> Self {
        if !value.is_finite() {
            return Self::special(value);
        }
        let (biased, fraction) = (value.to_bits() >> 23 & 0xFF, value.to_bits() & 0x7F_FFFF);
        let (biased, hidden) = if biased == 0 { (1, 0) } else { (biased, 1 << 23) };
        Self::rounded(1f32.copysign(value), (hidden | fraction) as u64, biased as i32 - 150)
    }

    /// The nearest `f32`.
    pub const fn to_f32(self) -> f32 {
        if self.is_special() {
            return self.sign;
        }
        // The mantissa's leading one carries into the exponent's field, as does its rounding.
        let field = self.exponent.saturating_add(BITS as i32 + 125);
        let dropped = BITS - f32::MANTISSA_DIGITS;
        let bits = match field {
            ..0 => {
                shift_to_even(self.mantissa, dropped.saturating_add(field.unsigned_abs())) as u32
            }
            0..254 => ((field as u32) << 23) + shift_to_even(self.mantissa, dropped) as u32,
            _ => f32::INFINITY.to_bits(),
        };
        f32::from_bits(bits).copysign(self.sign)
    }

    /// The same number, which must lie within the range of a normal `f64`. Only its bits are moved.
    pub const fn to_f64(self) -> f64 {
        let magnitude = if !self.is_special() {
            let field = self.exponent.wrapping_add(BITS as i32 + 1021) as u64;
            (field << (BITS - 1)).wrapping_add(self.mantissa)
        } else if self.sign == 0.0 {
            0
        } else if self.sign.is_nan() {
            f64::NAN.to_bits()
        } else {
            f64::INFINITY.to_bits()
        };
        f64::from_bits((self.sign.is_sign_negative() as u64) << 63 | magnitude)
    }

    /// `self * 2^fraction_bits`, rounded towards zero and modulo 2^64. It must be finite.
    pub const fn to_fixed(self, fraction_bits: i32) -> i64 {
        let magnitude = match self.exponent.saturating_add(fraction_bits) {
            left @ 0.. => self.mantissa.unbounded_shl(left as u32),
            right => self.mantissa.unbounded_shr(right.unsigned_abs()),
        } as i64;
        if self.sign < 0.0 { magnitude.wrapping_neg() } else { magnitude }
    }

    /// `-self`
    pub const fn negated(self) -> Self {
        Self { sign: -self.sign, ..self }
    }

    /// `self * 2^exponent`
    pub const fn scaled(self, exponent: i32) -> Self {
        Self { exponent: self.exponent.saturating_add(exponent), ..self }
    }

    /// `self + other`
    pub const fn plus(self, other: Self) -> Self {
        match (self.is_special(), other.is_special()) {
            (false, false) => {}
            (true, false) if self.sign == 0.0 => return other,
            (false, true) if other.sign == 0.0 => return self,
            _ => return Self::special(self.sign + other.sign),
        }
        let is_larger = self.exponent > other.exponent
            || self.exponent == other.exponent && self.mantissa >= other.mantissa;
        let (large, small) = if is_larger { (self, other) } else { (other, self) };
        let aligned =
            shift_to_odd(small.mantissa << GUARD, large.exponent.abs_diff(small.exponent));
        let sum = if large.sign.to_bits() == small.sign.to_bits() {
            (large.mantissa << GUARD).wrapping_add(aligned)
        } else {
            (large.mantissa << GUARD).wrapping_sub(aligned)
        };
        let sign = if sum == 0 { 1.0 } else { large.sign };
        Self::rounded(sign, sum, large.exponent.saturating_sub(GUARD as i32))
    }

    /// `self * other`
    pub const fn times(self, other: Self) -> Self {
        let sign = self.sign * other.sign;
        if self.is_special() || other.is_special() {
            return Self::special(sign);
        }
        const DROPPED: u32 = 2 * BITS - u64::BITS;
        let product = (self.mantissa as u128).wrapping_mul(other.mantissa as u128);
        let is_inexact = product as u64 & ((1 << DROPPED) - 1) != 0;
        let exponent = self.exponent.saturating_add(other.exponent).saturating_add(DROPPED as i32);
        Self::rounded(sign, (product >> DROPPED) as u64 | is_inexact as u64, exponent)
    }

    /// `self / other`
    pub const fn over(self, other: Self) -> Self {
        if self.is_special() || other.is_special() {
            return Self::special(self.sign / other.sign);
        }
        // Two bits beyond the mantissa's, and one for a quotient below one.
        const PLACES: u32 = BITS + 3;
        let (mut quotient, mut remainder, mut place) = (0, self.mantissa, 0);
        while place < PLACES {
            quotient <<= 1;
            if remainder >= other.mantissa {
                (quotient, remainder) = (quotient | 1, remainder - other.mantissa);
            }
            (remainder, place) = (remainder << 1, place + 1);
        }
        let exponent =
            self.exponent.saturating_sub(other.exponent).saturating_sub(PLACES as i32 - 1);
        Self::rounded(self.sign * other.sign, quotient | (remainder != 0) as u64, exponent)
    }

    /// The next whole number down.
    pub const fn floor(self) -> Self {
        if self.is_special() || self.exponent >= 0 {
            return self;
        }
        let places = self.exponent.unsigned_abs();
        let whole = if self.sign < 0.0 {
            (self.mantissa - 1).unbounded_shr(places) + 1
        } else {
            self.mantissa.unbounded_shr(places)
        };
        Self::rounded(self.sign, whole, 0)
    }

    const fn special(value: f32) -> Self {
        Self { sign: value, mantissa: 0, exponent: 0 }
    }

    const fn is_special(self) -> bool {
        self.mantissa == 0
    }

    /// The nearest number to `sign * magnitude * 2^exponent`.
    const fn rounded(sign: f32, magnitude: u64, exponent: i32) -> Self {
        if magnitude == 0 {
            return Self::special(0f32.copysign(sign));
        }
        let zeros = magnitude.leading_zeros();
        let mantissa = shift_to_even(magnitude << zeros, u64::BITS - BITS);
        let carry = (mantissa >> BITS) as u32;
        let exponent = exponent.saturating_add((u64::BITS - BITS + carry) as i32 - zeros as i32);
        Self { sign, mantissa: mantissa >> carry, exponent }
    }
}

/// Shifts right, and sets the lowest bit if any is lost, so that a later rounding sees no false tie.
const fn shift_to_odd(value: u64, places: u32) -> u64 {
    let kept = value.unbounded_shr(places);
    kept | (kept.unbounded_shl(places) != value) as u64
}

/// Shifts right by two places or more, to the nearest and with ties to even.
const fn shift_to_even(value: u64, places: u32) -> u64 {
    let quarters = shift_to_odd(value, places.wrapping_sub(2));
    (quarters + 1 + (quarters >> 2 & 1)) >> 2
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every class of `f32`, then a spread of bit patterns, then numbers near one, which cancel.
    fn values() -> impl Iterator<Item = f32> + Clone {
        let edges =
            [0.0, 1.0, 0.5, 3.0, 1e-45, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
        let spread = (1..48u32).map(|index| index.wrapping_mul(0x9E37_79B9));
        let near_one = spread.clone().map(|bits| 0x3F00_0000 | bits >> 8 & !0 << (bits % 24));
        let all = edges.into_iter().chain(spread.chain(near_one).map(f32::from_bits));
        all.flat_map(|value| [value, -value])
    }

    #[track_caller]
    fn assert_same(found: Double, expected: f64) {
        if expected.is_nan() {
            return assert!(found.to_f64().is_nan() && found.to_f32().is_nan(), "{found:?}");
        }
        assert_eq!(found.to_f64().to_bits(), expected.to_bits(), "{found:?} for {expected:e}");
        assert_eq!(found.to_f32().to_bits(), (expected as f32).to_bits(), "{expected:e} narrowed");
    }

    #[test]
    fn every_operation_gives_the_bits_of_an_f64() {
        let both = |value: f32| (Double::from_f32(value), f64::from(value));
        for ((a, x), (b, y)) in values().flat_map(|a| values().map(move |b| (both(a), both(b)))) {
            // Quotients fill the whole mantissa, so that what follows has to round.
            let (full, z) = (a.over(b), x / y);
            assert_same(full, z);
            assert_same(full.floor(), libm::floor(z));
            assert!(z.abs() >= 1e15 || z.is_nan() || full.to_fixed(3) == (z * 8.0) as i64, "{z}");
            assert_same(a.plus(b), x + y);
            assert_same(a.times(b), x * y);
            assert_same(full.plus(b), z + y);
            assert_same(full.times(full), z * z);
            assert_same(full.times(b).plus(a.negated()), z * y - x);
            assert_same(b.over(full).plus(full.scaled(-3)), y / z + z / 8.0);
        }
    }

    #[test]
    fn wide_integers_round_to_even() {
        for integer in (0..9).map(|low| (1 << 54) + low).chain([0, -1, i64::MAX, i64::MIN]) {
            assert_same(Double::new(integer, -2), integer as f64 / 4.0);
        }
    }
}
