//! Tensors side by side.

use dunnock_kernels::base::MAX_INPUTS;
use dunnock_kernels::general::movement::Concatenate;

use super::copy_cost;
use crate::ir::movement::Join;
use crate::ir::{Site, volume};
use crate::task::{Cost, Lowering, Task, View, literal};

literal!(general::movement::Concatenate { inputs });

pub fn lower(op: &Join, site: Site<'_>, lowering: &mut Lowering) {
    let (output, parts): (_, Vec<_>) =
        (site.output(0), site.inputs().map(|input| lowering.view(input)).collect());
    match parts.iter().find(|part| part.bytes == output.bytes()) {
        Some(&only) => lowering.alias(output, only),
        None => {
            concatenate(&parts, volume(&output.shape[..op.axis]), lowering.view(output), lowering)
        }
    }
}

/// Makes each of the `rows` rows of `output` from one row of each part in turn.
pub fn concatenate(parts: &[View], rows: usize, output: View, lowering: &mut Lowering) {
    let mut parts: Vec<_> = parts.iter().copied().filter(|part| part.bytes > 0).collect();
    if rows == 1 {
        let mut offset = 0;
        for part in parts {
            lowering.copy(part, output.part(offset, part.bytes));
            offset += part.bytes;
        }
        return;
    }
    while parts.len() > MAX_INPUTS {
        let join = |group: &[View]| match group {
            [only] => *only,
            _ => {
                let joined = lowering.temporary(group.iter().map(|part| part.bytes).sum(), 1);
                concatenate(group, rows, joined, lowering);
                joined
            }
        };
        parts = parts.chunks(MAX_INPUTS).map(join).collect();
    }
    let per_row = parts.iter().map(|part| copy_cost(1, part.bytes / rows).per_unit).sum();
    let cost = Cost { per_band: 80.0 * parts.len() as f64, ..Cost::per_unit(per_row) };
    let mut task = Task::new(Concatenate { inputs: parts.len() }, rows, cost);
    task.inputs.extend(parts.iter().map(|part| part.linear(part.bytes / rows)));
    lowering.push(task.write(output.linear(output.bytes / rows)));
}
