//! An SVDF, as a task for each row of its batch.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::recurrent::{self, Filtering, FloatFilters};

use crate::ir::recurrent::Svdf;
use crate::ir::{Check, Site};
use crate::task::{Cost, Literal, Lowering, Task, TypePath, literal};

literal!(general::recurrent::Svdf<F: Literal> { rank, memory, arithmetic });
literal!(general::recurrent::FloatFilters { min, max });
literal!(general::recurrent::IntegerFilters<T> {
    input_zero_point, history_zero_point, to_history, to_output, output, ..feature
});

pub fn lower(op: &Svdf, site: Site<'_>, lowering: &mut Lowering) -> Check {
    match site.input(Svdf::HISTORY).dtype {
        DType::Int8 => push(op.rank, op.scaling::<i8>(site)?, site, lowering),
        DType::Int16 => push(op.rank, op.scaling::<i16>(site)?, site, lowering),
        _ => {
            let (min, max) = op.activation.float_range();
            push(op.rank, FloatFilters { min, max }, site, lowering)
        }
    }
}

fn push<F>(rank: usize, arithmetic: F, site: Site<'_>, lowering: &mut Lowering) -> Check
where
    F: Filtering + Literal + TypePath + 'static,
{
    let ([batch, inputs], [_, units]) = (site.input(0).dimensions()?, site.output(0).dimensions()?);
    let memory = site.input(Svdf::TIME_WEIGHTS).shape[1];
    let kernel = Rc::new(recurrent::Svdf { rank, memory, arithmetic });
    let [input, features, times, history] =
        [0, Svdf::FEATURE_WEIGHTS, Svdf::TIME_WEIGHTS, Svdf::HISTORY]
            .map(|index| lowering.view(site.input(index)));
    let bias = match site.optional(Svdf::BIAS) {
        Some(bias) => lowering.view(bias),
        None => lowering.constant(&vec![0u32; units]),
    };
    let output = lowering.view(site.output(0));
    let cost = Cost::per_unit(50.0 + rank as f64 * (80 + 7 * inputs + 14 * memory) as f64);
    for row in 0..batch {
        let mut task = Task::shared(kernel.clone(), units, cost)
            .macs((units * rank) as u64 * (inputs + memory) as u64)
            .read(input.share(row, batch).whole());
        task.inputs.extend([features, times, bias].map(|view| view.linear(view.bytes / units)));
        let rows = [output, history].map(|view| view.share(row, batch));
        task.outputs.extend(rows.map(|view| view.linear(view.bytes / units)));
        lowering.push(task);
        if lowering.is_full() {
            break;
        }
    }
    Ok(())
}
