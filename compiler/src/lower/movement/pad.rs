//! Cells around a tensor.

use dunnock_kernels::general::movement;
use dunnock_kernels::schedule::Access;

use super::copy_cost;
use super::rows::Picks;
use crate::ir::movement::{Margins, MirrorPad, Pad};
use crate::ir::{Check, Site};
use crate::task::{Cost, Lowering, Task, View, literal};

literal!(general::movement::Pad { top, left, width, right });

/// An axis with its margins, as `[before, length, after]`.
type Framed = [usize; 3];

pub fn lower(op: &Pad, site: Site<'_>, lowering: &mut Lowering) {
    let (input, output) = (lowering.view(site.input(0)), site.output(0));
    if input.bytes == output.bytes() {
        return lowering.alias(output, input);
    }
    let value = match site.optional(1) {
        Some(value) => lowering.view(value),
        None => lowering.constant(&output.zero()),
    };
    surround(input, &site.input(0).shape, &op.margins, value, lowering.view(output), lowering);
}

pub fn mirror(op: &MirrorPad, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let axes = op.margins.iter().rposition(|&sides| sides != [0, 0]).map_or(0, |last| last + 1);
    Picks::lower(site, axes, |axis| op.sources(axis, site.input(0).shape[axis]), lowering)
}

/// Surrounds `input`, a tensor of `shape`, with the element `value`.
pub fn surround(
    mut input: View,
    shape: &[usize],
    margins: &[Margins],
    value: View,
    output: View,
    lowering: &mut Lowering,
) {
    if input.bytes == 0 {
        return lowering.fill(value, output);
    }
    // An axis without margins only lengthens the one outside it. The last is counted in bytes.
    let mut axes: Vec<Framed> = Vec::new();
    for (&length, &[before, after]) in shape.iter().zip(margins).chain([(&value.bytes, &[0, 0])]) {
        match axes.last_mut() {
            Some(outer) if before + after == 0 => *outer = outer.map(|cells| cells * length),
            _ => axes.push([before, length, after]),
        }
    }
    axes.retain(|&axis| axis != [0, 1, 0]);
    // The kernel pads two axes, so more take a pass each, from the inside out.
    while let [_, .., outer, inner] = &mut axes[..] {
        let (rows, width) = (input.bytes / inner[1], inner.iter().sum::<usize>());
        let wider = lowering.temporary(rows * width, 1);
        pad_matrix(input, [0, rows, 0], *inner, value, wider, lowering);
        (input, *outer) = (wider, outer.map(|cells| cells * width));
        axes.pop();
    }
    match axes[..] {
        [rows, columns] => pad_matrix(input, rows, columns, value, output, lowering),
        [[before, length, after]] => {
            lowering.fill(value, output.part(0, before));
            lowering.copy(input, output.part(before, length));
            lowering.fill(value, output.part(before + length, after));
        }
        _ => lowering.copy(input, output),
    }
}

fn pad_matrix(
    input: View,
    rows: Framed,
    columns: Framed,
    value: View,
    output: View,
    lowering: &mut Lowering,
) {
    let (top, [left, width, right]) = (rows[0], columns);
    let row_bytes = left + width + right;
    let cost = Cost { per_band: 200.0, ..copy_cost(4, row_bytes / 4) };
    let task = Task::new(movement::Pad { top, left, width, right }, rows.iter().sum(), cost)
        .read(input.with(Access { padding: top * width, ..Access::linear(input.bytes, width) }))
        .read(value.whole());
    lowering.push(task.write(output.linear(row_bytes)));
}
