//! The exponential, and the sigmoids built on it.

use super::fixed::{I1F31, I5F27, I6F26};

use super::reciprocal::two_over_one_plus;
use super::{multiply, saturating_shift_left};
use crate::base::keep_rolled;

/// `e^-x` for x = 1/4, 1/2, 1 and so on to 16, with 31 fraction bits.
const DECAYS: [i32; 7] =
    [1_672_461_947, 1_302_514_674, 790_015_084, 290_630_308, 39_332_535, 720_401, 242];
const EXP_MINUS_EIGHTH: i32 = 1_895_147_668;
const THIRD: i32 = 715_827_883;

/// `e^x` for `x <= 0`.
pub fn exp_of_negative(x: I6F26) -> I1F31 {
    I1F31::from_bits(exp::<26>(x.to_bits()))
}

/// `1 / (1 + e^-x)`
pub fn logistic(x: I5F27) -> I1F31 {
    let upper = saturating_shift_left(two_over_one_plus(exp::<27>(negative_magnitude(x))), 1);
    I1F31::from_bits(match x.to_bits() {
        0 => 1 << 30,
        1.. => upper,
        _ => i32::MAX.wrapping_sub(upper),
    })
}

/// The hyperbolic tangent.
pub fn tanh(x: I5F27) -> I1F31 {
    // Reading the bits with one fraction bit fewer doubles the argument.
    let ratio = two_over_one_plus(exp::<26>(negative_magnitude(x)));
    let magnitude = saturating_shift_left(ratio.wrapping_sub(1 << 29), 2);
    I1F31::from_bits(magnitude.wrapping_mul(x.to_bits().signum()))
}

fn negative_magnitude(x: I5F27) -> i32 {
    x.to_bits().wrapping_abs().wrapping_neg()
}

/// Splits `x` into whole quarters, whose bits pick factors from [`DECAYS`], and a rest.
#[inline]
fn exp<const FRACTION_BITS: u32>(x: i32) -> i32 {
    if x == 0 {
        return i32::MAX;
    }
    let quarter_bit = const { FRACTION_BITS - 2 };
    let rest = x | (-1i32).wrapping_shl(quarter_bit);
    let mut quarters = rest.wrapping_sub(x).wrapping_shr(quarter_bit);
    let mut result = exp_of_last_quarter(rest.wrapping_shl(const { 31 - FRACTION_BITS }));
    // With its length in view, the compiler would unroll the loop regardless.
    for &decay in core::hint::black_box(DECAYS.as_slice()) {
        keep_rolled();
        if quarters & 1 != 0 {
            result = multiply(result, decay);
        }
        quarters >>= 1;
    }
    result
}

/// `e^x` for `-1/4 <= x < 0`, by four terms of its series around -1/8.
#[inline]
fn exp_of_last_quarter(x: i32) -> i32 {
    let x = x.wrapping_add(1 << 28);
    let square = multiply(x, x);
    let (cube, fourth) = (multiply(square, x), multiply(square, square));
    // Neither shift is of a negative value, so both round ties away from zero.
    let tail = multiply((fourth.wrapping_add(2) >> 2).wrapping_add(cube), THIRD);
    let series = x.wrapping_add(tail.wrapping_add(square).wrapping_add(1) >> 1);
    EXP_MINUS_EIGHTH.wrapping_add(multiply(EXP_MINUS_EIGHTH, series))
}
