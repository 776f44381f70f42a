use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::{Fault, Multiplier};

use super::cells::Width;
use crate::base::{Copying, Operands, OutputRange, cut, keep_rolled, part};

/// How an SVDF layer computes in one combination of types.
pub trait Filtering: Sync {
    /// An input, an output or a feature weight.
    type Value: Pod;
    /// A remembered feature or a time weight.
    type Feature: Pod;
    /// A bias or an accumulator.
    type Sum: Pod;

    /// One filter's feature of `input`.
    fn feature(&self, input: &[Self::Value], weights: &[Self::Value]) -> Self::Feature;

    /// Adds to `sum` one filter's weighted history.
    fn add(
        &self,
        sum: Self::Sum,
        history: &[Self::Feature],
        weights: &[Self::Feature],
    ) -> Self::Sum;

    /// Rescales and applies the activation.
    fn finish(&self, sum: Self::Sum) -> Self::Value;
}

/// SVDF over one input vector. Units are outputs.
///
/// The inputs are the vector, then the band's feature weights, time weights and biases. The outputs
/// are the result and the band's history, oldest first.
#[derive(Clone, Copy, Debug)]
pub struct Svdf<F> {
    /// The number of filters behind one output.
    pub rank: usize,
    /// The number of features that a filter remembers.
    pub memory: usize,
    /// The types and their quantization.
    pub arithmetic: F,
}

impl<F: Filtering> Copying for Svdf<F> {
    #[inline(always)]
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, features) = (operands.input(0)?, operands.input(1)?);
        let (times, biases) = (operands.input(2)?, operands.input::<F::Sum>(3)?);
        let (outputs, mut histories) = (operands.output(0)?, operands.output(1)?);
        let mut filter = 0usize;
        for (output, &bias) in outputs.iter_mut().zip(biases) {
            let mut sum = bias;
            for _ in 0..self.rank {
                let weights = part(features, filter.wrapping_mul(input.len()), input.len())?;
                let history = cut(&mut histories, self.memory)?;
                let mut carried = self.arithmetic.feature(input, weights);
                for slot in history.iter_mut().rev() {
                    // Unrolled, this moves neighbours as one word.
                    if ALIGNED {
                        keep_rolled();
                    }
                    core::mem::swap(slot, &mut carried);
                }
                let weights = part(times, filter.wrapping_mul(self.memory), self.memory)?;
                sum = self.arithmetic.add(sum, history, weights);
                filter = filter.wrapping_add(1);
            }
            *output = self.arithmetic.finish(sum);
        }
        Ok(())
    }
}

/// int8 values, with int8 or int16 history and time weights.
#[derive(Clone, Copy, Debug)]
pub struct IntegerFilters<T> {
    /// The input's zero point.
    pub input_zero_point: i32,
    /// The history's zero point.
    pub history_zero_point: i32,
    /// From a feature's sum to the history's scale.
    pub to_history: Multiplier,
    /// From an output's sum to its scale.
    pub to_output: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
    /// The type of the history.
    pub feature: PhantomData<T>,
}

fn centred_dot<T: Width>(values: &[T], zero_point: i32, weights: &[T]) -> i32 {
    values.iter().zip(weights).fold(0, |sum: i32, (&value, &weight)| {
        sum.wrapping_add(value.into().wrapping_sub(zero_point).wrapping_mul(weight.into()))
    })
}

impl<T: Width> IntegerFilters<T> {
    /// The feature for a filter's `sum`.
    #[inline(always)]
    pub(super) fn remembered(&self, sum: i32) -> T {
        // TFLM clamps before it adds the zero point, and lets the result wrap; this saturates.
        let clamped: i32 = T::narrow(self.to_history.apply(sum)).into();
        T::narrow(clamped.wrapping_add(self.history_zero_point))
    }
}

impl<T: Width> Filtering for IntegerFilters<T> {
    type Value = i8;
    type Feature = T;
    type Sum = i32;

    fn feature(&self, input: &[i8], weights: &[i8]) -> T {
        self.remembered(centred_dot(input, self.input_zero_point, weights))
    }

    fn add(&self, sum: i32, history: &[T], weights: &[T]) -> i32 {
        sum.wrapping_add(centred_dot(history, self.history_zero_point, weights))
    }

    fn finish(&self, sum: i32) -> i8 {
        self.output.apply(self.to_output.apply(sum)) as i8
    }
}

/// float32 throughout.
#[derive(Clone, Copy, Debug)]
pub struct FloatFilters {
    /// The least output.
    pub min: f32,
    /// The greatest output.
    pub max: f32,
}

impl Filtering for FloatFilters {
    type Value = f32;
    type Feature = f32;
    type Sum = f32;

    fn feature(&self, input: &[f32], weights: &[f32]) -> f32 {
        input.iter().zip(weights).fold(0.0, |sum, (value, weight)| sum + value * weight)
    }

    fn add(&self, sum: f32, history: &[f32], weights: &[f32]) -> f32 {
        sum + self.feature(history, weights)
    }

    fn finish(&self, sum: f32) -> f32 {
        if sum.is_nan() { sum } else { sum.max(self.min).min(self.max) }
    }
}
