//! An int8 SVDF in two halves: its features by an LSTM's loops, and then its filters over time.

use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::{Filtering, GATES, GateSums, IntegerFilters, Rescale, Width};
use crate::base::{Copying, Layer, Operands, cut, keep_rolled, part_mut};

/// Multiplies a vector by the [`GateSums`] streams in input 1, into words. Units are groups of four
/// filters, and the scratch holds the prepared vector.
#[derive(Clone, Copy, Debug)]
pub struct FeatureSums<S> {
    /// The loop.
    pub sums: PhantomData<S>,
}

impl<S: GateSums<Rescale>> Copying for FeatureSums<S> {
    #[inline(always)]
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (values, streams) = (operands.input::<i8>(0)?, operands.input(1)?);
        let (sums, scratch) = (operands.output::<i32>(0)?, operands.output(1)?);
        let prepared = part_mut(scratch, 0, S::prepared_words(values.len()))?;
        S::prepare::<ALIGNED>(values, prepared);
        S::sum(streams, prepared, sums.as_chunks_mut::<GATES>().0)
    }
}

/// The rest of an [`Svdf`](super::Svdf), with the same units and outputs. The inputs are the band's feature
/// sums, time weights and biases.
#[derive(Clone, Copy, Debug)]
pub struct TimeFilters<T> {
    /// The number of filters behind one output.
    pub rank: usize,
    /// The number of features that a filter remembers.
    pub memory: usize,
    /// The quantization.
    pub arithmetic: IntegerFilters<T>,
}

impl<T: Width> Layer for TimeFilters<T> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut features, mut times) = (operands.input::<i32>(0)?, operands.input::<T>(1)?);
        let (biases, outputs) = (operands.input::<i32>(2)?, operands.output::<i8>(0)?);
        let (mut histories, zero_point) =
            (operands.output::<T>(1)?, self.arithmetic.history_zero_point);
        for (output, &(mut sum)) in outputs.iter_mut().zip(biases) {
            for &feature in features.split_off(..self.rank).ok_or(Fault::Buffer)? {
                let weights = times.split_off(..self.memory).ok_or(Fault::Buffer)?;
                let newest = self.arithmetic.remembered(feature);
                sum = sum.wrapping_add(advance(
                    cut(&mut histories, self.memory)?,
                    newest,
                    weights,
                    zero_point,
                ));
            }
            *output = self.arithmetic.finish(sum);
        }
        Ok(())
    }
}

/// Moves a history on by its `newest` feature, and weighs it on the way.
#[inline(always)]
fn advance<T: Width>(history: &mut [T], mut newest: T, weights: &[T], zero_point: i32) -> i32 {
    let mut sum = 0i32;
    for (slot, &weight) in history.iter_mut().zip(weights).rev() {
        // Unrolled, this would move neighbours as one word, which may not be aligned.
        keep_rolled();
        sum = sum.wrapping_add(newest.into().wrapping_sub(zero_point).wrapping_mul(weight.into()));
        core::mem::swap(slot, &mut newest);
    }
    sum
}
