use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::Index;
use super::strided::copy_run;
use crate::base::{Copying, Operands};

/// Copies the runs that a tensor of indices names.
///
/// Inputs are `[values, indices, limits]`. There is one limit, a `u32`, for each axis that is
/// indexed, and as many consecutive indices name one run. A unit applies one list of indices to
/// one block of values.
#[derive(Clone, Copy, Debug)]
pub struct Gather<I> {
    /// The bytes in a run.
    pub run: usize,
    /// The runs that one list names.
    pub runs_per_list: usize,
    /// How many consecutive units share a list.
    pub units_per_list: usize,
    /// The bytes from one unit's block to the next one's, or zero if all share one.
    pub block_stride: usize,
    /// The type of the indices.
    pub index: PhantomData<I>,
}

impl<I: Index> Copying for Gather<I> {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, mut lists) = (operands.input(0)?, operands.input::<I>(1)?);
        let (limits, output) = (operands.input::<u32>(2)?, operands.output(0)?);
        let mut uses = band.start.checked_rem(self.units_per_list).ok_or(Fault::Shape)?;
        let (mut block, mut target) = (0usize, 0);
        for _ in band {
            let mut indices = lists.iter();
            for _ in 0..self.runs_per_list {
                let mut run = 0usize;
                for &limit in limits {
                    let index = indices.next().ok_or(Fault::Buffer)?.below(limit as usize)?;
                    run = run.wrapping_mul(limit as usize).wrapping_add(index);
                }
                let source = block.wrapping_add(run.wrapping_mul(self.run));
                copy_run::<ALIGNED>(input, source, output, target, self.run)?;
                target = target.wrapping_add(self.run);
            }
            (block, uses) = (block.wrapping_add(self.block_stride), uses.wrapping_add(1));
            if uses == self.units_per_list {
                (lists, uses) = (indices.as_slice(), 0);
            }
        }
        Ok(())
    }
}

/// Reverses the first steps of each sequence in a batch. Inputs are `[values, lengths]`, both
/// whole, and units are runs.
#[derive(Clone, Copy, Debug)]
pub struct ReverseSequence<I> {
    /// The bytes in a run: everything inside both axes.
    pub run: usize,
    /// The length of the sequence axis.
    pub steps: usize,
    /// The runs from one step to the next.
    pub step_stride: usize,
    /// The runs from one sequence to the next.
    pub batch_stride: usize,
    /// The type of the lengths.
    pub index: PhantomData<I>,
}

impl<I: Index> Copying for ReverseSequence<I> {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, lengths) = (operands.input(0)?, operands.input::<I>(1)?);
        let output = operands.output(0)?;
        let mut target = 0;
        for unit in band {
            let along = |stride, length| unit.checked_div(stride)?.checked_rem(length);
            let step = along(self.step_stride, self.steps).ok_or(Fault::Shape)?;
            let sequence = along(self.batch_stride, lengths.len()).ok_or(Fault::Shape)?;
            let length = lengths.get(sequence).ok_or(Fault::Buffer)?;
            let length = length.below(self.steps.wrapping_add(1))?;
            let mirrored = length.checked_sub(step.wrapping_add(1)).unwrap_or(step);
            let source =
                unit.wrapping_add(mirrored.wrapping_sub(step).wrapping_mul(self.step_stride));
            copy_run::<ALIGNED>(input, source.wrapping_mul(self.run), output, target, self.run)?;
            target = target.wrapping_add(self.run);
        }
        Ok(())
    }
}
