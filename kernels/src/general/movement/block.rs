//! Blocks of a tensor whose position arrives at run time.

use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::Index;
use super::strided::copy_run;
use crate::base::copy::copy;
use crate::base::{Copying, Operands};

/// One axis of a block inside a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct BlockAxis {
    /// The tensor's bytes from one index to the next.
    pub stride: u32,
    /// The greatest index at which the block can start.
    pub slack: u32,
    /// The block's length, or 1 for an axis that lies inside a run.
    pub runs: u32,
}
dunnock_core::pod!(BlockAxis { stride, slack, runs });

/// The bytes from the block's first run to its run `index`.
fn locate(axes: &[BlockAxis], mut index: usize) -> usize {
    let mut offset = 0usize;
    for axis in axes.iter().rev().filter(|axis| axis.runs > 1) {
        let position = index.checked_rem(axis.runs as usize).unwrap_or(0);
        offset = offset.wrapping_add(position.wrapping_mul(axis.stride as usize));
        index = index.checked_div(axis.runs as usize).unwrap_or(0);
    }
    offset
}

/// Copies a block out of a tensor; one that reaches outside it is a fault.
/// Inputs are `[tensor, start, axes]`, all whole, and units are runs.
#[derive(Clone, Copy, Debug)]
pub struct ReadBlock<I> {
    /// The bytes in a run.
    pub run: usize,
    /// The type of the start's indices.
    pub index: PhantomData<I>,
}

impl<I: Index> Copying for ReadBlock<I> {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, axes) = (operands.input(0)?, operands.input::<BlockAxis>(2)?);
        let mut first = 0usize;
        for (axis, start) in axes.iter().zip(operands.input::<I>(1)?) {
            let start = start.below((axis.slack as usize).wrapping_add(1))?;
            first = first.wrapping_add(start.wrapping_mul(axis.stride as usize));
        }
        let output = operands.output(0)?;
        band.enumerate().try_for_each(|(slot, unit)| {
            let source = first.wrapping_add(locate(axes, unit));
            copy_run::<ALIGNED>(input, source, output, slot.wrapping_mul(self.run), self.run)
        })
    }
}

/// Copies a tensor with a block replaced. As the operator defines it, a block that reaches outside
/// the tensor is moved in.
///
/// Inputs are `[tensor, start, axes, block]`. There is one unit, and it can run in place.
#[derive(Clone, Copy, Debug)]
pub struct WriteBlock<I> {
    /// The bytes in a run.
    pub run: usize,
    /// The type of the start's indices.
    pub index: PhantomData<I>,
}

impl<I: Index> Copying for WriteBlock<I> {
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (axes, block) = (operands.input::<BlockAxis>(2)?, operands.input::<u8>(3)?);
        let mut first = 0usize;
        for (axis, &start) in axes.iter().zip(operands.input::<I>(1)?) {
            let start = Into::<i64>::into(start).max(0).min(axis.slack.into()) as usize;
            first = first.wrapping_add(start.wrapping_mul(axis.stride as usize));
        }
        let output = operands.output(0)?;
        if let Some(input) = operands.input_unless_in_place(0)? {
            copy::<ALIGNED>(input, output)?;
        }
        (0..block.len().checked_div(self.run).ok_or(Fault::Shape)?).try_for_each(|index| {
            let target = first.wrapping_add(locate(axes, index));
            copy_run::<ALIGNED>(block, index.wrapping_mul(self.run), output, target, self.run)
        })
    }
}
