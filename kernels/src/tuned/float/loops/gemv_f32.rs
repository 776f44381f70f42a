//! One vector times a matrix.

use dunnock_core::Fault;

use super::{at, holds};
use crate::tuned::Routine;
use crate::tuned::float::{Clamp, Unit};
use crate::tuned::routine::routine;

/// Multiplies a vector by groups of channels, whose weights are `[group][input][channel]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gemv {
    /// What computes.
    pub unit: Unit,
    /// The channels of a group.
    pub width: usize,
    /// Whether inputs of plus zero are passed over, which changes nothing if the weights are finite.
    pub sparse: bool,
    /// The bounds of the outputs.
    pub clamp: Clamp,
}

impl Gemv {
    /// The most channels of a group.
    pub const GREATEST_WIDTH: usize = 16;

    /// The values that are read after the last weight, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<usize> {
        let fits = matches!(self.width, 1..=Self::GREATEST_WIDTH) && self.clamp.is_valid();
        if fits { Some(self.unit.overread(self.width)) } else { None }
    }
}

/// The operands of a [`Gemv`].
pub struct Job<'a> {
    /// The whole vector.
    pub input: &'a [f32],
    /// From the first group's.
    pub weights: &'a [f32],
    /// From the first channel's, or `None` if the output holds them.
    pub biases: Option<&'a [f32]>,
    /// From the first channel's.
    pub output: &'a mut [f32],
    /// The number of groups.
    pub groups: usize,
}

impl Routine<Gemv> {
    /// Computes the job's channels.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// Returns the number of channels.
    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<usize, Fault> {
        let channels = job.groups.saturating_mul(self.shape.width);
        let weights @ 1.. = channels.saturating_mul(job.input.len()) else {
            return Err(Fault::Shape);
        };
        holds(job.weights, weights.saturating_add(self.reach))?;
        holds(job.biases.unwrap_or(job.output), channels)?;
        holds(job.output, channels)?;
        Ok(channels)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        let channels = self.check(&job)?;
        let (Gemv { unit, width, sparse, clamp }, input) = (self.shape, job.input);
        for (channel, slot) in job.output.iter_mut().take(channels).enumerate() {
            let (first, mut sum) = (channel / width * input.len(), 0.0);
            for (index, &value) in input.iter().enumerate() {
                if !sparse || value.to_bits() != 0 {
                    let weight = at(job.weights, (first + index) * width + channel % width)?;
                    sum = unit.add(sum, unit.multiply(weight, value));
                }
            }
            let bias = job.biases.map_or(Ok(*slot), |biases| at(biases, channel))?;
            *slot = unit.clamp(unit.add(sum, bias), clamp);
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { input, weights, biases, output, groups } = job;
        let output = output.as_mut_ptr();
        let biases = biases.map_or(output.cast_const(), <[f32]>::as_ptr);
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe {
            (self.code)(input.as_ptr(), weights.as_ptr(), biases, output, input.len(), groups);
        }
        Ok(())
    }
}

routine! {
    dsp: Gemv -> usize,
    fn(
        input: *const f32, weights: *const f32, biases: *const f32, output: *mut f32,
        depth: usize, groups: usize,
    ),
    ["gemv_f32.s"],
    |shape| {
        helium = matches!(shape.unit, Unit::Helium),
        width = shape.width,
        sparse = shape.sparse,
        min = shape.clamp.min.to_bits(),
        max = shape.clamp.max.to_bits(),
    }
}
