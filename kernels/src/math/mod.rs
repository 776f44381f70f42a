//! Fixed-point functions that round exactly as TFLM's do.
//!
//! Each follows a published approximation step by step, so no product or shift here can be merged
//! with its neighbour without changing some result.

mod exponential;
pub mod fft;
mod fixed;
mod logarithm;
mod reciprocal;
mod root;
mod sigmoid;
pub mod wide;

pub use exponential::{exp_of_negative, logistic, tanh};
pub use fixed::{I1F31, I5F27, I6F26, I13F19};
pub use logarithm::log;
pub use reciprocal::{inverse_square_root, reciprocal};
pub use root::nearest_root;
#[cfg(dsp)]
pub(crate) use sigmoid::SAMPLES as SIGMOID_SAMPLES;
pub use sigmoid::{SIGMOID_INPUT_ONE, logistic_q15, tanh_q15};

/// `a * b / 2^31` with ties towards positive infinity. The factors must not both be `i32::MIN`.
#[cfg(any(thumb2, not(thumb1)))]
#[inline(always)]
pub fn multiply(a: i32, b: i32) -> i32 {
    (i64::from(a).wrapping_mul(b.into()).wrapping_add(1 << 30) >> 31) as i32
}

#[cfg(all(thumb1, not(thumb2)))]
pub use multiply_by_halves as multiply;

/// [`multiply`] for cores whose only product has 32 bits, in half the time of a library call.
pub fn multiply_by_halves(a: i32, b: i32) -> i32 {
    let (a_high, a_low, b_high, b_low) = (a >> 16, a & 0xFFFF, b >> 16, b & 0xFFFF);
    let carry = (a_low.wrapping_mul(b_low) as u32 >> 16) as i32;
    let first = a_high.wrapping_mul(b_low).wrapping_add(carry);
    let second = a_low.wrapping_mul(b_high).wrapping_add(first & 0x7FFF).wrapping_add(1 << 14);
    (a_high.wrapping_mul(b_high) << 1).wrapping_add(first >> 15).wrapping_add(second >> 15)
}

/// `value * 2^shift`, saturating.
#[inline(always)]
fn saturating_shift_left(value: i32, shift: u32) -> i32 {
    let shifted = value.wrapping_shl(shift);
    if shifted.wrapping_shr(shift) == value { shifted } else { i32::MAX ^ (value >> 31) }
}

/// The mean of two values that are not negative, with ties rounded up.
#[inline(always)]
fn midpoint(a: i32, b: i32) -> i32 {
    ((a as u32).wrapping_add(b as u32).wrapping_add(1) >> 1) as i32
}

#[cfg(test)]
mod tests {
    use dunnock_core::doubling_high_multiply;

    use super::*;

    #[test]
    fn products_by_halves_equal_long_products() {
        let edges = [0, 1, -1, 0x7FFF, 0x8000, 0xFFFF, -0x8000, 1 << 30, i32::MAX, -i32::MAX];
        let spread = (0..300).map(|index: i32| index.wrapping_mul(0x3C6E_F35F) >> (index % 20));
        let factors = || edges.into_iter().chain(spread.clone());
        for a in factors().chain([i32::MIN]) {
            for b in factors() {
                assert_eq!(multiply_by_halves(a, b), doubling_high_multiply(a, b), "{a} * {b}");
                assert_eq!(multiply_by_halves(b, a), doubling_high_multiply(a, b), "{b} * {a}");
            }
        }
    }

    #[test]
    fn word_functions_are_within_a_millionth() {
        for step in -1500..=1500 {
            let x = f64::from(step) / 100.0;
            let argument = I5F27::from_real(x);
            let pairs = [
                (exp_of_negative(I6F26::from_real(-2.0 * x.abs())), libm::exp(-2.0 * x.abs())),
                (logistic(argument), 1.0 / (1.0 + libm::exp(-x))),
                (tanh(argument), libm::tanh(x)),
            ];
            for (fixed, real) in pairs {
                assert!((fixed.to_real() - real).abs() < 1e-6, "{fixed:?} for {real} at {x}");
            }
            let at_least_one = 1.0 + 16.0 * x * x;
            let logarithm = log(I13F19::from_real(at_least_one)).to_real();
            assert!((logarithm - libm::log(at_least_one)).abs() < 2e-6, "log of {at_least_one}");
        }
    }

    #[test]
    fn reciprocals_are_good_to_24_bits() {
        for value in (1..31).flat_map(|bit| [1 << bit, (1 << bit) + 1, 3 << (bit - 1)]) {
            let (fraction, shift) = reciprocal(value as u32);
            let inverse = libm::scalbn(fraction.to_real(), -(shift as i32));
            assert!((inverse * f64::from(value) - 1.0).abs() < 6e-8, "1 / {value}");
            let root = inverse_square_root(value);
            let root = libm::scalbn(root.bits().into(), root.shift() - 31);
            assert!((root * libm::sqrt(value.into()) - 1.0).abs() < 3e-6, "root of {value}");
        }
    }

    #[test]
    fn halfword_sigmoids_are_within_two_steps() {
        for argument in (-200_000..200_000).step_by(37).chain([i32::MIN, i32::MAX]) {
            let x = f64::from(argument) / f64::from(SIGMOID_INPUT_ONE);
            let logistic = 32768.0 / (1.0 + libm::exp(-x));
            assert!((f64::from(logistic_q15(argument)) - logistic).abs() < 2.0, "logistic({x})");
            assert!((f64::from(tanh_q15(argument)) - 32768.0 * libm::tanh(x)).abs() < 2.0, "{x}");
        }
    }
}
