//! Functions of two quantized values, for any scales.

use dunnock_core::{Fault, Multiplier, rounding_shift_right};

use super::{Binary, Integer};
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
            // TFLM shifts by the whole width or more here, and these are its results on x86-64.
            _ if size_of::<T>() == 1 => {
                product.wrapping_shr(right as u32).wrapping_add((product >= 0).into())
            }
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
