//! Functions of two quantized values, for any scales.

use dunnock_core::{Affine, Fault, Multiplier, rounding_shift_right};

use super::{Binary, Compare, Integer};
use crate::base::OutputRange;
use crate::math::{multiply, reciprocal};

/// How one input reaches the scale that it shares with the other.
#[derive(Clone, Copy, Debug)]
pub struct InputScale {
    /// The input's zero point.
    pub zero_point: i32,
    /// The factor, after the shift.
    pub multiplier: Multiplier,
}

/// A function of two `i32` values, applied after both inputs are brought to one scale.
#[derive(Clone, Copy, Debug)]
pub struct CommonScale<F> {
    /// The fraction bits that each input gains first.
    pub shift: u32,
    /// The left and the right input.
    pub inputs: [InputScale; 2],
    /// The function.
    pub function: F,
}

impl<T: Integer, O, F: Binary<i32, O>> Binary<T, O> for CommonScale<F> {
    #[inline]
    fn apply(&self, left: T, right: T) -> Result<O, Fault> {
        let scale = |input: &InputScale, value: T| {
            input.multiplier.apply(value.centre(input.zero_point).wrapping_shl(self.shift))
        };
        let [left_input, right_input] = &self.inputs;
        self.function.apply(scale(left_input, left), scale(right_input, right))
    }
}

/// A comparison of the exact real values.
#[derive(Clone, Copy, Debug)]
pub struct ScaledCompare {
    /// The zero points of the inputs.
    pub zero_points: [i32; 2],
    /// Whole numbers in the ratio of the scales.
    pub factors: [i64; 2],
    /// The comparison.
    pub compare: Compare,
}

impl ScaledCompare {
    /// For inputs of at most 16 bits with these quantizations, whose scales are positive.
    pub fn new([left, right]: [Affine; 2], compare: Compare) -> Self {
        /// Past this many doublings, one step of an input outweighs the other's whole range.
        const DECISIVE: i32 = 18;
        let ((left_fraction, left_power), (right_fraction, right_power)) =
            (libm::frexpf(left.scale), libm::frexpf(right.scale));
        let factor = |fraction: f32, excess: i32| {
            i64::from((fraction * 16_777_216.0) as i32) << excess.clamp(0, DECISIVE)
        };
        let excess = left_power.wrapping_sub(right_power);
        let factors =
            [factor(left_fraction, excess), factor(right_fraction, excess.wrapping_neg())];
        Self { zero_points: [left.zero_point, right.zero_point], factors, compare }
    }
}

impl<T: Integer> Binary<T, u8> for ScaledCompare {
    #[inline]
    fn apply(&self, left: T, right: T) -> Result<u8, Fault> {
        let ([left_zero, right_zero], [left_factor, right_factor]) =
            (self.zero_points, self.factors);
        let scaled =
            |value: T, zero_point, factor| i64::from(value.centre(zero_point)).wrapping_mul(factor);
        self.compare
            .apply(scaled(left, left_zero, left_factor), scaled(right, right_zero, right_factor))
    }
}

/// A function whose `i32` result is rescaled to the output.
#[derive(Clone, Copy, Debug)]
pub struct Requantized<F> {
    /// The function.
    pub function: F,
    /// From the scale of its result to the output's.
    pub multiplier: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl<T: Integer, F: Binary<T, i32>> Binary<T> for Requantized<F> {
    #[inline]
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        Ok(T::wrap(self.output.apply(self.multiplier.apply(self.function.apply(left, right)?))))
    }
}

/// The product, in the product of the scales.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// The zero points of the inputs.
    pub zero_points: [i32; 2],
}

impl<T: Integer> Binary<T, i32> for Product {
    #[inline(always)]
    fn apply(&self, left: T, right: T) -> Result<i32, Fault> {
        let [left_zero, right_zero] = self.zero_points;
        Ok(left.centre(left_zero).wrapping_mul(right.centre(right_zero)))
    }
}

/// The quotient, by way of the divisor's reciprocal.
#[derive(Clone, Copy, Debug)]
pub struct Quotient {
    /// The zero points of the inputs.
    pub zero_points: [i32; 2],
    /// The left scale over the product of the right scale and the output's.
    pub multiplier: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl<T: Integer> Binary<T> for Quotient {
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        let [left_zero, right_zero] = self.zero_points;
        let divisor = right.centre(right_zero);
        if divisor == 0 {
            return Err(Fault::Divisor);
        }
        let dividend = left.centre(left_zero).wrapping_mul(divisor.signum());
        let headroom = (dividend ^ (dividend >> 31)).leading_zeros().wrapping_sub(1);
        let (inverse, inverse_shift) = reciprocal(divisor.unsigned_abs());
        let quotient = multiply(dividend.wrapping_shl(headroom), inverse.to_bits());
        let product = multiply(quotient, self.multiplier.bits());
        let right =
            (headroom.wrapping_add(inverse_shift) as i32).wrapping_sub(self.multiplier.shift());
        let scaled = match right {
            // Without a right shift the quotient is far outside any output's range.
            ..0 => product,
            0..32 => rounding_shift_right(product, right as u32),
            // Less than half a step. TFLM's own shift overflows here.
            _ => 0,
        };
        Ok(T::wrap(self.output.apply(scaled)))
    }
}

/// The left, times the right where it is negative.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedPrelu {
    /// The zero points of the inputs.
    pub zero_points: [i32; 2],
    /// From the left's scale to the output's.
    pub positive: Multiplier,
    /// From the product's scale to the output's.
    pub negative: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl<T: Integer> Binary<T> for QuantizedPrelu {
    #[inline]
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        let [left_zero, right_zero] = self.zero_points;
        let value = left.centre(left_zero);
        let (multiplier, value) = match value {
            0.. => (self.positive, value),
            _ => (self.negative, value.wrapping_mul(right.centre(right_zero))),
        };
        Ok(T::wrap(self.output.apply(multiplier.apply(value))))
    }
}
