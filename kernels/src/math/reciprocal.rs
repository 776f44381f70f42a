//! Reciprocals by Newton's method.

use super::fixed::I1F31;
use dunnock_core::{Multiplier, rounding_shift_right};

use super::{midpoint, multiply, saturating_shift_left};

/// The square root of a half, with 31 fraction bits.
pub(super) const ROOT_HALF: i32 = 1_518_500_250;

/// `1 / value` as `fraction / 2^shift`, for a value that is not zero.
pub fn reciprocal(value: u32) -> (I1F31, u32) {
    let zeros = value.leading_zeros();
    let above_one = value.wrapping_shl(zeros) as i32 & i32::MAX;
    let fraction = saturating_shift_left(two_over_one_plus(above_one), 1);
    (I1F31::from_bits(fraction), 31u32.wrapping_sub(zeros))
}

/// `2 / (1 + x)` with 29 fraction bits, for `0 <= x < 1` with 31.
pub(super) fn two_over_one_plus(x: i32) -> i32 {
    // The line 48/17 - 32/17 d is the best first guess at 1/d from a half to one.
    const INTERCEPT: i32 = 1_515_870_810;
    const SLOPE: i32 = -1_010_580_540;
    let divisor = midpoint(x, i32::MAX);
    (0..3).fold(INTERCEPT.wrapping_add(multiply(divisor, SLOPE)), |guess, _| {
        let error = (1i32 << 29).wrapping_sub(multiply(divisor, guess));
        guess.wrapping_add(multiply(guess, error) << 2)
    })
}

/// `1 / sqrt(value)`. Values below one count as one.
pub fn inverse_square_root(value: i32) -> Multiplier {
    const ONE: i32 = 1 << 28;
    if value <= 1 {
        return Multiplier::from_bits(i32::MAX, 0);
    }
    // Powers of four bring the value into 2^27..2^29.
    let fours = (value.leading_zeros() as i32).wrapping_sub(3) >> 1;
    let scaled = if fours < 0 { value >> 2 } else { value.wrapping_shl((fours as u32) << 1) };
    let half = rounding_shift_right(scaled >> 1, 1);
    let root = (0..5).fold(ONE, |guess, _| {
        let cube = saturating_shift_left(multiply(multiply(guess, guess), guess), 6);
        let next = multiply(ONE + ONE / 2, guess).wrapping_sub(multiply(half, cube));
        saturating_shift_left(next, 3)
    });
    let (fraction, shift) = (multiply(root, ROOT_HALF), fours.wrapping_sub(11));
    Multiplier::from_bits(fraction.wrapping_shl(shift.max(0) as u32), shift.min(0))
}
