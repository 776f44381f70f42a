/// A real factor as `fraction * 2^shift`, applied to integers with TFLM's two roundings.
///
/// ```
/// let quarter = dunnock_core::Multiplier::from_real(0.25);
/// assert_eq!(quarter.apply(100), 25);
/// assert_eq!(quarter.apply(1), 1); // 0.5 rounds up, twice
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Multiplier {
    bits: i32,
    shift: i32,
}
crate::pod!(Multiplier { bits, shift });

impl Multiplier {
    /// The factor `bits * 2^(shift - 31)`.
    pub const fn from_bits(bits: i32, shift: i32) -> Self {
        Self { bits, shift }
    }

    /// The nearest factor with a 31-bit fraction. One below 2^-32 becomes zero.
    pub const fn from_real(real: f64) -> Self {
        // Arithmetic on `real` would take instructions that many chips lack; see `Double`.
        let (high, low) = ((real.to_bits() >> 32) as u32, real.to_bits() as u32);
        let exponent = (high >> 20 & 0x7FF) as i32 - 1022;
        let magnitude = (1 << 31 | high << 11 | low >> 21).div_ceil(2);
        let (bits, shift) = match (high >> 31 == 1, magnitude) {
            (true, _) => (magnitude.wrapping_neg() as i32, exponent),
            (false, 0x8000_0000) => (1 << 30, exponent + 1),
            (false, _) => (magnitude as i32, exponent),
        };
        if shift < -31 { Self::from_bits(0, 0) } else { Self::from_bits(bits, shift) }
    }

    /// The fraction: zero, or of magnitude 0.5 up to 1.
    #[cfg(feature = "fixed")]
    pub const fn fraction(self) -> fixed::types::I1F31 {
        fixed::types::I1F31::from_bits(self.bits)
    }

    /// The fraction times 2^31.
    pub const fn bits(self) -> i32 {
        self.bits
    }

    /// The power of two; a positive one shifts left.
    pub const fn shift(self) -> i32 {
        self.shift
    }

    /// Scales a 32-bit sum. A left shift saturates where TFLM's wraps, so a result beyond 2^30 can
    /// fall short, but stays beyond it.
    #[inline]
    pub const fn apply(self, sum: i32) -> i32 {
        let (left, right) = match self.shift {
            0.. => (self.shift as u32, 0),
            _ => (0, self.shift.unsigned_abs()),
        };
        let shifted = sum.wrapping_shl(left);
        let shifted =
            if shifted.wrapping_shr(left) == sum { shifted } else { i32::MAX ^ (sum >> 31) };
        rounding_shift_right(doubling_high_multiply(shifted, self.bits), right)
    }

    /// Scales a 64-bit sum, which TFLM does with 16 bits of the fraction and one rounding.
    /// The shift must be below 15 and the sum within 48 bits. The result saturates.
    #[inline]
    pub const fn apply_wide(self, sum: i64) -> i32 {
        let short = self.bits.saturating_add(1 << 15) >> 16;
        let right = 15i32.wrapping_sub(self.shift) as u32;
        let half = 1i64.wrapping_shl(right.wrapping_sub(1));
        let scaled = sum.wrapping_mul(short as i64).wrapping_add(half).wrapping_shr(right);
        if scaled as i32 as i64 == scaled {
            scaled as i32
        } else {
            i32::MAX ^ (scaled >> 63) as i32
        }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Multiplier {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        let exponent = self.shift.wrapping_sub(31);
        defmt::write!(formatter, "{=i32} * 2^{=i32}", self.bits, exponent);
    }
}

/// `a * b / 2^31` with ties towards positive infinity, saturating.
#[inline]
pub const fn doubling_high_multiply(a: i32, b: i32) -> i32 {
    if a == i32::MIN && b == i32::MIN {
        return i32::MAX;
    }
    ((a as i64).wrapping_mul(b as i64).wrapping_add(1 << 30) >> 31) as i32
}

/// `value / 2^shift` with ties away from zero, for a shift of at most 31.
#[inline]
pub const fn rounding_shift_right(value: i32, shift: u32) -> i32 {
    let half = 1u32.wrapping_shl(shift) >> 1;
    let magnitude = value.unsigned_abs().wrapping_add(half).wrapping_shr(shift) as i32;
    if value < 0 { magnitude.wrapping_neg() } else { magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_rounds_twice_as_in_tflm() {
        let quarter = Multiplier::from_real(0.25);
        let scaled: [i32; 13] = core::array::from_fn(|index| quarter.apply(index as i32 - 6));
        assert_eq!(scaled, [-2, -1, -1, -1, -1, 0, 0, 1, 1, 1, 1, 2, 2]);
    }

    #[test]
    fn extreme_factors_stay_representable() {
        assert_eq!(Multiplier::from_real(1.0 - 1e-12), Multiplier::from_bits(1 << 30, 1));
        assert_eq!(Multiplier::from_real(1e-11), Multiplier::from_bits(0, 0));
        assert_eq!(Multiplier::from_real(0.0), Multiplier::from_bits(0, 0));
    }

    #[test]
    fn shifts_round_ties_away_from_zero_at_the_limits() {
        assert_eq!([-3, -1, 1, 3].map(|value| rounding_shift_right(value, 1)), [-2, -1, 1, 2]);
        assert_eq!(rounding_shift_right(i32::MIN, 0), i32::MIN);
        assert_eq!(rounding_shift_right(i32::MIN, 31), -1);
        assert_eq!(rounding_shift_right(i32::MAX, 31), 1);
    }

    #[test]
    fn a_result_that_is_too_large_keeps_its_sign_and_stays_large() {
        let steep = Multiplier::from_real(4096.0);
        assert_eq!([1 << 19, -1 << 20].map(|sum| steep.apply(sum)), [1 << 30, -1 << 30]);
        assert_eq!([1 << 20, -1 << 21].map(|sum| steep.apply_wide(sum)), [i32::MAX, i32::MIN]);
    }

    #[test]
    fn wide_sums_use_sixteen_bits_of_the_fraction() {
        assert_eq!(Multiplier::from_bits(i32::MAX, -20).apply_wide(1 << 35), 32767);
        assert_eq!(Multiplier::from_real(0.25).apply_wide(-6), -1);
    }

    #[test]
    fn reals_round_as_tflm_rounds_them() {
        let spread = (0..2000).map(|step| 1e-11 * libm::pow(1.0237, step.into()));
        let ties = [1.0 - 0.5 / 2_147_483_648.0, 0.5 + 0.5 / 2_147_483_648.0, 0.0, 1e-310];
        for real in spread.chain(ties).flat_map(|real| [real, -real]) {
            let (fraction, exponent) = libm::frexp(real);
            let expected = match libm::round(fraction * 2_147_483_648.0) as i64 {
                0x8000_0000 => (1 << 30, exponent + 1),
                bits => (bits as i32, exponent),
            };
            let found = Multiplier::from_real(real);
            let expected = if expected.1 < -31 { (0, 0) } else { expected };
            assert_eq!((found.bits(), found.shift()), expected, "{real:e}");
        }
    }
}
