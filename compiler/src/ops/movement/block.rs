//! SLICE and DYNAMIC_UPDATE_SLICE, whose block may start where a tensor says at run time.

use std::rc::Rc;

use dunnock_kernels::general::movement::{BlockAxis, ReadBlock, WriteBlock};

use super::{
    INDEX_TYPES, Layout, copy_cost, for_indices, integers, lengths, passes_through, volume,
};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Task, literal};

literal!(general::movement::ReadBlock<I> { run, ..index });
literal!(general::movement::WriteBlock<I> { run, ..index });

pub const OPERATORS: &[Registration] = &[
    Registration::new("SLICE", Registration::ANY_TYPE, |_| Ok(Rc::new(Slice)))
        .inputs(3, 3)
        .note("The begin may be computed; a bad one gives `Fault::Index`"),
    Registration::new("DYNAMIC_UPDATE_SLICE", Registration::ANY_TYPE, |_| Ok(Rc::new(Update)))
        .inputs(3, 3),
];

struct Slice;

impl Operator for Slice {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, begin) = (site.input(0), site.input(1));
        let sizes = integers(site.input(2), input.rank())?;
        // A size of -1 reaches to the end, so a computed begin has to be 0 there.
        let spans_all = |axis| site.output(0).shape.get(axis) == input.shape.get(axis);
        let computed = !begin.is_constant()
            && (0..sizes.len()).all(|axis| sizes[axis] != -1 || spans_all(axis));
        let starts = if computed { vec![0; sizes.len()] } else { lengths(begin, sizes.len())? };
        let length = |axis: usize| {
            let room = input.shape[axis].checked_sub(starts[axis])?;
            if sizes[axis] == -1 {
                Some(room)
            } else {
                usize::try_from(sizes[axis]).ok().filter(|&size| size <= room)
            }
        };
        let shape = (0..sizes.len()).map(length).collect::<Option<_>>().ok_or_else(|| {
            let what = format!("its shape {:?} has no block {sizes:?} at {starts:?}", input.shape);
            Problem::malformed(what).on(input)
        })?;
        Ok(vec![shape])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        [passes_through(site, 0), vec![expect_start(site.input(1), site.input(0))]].concat()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (tensor, begin, block) = (site.input(0), site.input(1), site.output(0));
        let input = lowering.view(tensor);
        if begin.is_constant() {
            let starts = lengths(begin, tensor.rank())?;
            lowering.rearrange(input, &layout(tensor, &starts, block), block);
            return Ok(());
        }
        let (axes, run) = block_axes(tensor, block);
        let kernel =
            for_indices(begin, |index| ReadBlock { run, index }, |index| ReadBlock { run, index });
        let task = Task::shared(kernel, block.bytes() / run, copy_cost(2, run))
            .read(input.whole())
            .read(lowering.view(begin).whole())
            .read(lowering.constant(&axes).whole())
            .write(lowering.view(block).linear(run));
        lowering.push(task);
        Ok(())
    }
}

struct Update;

impl Operator for Update {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (tensor, block) = (site.input(0), site.input(1));
        block.expect_rank(tensor.rank())?;
        if block.shape.iter().zip(&tensor.shape).any(|(part, whole)| part > whole) {
            let what =
                format!("its shape {:?} does not fit inside {:?}", block.shape, tensor.shape);
            return Err(Problem::malformed(what).on(block));
        }
        Ok(vec![tensor.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (tensor, block) = (site.input(0), site.input(1));
        let operands =
            vec![block.expect_type(&[tensor.dtype]), expect_start(site.input(2), tensor)];
        [passes_through(site, 0), operands].concat()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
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
            let (end, rest) = (first + run, input.bytes - first - run);
            lowering.concatenate(&[input.part(0, first), update, input.part(end, rest)], 1, output);
            return Ok(());
        }
        let kernel = for_indices(
            start,
            |index| WriteBlock { run, index },
            |index| WriteBlock { run, index },
        );
        let cycles =
            copy_cost(update.bytes / run, run).per_unit + copy_cost(1, input.bytes).per_unit;
        let task = Task::shared(kernel, 1, Cost::per_unit(cycles))
            .read(input.whole())
            .read(lowering.view(start).whole())
            .read(lowering.constant(&axes).whole())
            .read(update.whole());
        lowering.push(task.write(output.whole()).in_place());
        Ok(())
    }
}

fn expect_start(start: &Tensor, tensor: &Tensor) -> Check {
    start.expect_type(INDEX_TYPES).and(start.expect_elements(tensor.rank()))
}

fn layout(tensor: &Tensor, starts: &[usize], block: &Tensor) -> Layout {
    let cut = |layout: Layout, axis: usize| layout.sliced(axis, starts[axis], block.shape[axis], 1);
    (0..tensor.rank()).fold(Layout::of(tensor), cut)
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
