//! The arithmetic of layers whose values are float32.

use dunnock_core::Fault;

use super::types::at;
use super::{Arithmetic, Rows};

/// float32 throughout. A channel's constant is its bias.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    /// The least output.
    pub min: f32,
    /// The greatest output.
    pub max: f32,
}

impl Arithmetic for Float {
    type Value = f32;
    type Weight = f32;
    type Channel = f32;
    type Sum = f32;

    #[inline(always)]
    fn product(&self, sum: f32, value: f32, weights: &[f32], index: usize) -> Result<f32, Fault> {
        Ok(sum + value * at(weights, index)?)
    }

    #[inline(never)]
    fn dots(&self, sums: &mut [f32], values: &[f32], rows: Rows<'_, f32>) -> Result<(), Fault> {
        rows.fold(sums, values, |sum, &value, weight| sum + value * weight)
    }

    #[inline]
    fn finish(&self, sum: f32, bias: &f32) -> f32 {
        // Unlike `max` and `min`, comparisons let NaN through.
        match sum + bias {
            value if value < self.min => self.min,
            value if value > self.max => self.max,
            value => value,
        }
    }
}

/// float32 values with int8 weights. A channel's constants are its bias and the scale of its weights.
#[derive(Clone, Copy, Debug)]
pub struct Hybrid {
    /// Everything else.
    pub float: Float,
}

impl Arithmetic for Hybrid {
    type Value = f32;
    type Weight = i8;
    type Channel = [f32; 2];
    type Sum = f32;

    #[inline(always)]
    fn product(&self, sum: f32, value: f32, weights: &[i8], index: usize) -> Result<f32, Fault> {
        Ok(sum + value * f32::from(at(weights, index)?))
    }

    #[inline(never)]
    fn dots(&self, sums: &mut [f32], values: &[f32], rows: Rows<'_, i8>) -> Result<(), Fault> {
        rows.fold(sums, values, |sum, &value, weight| sum + value * f32::from(weight))
    }

    #[inline]
    fn finish(&self, sum: f32, [bias, scale]: &[f32; 2]) -> f32 {
        self.float.finish(sum * scale, bias)
    }
}
