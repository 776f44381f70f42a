//! An SVDF, as one or two tasks for each row of its batch.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::recurrent::{
    self, Filtering, FloatFilters, GATES, IntegerFilters, TimeFilters, Width,
};

use crate::ir::recurrent::Svdf;
use crate::ir::{Check, Site};
use crate::select::feature_sums;
use crate::task::{Cost, Literal, Lowering, Task, TypePath, View, literal};

literal!(general::recurrent::TimeFilters<T> { rank, memory, arithmetic });
literal!(general::recurrent::Svdf<F: Literal> { rank, memory, arithmetic });
literal!(general::recurrent::FloatFilters { min, max });
literal!(general::recurrent::IntegerFilters<T> {
    input_zero_point, history_zero_point, to_history, to_output, output, ..feature
});

pub fn lower(op: &Svdf, site: Site<'_>, lowering: &mut Lowering) -> Check {
    match site.input(Svdf::HISTORY).dtype {
        DType::Int8 => integers(op.rank, op.scaling::<i8>(site)?, site, lowering),
        DType::Int16 => integers(op.rank, op.scaling::<i16>(site)?, site, lowering),
        _ => {
            let (min, max) = op.activation.float_range();
            push(op.rank, FloatFilters { min, max }, site, lowering)
        }
    }
}

/// With tuned loops for the features, where those take the weights.
fn integers<T: Width + TypePath + 'static>(
    rank: usize,
    arithmetic: IntegerFilters<T>,
    site: Site<'_>,
    lowering: &mut Lowering,
) -> Check {
    let ([batch, inputs], [_, units]) = (site.input(0).dimensions()?, site.output(0).dimensions()?);
    let weights = site.input(Svdf::FEATURE_WEIGHTS).values::<i8>().ok().filter(|_| inputs > 0);
    let packed = weights.and_then(|weights| {
        feature_sums(
            bytemuck::cast_slice(&weights),
            inputs,
            arithmetic.input_zero_point,
            &lowering.goal.target,
        )
    });
    let Some(packed) = packed else { return push(rank, arithmetic, site, lowering) };

    let (filters, memory) = (units * rank, site.input(Svdf::TIME_WEIGHTS).shape[1]);
    let (groups, kernel) =
        (filters.div_ceil(GATES), Rc::new(TimeFilters { rank, memory, arithmetic }));
    let (input, streams) = (lowering.view(site.input(0)), lowering.constant(&packed.constants[0]));
    let cost = Cost::per_unit(50.0 + rank as f64 * (60 + 11 * memory) as f64);
    for row in 0..batch {
        let (sums, scratch) =
            (lowering.temporary(4 * GATES * groups, 4), lowering.scratch(packed.scratch_bytes));
        let task = Task::shared(packed.kernel.clone(), groups, packed.cost)
            .macs((filters * inputs) as u64)
            .read(input.share(row, batch).whole())
            .read(streams.linear(streams.bytes / groups));
        lowering.push(task.write(sums.linear(4 * GATES)).write(scratch.whole()));
        let task = Task::shared(kernel.clone(), units, cost).macs((filters * memory) as u64);
        push_filters(task, sums.part(0, 4 * filters), [row, batch], site, lowering);
        if lowering.is_full() {
            break;
        }
    }
    Ok(())
}

fn push<F>(rank: usize, arithmetic: F, site: Site<'_>, lowering: &mut Lowering) -> Check
where
    F: Filtering + Literal + TypePath + 'static,
{
    let ([batch, inputs], [_, units]) = (site.input(0).dimensions()?, site.output(0).dimensions()?);
    let memory = site.input(Svdf::TIME_WEIGHTS).shape[1];
    let kernel = Rc::new(recurrent::Svdf { rank, memory, arithmetic });
    let [input, features] =
        [0, Svdf::FEATURE_WEIGHTS].map(|index| lowering.view(site.input(index)));
    let cost = Cost::per_unit(50.0 + rank as f64 * (80 + 7 * inputs + 14 * memory) as f64);
    for row in 0..batch {
        let task = Task::shared(kernel.clone(), units, cost)
            .macs((units * rank) as u64 * (inputs + memory) as u64)
            .read(input.share(row, batch).whole());
        push_filters(task, features, [row, batch], site, lowering);
        if lowering.is_full() {
            break;
        }
    }
    Ok(())
}

/// Gives `task` the operands that divide among its outputs, of which `features` is the first.
fn push_filters(
    mut task: Task,
    features: View,
    [row, batch]: [usize; 2],
    site: Site<'_>,
    lowering: &mut Lowering,
) {
    let units = task.units;
    let bias = match site.optional(Svdf::BIAS) {
        Some(bias) => lowering.view(bias),
        None => lowering.constant(&vec![0u32; units]),
    };
    let times = lowering.view(site.input(Svdf::TIME_WEIGHTS));
    task.inputs.extend([features, times, bias].map(|view| view.linear(view.bytes / units)));
    let rows = [site.output(0), site.input(Svdf::HISTORY)]
        .map(|tensor| lowering.view(tensor).share(row, batch));
    task.outputs.extend(rows.map(|view| view.linear(view.bytes / units)));
    lowering.push(task);
}
