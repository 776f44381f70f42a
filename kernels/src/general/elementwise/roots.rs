//! Roots of quantized values, which have no result below the zero point.

use core::ops::Range;

use dunnock_core::{Affine, Fault, Multiplier};

use super::{Integer, Row, Unary};
use crate::base::{Layer, Operands};
use crate::math::inverse_square_root;

/// Applies an int16 function for which a negative input is a fault.
#[derive(Clone, Copy, Debug)]
pub struct MapFromZero<F> {
    /// The function.
    pub function: F,
}

impl<F: Unary<i16>> Layer for MapFromZero<F> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let row = Row::<i16, i16>::whole(operands)?;
        if row.values().iter().any(|&value| value < 0) {
            return Err(Fault::Domain);
        }
        row.map(|value| self.function.apply(value));
        Ok(())
    }
}

/// The square root, rounded down as in LiteRT.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedSqrt {
    /// The input's quantization.
    pub input: Affine,
    /// The output's quantization.
    pub output: Affine,
}

impl<T: Integer> Unary<T> for QuantizedSqrt {
    fn apply(&self, value: T) -> T {
        let steps = libm::sqrtf(self.input.dequantize(value.into())) / self.output.scale;
        T::saturate((steps as i32).saturating_add(self.output.zero_point))
    }
}

/// `1 / sqrt(x)` by way of 20 fraction bits, as in TFLM. Zero gives the greatest output.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedRsqrt {
    /// The input's zero point and the output's.
    pub zero_points: [i32; 2],
    /// From the result for an input counted in steps to the output's steps.
    pub multiplier: Multiplier,
}

impl<T: Integer> Unary<T> for QuantizedRsqrt {
    fn apply(&self, value: T) -> T {
        let scale = |factor: Multiplier, shift, value| match factor.shift().wrapping_add(shift) {
            ..-31 => 0,
            shift => Multiplier::from_bits(factor.bits(), shift).apply(value),
        };
        let [input_zero, output_zero] = self.zero_points;
        T::saturate(match value.centre(input_zero) {
            0 => T::GREATEST,
            centred => {
                let inverse = scale(inverse_square_root(centred), 20, 1);
                scale(self.multiplier, -20, inverse).saturating_add(output_zero)
            }
        })
    }
}
