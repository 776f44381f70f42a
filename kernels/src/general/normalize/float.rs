use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands};
use crate::general::elementwise::for_each_row;

/// SOFTMAX in float32.
#[derive(Clone, Copy, Debug)]
pub struct FloatSoftmax {
    /// The length of a row.
    pub length: usize,
    /// The factor of each input.
    pub beta: f32,
}

impl Layer for FloatSoftmax {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        for_each_row::<f32, f32>(operands, self.length, |row| {
            let greatest = greatest(row.values());
            let exponentials = row.map(|value| libm::expf((value - greatest) * self.beta));
            let sum: f32 = exponentials.iter().sum();
            exponentials.iter_mut().for_each(|exponential| *exponential /= sum);
        })
    }
}

/// LOG_SOFTMAX in float32.
#[derive(Clone, Copy, Debug)]
pub struct FloatLogSoftmax {
    /// The length of a row.
    pub length: usize,
}

impl Layer for FloatLogSoftmax {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        for_each_row::<f32, f32>(operands, self.length, |row| {
            let greatest = greatest(row.values());
            let sum = row.values().iter().map(|value| libm::expf(value - greatest)).sum();
            let log_sum = libm::logf(sum);
            row.map(|value| value - greatest - log_sum);
        })
    }
}

/// L2_NORMALIZATION in float32.
#[derive(Clone, Copy, Debug)]
pub struct FloatL2Normalization {
    /// The length of a row.
    pub length: usize,
}

impl Layer for FloatL2Normalization {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        const LEAST_NORM: f32 = 1e-6;
        for_each_row::<f32, f32>(operands, self.length, |row| {
            let norm = libm::sqrtf(row.values().iter().map(|value| value * value).sum());
            let norm = if norm < LEAST_NORM { LEAST_NORM } else { norm };
            row.map(|value| value / norm);
        })
    }
}

fn greatest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |greatest, &value| if value > greatest { value } else { greatest })
}
