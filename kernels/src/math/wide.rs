//! The functions that `libm` computes in `f64`, which device code must not use. Each reduces its
//! argument exactly and sums a Taylor series in Q62, so it is nearly always correctly rounded.

use core::f32::consts::LOG2_E;

use dunnock_core::Double;

use crate::base::keep_rolled;

const FRACTION_BITS: i32 = 62;
const LN_2: i64 = 0x2C5C_85FD_F473_DE6B;
const HALF_PI: Double = Double::new(0x6487_ED51_10B4_611A, -FRACTION_BITS);
/// The first 96 bits of 2/π, and the next 128.
const TWO_OVER_PI: [u128; 2] =
    [0xA2F9_836E_4E44_1529_FC27_57D1, 0xF534_DDC0_DB62_9599_3C43_9041_FE51_63AB];

/// `1 / n!`, from the last term down.
const TERMS: [i64; 16] = {
    let (mut terms, mut n) = ([1 << FRACTION_BITS; 16], 1);
    while n < 16 {
        terms[15 - n] = terms[16 - n] / n as i64;
        n += 1;
    }
    terms
};

/// `e^x`. It holds `x` within ±256, where the result's product with any `f32` has left that range.
pub fn exp(x: Double) -> Double {
    const LIMIT: f32 = 256.0;
    let x = match x.to_f32() {
        near if near.is_nan() => return x,
        near if near.abs() > LIMIT => Double::from_f32(LIMIT.copysign(near)),
        _ => x,
    };
    let doublings = libm::roundf(x.to_f32() * LOG2_E) as i32;
    let rest = x.to_fixed(FRACTION_BITS).wrapping_sub(LN_2.wrapping_mul(doublings.into()));
    Double::new(series(TERMS.iter().copied(), rest), doublings.wrapping_sub(FRACTION_BITS))
}

/// The sine.
pub fn sin(x: f32) -> f32 {
    turned_sine(x.abs(), if x.is_sign_negative() { 2 } else { 0 })
}

/// The cosine.
pub fn cos(x: f32) -> f32 {
    turned_sine(x.abs(), 1)
}

/// The sine of an angle that is not negative, plus so many quarter turns.
fn turned_sine(angle: f32, quarters: u32) -> f32 {
    if !angle.is_finite() {
        return f32::NAN;
    }
    let (whole, rest) = if angle < 0.5 { (0, Double::from_f32(angle)) } else { reduce(angle) };
    let quarters = quarters.wrapping_add(whole);
    let fixed = rest.to_fixed(FRACTION_BITS);
    let is_cosine = quarters & 1 == 1;
    let terms = TERMS.as_chunks().0.iter().map(|&[odd, even]| if is_cosine { even } else { odd });
    let sum = Double::new(series(terms, product(fixed, fixed).wrapping_neg()), -FRACTION_BITS);
    let value = if is_cosine { sum } else { sum.times(rest) }.to_f32();
    if quarters & 2 == 0 { value } else { -value }
}

/// The nearest number of quarter turns, modulo four, and what is left of an angle of 0.5 or more.
/// As Payne and Hanek do, it skips the bits of 2/π that only add whole turns.
fn reduce(angle: f32) -> (u32, Double) {
    let (biased, mantissa) = (angle.to_bits() >> 23, angle.to_bits() & 0x7F_FFFF | 1 << 23);
    // The angle is `mantissa * 2^(biased - 150)`, and the product has 32 bits to spare below Q62.
    let dropped = (224 + 150 - 32 - FRACTION_BITS as u32).wrapping_sub(biased);
    let [high, low] = TWO_OVER_PI;
    let window = match dropped.checked_sub(128) {
        Some(beyond) => high.unbounded_shr(beyond),
        None => high.unbounded_shl(128 - dropped) | low.unbounded_shr(dropped),
    };
    let quarters = (window.wrapping_mul(mantissa.into()) >> 32) as u64;
    let nearest = quarters.wrapping_add(1 << (FRACTION_BITS - 1)) >> FRACTION_BITS;
    (nearest as u32, Double::new((quarters << 2) as i64, -64).times(HALF_PI))
}

fn series(terms: impl Iterator<Item = i64>, x: i64) -> i64 {
    terms.fold(0, |sum, term| {
        keep_rolled();
        product(sum, x).wrapping_add(term)
    })
}

fn product(a: i64, b: i64) -> i64 {
    (i128::from(a).wrapping_mul(b.into()) >> FRACTION_BITS) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_and_cosines_of_every_magnitude_are_correctly_rounded() {
        // These lie nearest to a multiple of a quarter turn, or on either side of a branch.
        let hard = [16_367_173.0 * 2f32.powi(72), core::f32::consts::PI, 0.5, 0.49999997, f32::MAX];
        let spread = (0..0x7F80_0000).step_by(40_009).map(f32::from_bits);
        for x in spread.chain(hard).flat_map(|x| [x, -x]) {
            assert_eq!(sin(x).to_bits(), (libm::sin(x.into()) as f32).to_bits(), "sin({x:e})");
            assert_eq!(cos(x).to_bits(), (libm::cos(x.into()) as f32).to_bits(), "cos({x:e})");
        }
        assert!(sin(f32::INFINITY).is_nan() && cos(f32::NAN).is_nan());
    }

    #[test]
    fn exponentials_are_within_a_last_bit() {
        for step in -20_000..20_000 {
            let x = Double::new(step, 0).over(Double::new(199, 0));
            let (found, expected) = (exp(x).to_f64(), libm::exp(x.to_f64()));
            assert!(found.to_bits().abs_diff(expected.to_bits()) <= 1, "{found} for {expected}");
        }
        let times = |x, factor| exp(Double::from_f32(x)).times(Double::from_f32(factor)).to_f32();
        assert_eq!([times(f32::INFINITY, 1e-45), times(-1e9, f32::MAX)], [f32::INFINITY, 0.0]);
        assert!(times(f32::NAN, 1.0).is_nan());
    }
}
