//! The operators that read where a tensor of indices says.

use std::marker::PhantomData;

use dunnock_kernels::general::movement;
use dunnock_kernels::schedule::Access;

use super::strided::rearrange;
use super::{copy_cost, for_indices};
use crate::ir::movement::{Gather, Gathering, Layout, ReverseSequence, Scatter};
use crate::ir::{Check, Site, volume};
use crate::lower::elementwise::with_type;
use crate::task::{Cost, Lowering, Task, literal};

literal!(general::movement::Gather<I> { run, runs_per_list, units_per_list, block_stride, ..index });
literal!(general::movement::ReverseSequence<I> { run, steps, step_stride, batch_stride, ..index });
literal!(general::movement::Scatter<T, I> { run, adds, has_base, ..types });

pub fn lower(op: &Gather, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let gathering = op.divide(site)?;
    if let Some(layout) = as_slice(&gathering, site) {
        rearrange(lowering.view(site.input(0)), &layout, site.output(0), lowering);
        return Ok(());
    }
    let [output, values, indices] =
        [site.output(0), site.input(0), site.input(1)].map(|it| lowering.view(it));
    let Gathering { batch, outer, indexed, inner, list } = gathering;
    let (run, outer, list) =
        (site.input(0).dtype.bytes(volume(inner)), volume(outer), volume(list));
    // With one block of values, each index is a list of its own, so that bands can divide them.
    let (units, runs_per_list, block_stride) = match volume(batch) * outer {
        1 => (list, 1, 0),
        blocks => (blocks, list, values.bytes / blocks),
    };
    let units_per_list = outer;
    let kernel = for_indices(
        site.input(1),
        |index| movement::Gather { run, runs_per_list, units_per_list, block_stride, index },
        |index| movement::Gather { run, runs_per_list, units_per_list, block_stride, index },
    );
    let lists = Access::linear(indices.bytes, indices.bytes / (units / outer));
    let limits: Vec<_> = indexed.iter().map(|&limit| limit as u32).collect();
    let task = Task::shared(kernel, units, copy_cost(runs_per_list, run))
        .read(if block_stride == 0 { values.whole() } else { values.linear(block_stride) })
        .read(indices.with(Access { units_per_row: outer, ..lists }))
        .read(lowering.constant(&limits).whole());
    lowering.push(task.write(output.linear(output.bytes / units)));
    Ok(())
}

/// The result as a slice, if the indices are constant and evenly spaced.
fn as_slice(gathering: &Gathering<'_>, site: Site<'_>) -> Option<Layout> {
    let one_list = gathering.indexed.len() == 1 && volume(gathering.batch) == 1;
    let indices = site.input(1).integers().ok().filter(|_| one_list)?;
    let (first, count) = (*indices.first()?, indices.len());
    let step = indices.get(1).map_or(1, |second| second - first);
    let axis = gathering.batch.len() + gathering.outer.len();
    let even = indices.windows(2).all(|pair| pair[1] - pair[0] == step);
    even.then(|| {
        Layout::dense(&site.input(0).shape).sliced(axis, first as usize, count, step as isize)
    })
}

pub fn reverse_sequence(op: &ReverseSequence, site: Site<'_>, lowering: &mut Lowering) {
    let (input, lengths, ReverseSequence { step_axis, batch_axis }) =
        (site.input(0), site.input(1), *op);
    let (outer, inner) = input.shape.split_at(step_axis.max(batch_axis) + 1);
    let (run, steps) = (input.dtype.bytes(volume(inner)), outer[step_axis]);
    let [step_stride, batch_stride] =
        [step_axis, batch_axis].map(|axis| volume(&outer[axis + 1..]));
    let kernel = for_indices(
        lengths,
        |index| movement::ReverseSequence { run, steps, step_stride, batch_stride, index },
        |index| movement::ReverseSequence { run, steps, step_stride, batch_stride, index },
    );
    let task = Task::shared(kernel, volume(outer), copy_cost(2, run))
        .read(lowering.view(input).whole())
        .read(lowering.view(lengths).whole())
        .write(lowering.view(site.output(0)).linear(run));
    lowering.push(task);
}

pub fn scatter(op: &Scatter, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let ((indexed, inner), updates) = (op.divide(site)?, site.input(0));
    let (run, adds, has_base) = (volume(inner), op.adds, site.optional(2).is_some());
    let cycles =
        3 * site.output(0).elements() + 10 * updates.elements() + 20 * site.input(1).elements();
    let limits = lowering.constant(&Vec::from_iter(indexed.iter().map(|&limit| limit as u32)));
    let inputs = Vec::from_iter(site.inputs().map(|input| lowering.view(input).whole()));
    let output = lowering.view(site.output(0)).whole();
    with_type!(updates, T in [Int8: i8, Int32: i32, Int64: i64, Float32: f32], {
        let kernel = for_indices(
            site.input(1),
            |_| movement::Scatter::<T, i32> { run, adds, has_base, types: PhantomData },
            |_| movement::Scatter::<T, i64> { run, adds, has_base, types: PhantomData },
        );
        let mut task = Task::shared(kernel, 1, Cost::per_unit(cycles as f64)).read(limits.whole());
        task.inputs.extend(inputs);
        lowering.push(task.write(output))
    })
}
