//! The natural logarithm.

use super::fixed::{I6F26, I13F19};
use dunnock_core::rounding_shift_right;

use super::reciprocal::{ROOT_HALF, two_over_one_plus};
use super::{midpoint, multiply, saturating_shift_left};

// With 31 fraction bits, where k is the fourth root of two.
const LN_2: i32 = 1_488_522_236;
/// 1 / k
const CENTRE: i32 = 1_805_811_301;
/// 11 k / 240
const NUMERATOR_CUBIC: i32 = 117_049_297;
/// 2 / k - k
const DENOMINATOR_CONSTANT: i32 = 1_057_819_769;
/// k / 4
const DENOMINATOR_LINEAR: i32 = 638_450_708;
/// k / 20
const DENOMINATOR_SQUARE: i32 = 127_690_142;

/// `ln(x)` for `x >= 1`, by a rational function around `CENTRE`.
pub fn log(x: I13F19) -> I6F26 {
    let (fraction, quarters) = split(x.to_bits());
    let distance = fraction.wrapping_sub(CENTRE) << 1;
    let square = multiply(distance, distance);
    let cubic = multiply(multiply(distance, square), NUMERATOR_CUBIC);
    let numerator = multiply(distance, fraction).wrapping_add(cubic);

    let factor = DENOMINATOR_CONSTANT
        .wrapping_add(distance)
        .wrapping_add(multiply(DENOMINATOR_SQUARE, square));
    let above_one = multiply(midpoint(fraction, CENTRE), factor)
        .wrapping_add(multiply(DENOMINATOR_LINEAR, distance));
    let inverse = saturating_shift_left(two_over_one_plus(above_one), 1);

    // The two parts meet with 25 fraction bits.
    let whole = multiply(quarters << 23, LN_2);
    let rest = multiply(rounding_shift_right(numerator, 6), inverse);
    I6F26::from_bits(saturating_shift_left(whole.wrapping_add(rest), 1))
}

/// `x` as `fraction / CENTRE * 2^(quarters / 4)`, with a fraction from the root of a half to one.
/// Of the two ways to normalise, by a whole or a half power of two, one saturates and loses.
fn split(x: i32) -> (i32, i32) {
    let spare_bits = |value: i32| value.leading_zeros().wrapping_sub(1);
    let (own, lowered) = (spare_bits(x), spare_bits(multiply(x, ROOT_HALF)));
    let by_half = saturating_shift_left(multiply(x.wrapping_shl(own), ROOT_HALF), 1);
    let by_whole = saturating_shift_left(x, lowered);
    let quarters = |base: i32, spare: u32| base.wrapping_sub((spare as i32) << 2);
    (by_half.min(by_whole), quarters(45, own).max(quarters(47, lowered)))
}
