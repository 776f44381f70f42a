//! Blocks that start where a tensor says.

use dunnock_kernels::general::movement::{BlockAxis, ReadBlock, WriteBlock};

use super::{copy_cost, for_indices};
use crate::ir::{Check, Site, Tensor, volume};
use crate::task::{Cost, Lowering, Task, literal};

literal!(general::movement::ReadBlock<I> { run, ..index });
literal!(general::movement::WriteBlock<I> { run, ..index });

pub fn slice(site: Site<'_>, lowering: &mut Lowering) {
    let (tensor, begin, block) = (site.input(0), site.input(1), site.output(0));
    let (axes, run) = block_axes(tensor, block);
    let kernel =
        for_indices(begin, |index| ReadBlock { run, index }, |index| ReadBlock { run, index });
    let task = Task::shared(kernel, block.bytes() / run, copy_cost(2, run))
        .read(lowering.view(tensor).whole())
        .read(lowering.view(begin).whole())
        .read(lowering.constant(&axes).whole())
        .write(lowering.view(block).linear(run));
    lowering.push(task);
}

pub fn update(site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (tensor, block, start) = (site.input(0), site.input(1), site.input(2));
    let (input, update) = (lowering.view(tensor), lowering.view(block));
    if update.bytes == 0 || update.bytes == input.bytes {
        lowering.alias(site.output(0), if update.bytes == 0 { input } else { update });
        return Ok(());
    }
    let (output, (axes, run)) = (lowering.view(site.output(0)), block_axes(tensor, block));
    if start.is_constant() && run == update.bytes {
        let offset = |(start, axis): (i64, &BlockAxis)| {
            start.clamp(0, axis.slack.into()) as usize * axis.stride as usize
        };
        let first: usize = start.integers()?.into_iter().zip(&axes).map(offset).sum();
        // The planner drops the first copy where nothing else reads the input.
        lowering.copy(input, output);
        lowering.copy(update, output.part(first, run));
        return Ok(());
    }
    let kernel =
        for_indices(start, |index| WriteBlock { run, index }, |index| WriteBlock { run, index });
    let cycles = copy_cost(update.bytes / run, run).per_unit + copy_cost(1, input.bytes).per_unit;
    let task = Task::shared(kernel, 1, Cost::per_unit(cycles))
        .read(input.whole())
        .read(lowering.view(start).whole())
        .read(lowering.constant(&axes).whole())
        .read(update.whole());
    lowering.push(task.write(output.whole()).in_place());
    Ok(())
}

/// The axes of a block in a tensor, and the bytes in each of its runs.
fn block_axes(tensor: &Tensor, block: &Tensor) -> (Vec<BlockAxis>, usize) {
    let slack = |axis: usize| tensor.shape[axis] - block.shape[axis];
    let in_run = (0..tensor.rank()).rfind(|&axis| slack(axis) > 0).unwrap_or(0);
    let axes = (0..tensor.rank()).map(|axis| BlockAxis {
        stride: tensor.dtype.bytes(volume(&tensor.shape[axis + 1..])) as u32,
        slack: slack(axis) as u32,
        runs: if axis < in_run { block.shape[axis] as u32 } else { 1 },
    });
    (axes.collect(), tensor.dtype.bytes(volume(&block.shape[in_run..])))
}
