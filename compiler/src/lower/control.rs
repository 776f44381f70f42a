//! Branches and variables.

use dunnock_kernels::general::control::branch::Branch;

use crate::ir::Site;
use crate::task::{Cost, Lowering, Task, literal};

literal!(general::control::branch::Branch {});

pub fn assign(site: Site<'_>, lowering: &mut Lowering) {
    let (state, value) = (lowering.view(site.input(0)), lowering.view(site.input(1)));
    lowering.copy(value, state);
}

pub fn branch(site: Site<'_>, lowering: &mut Lowering) {
    let enabled = match site.optional(1) {
        Some(guard) => lowering.view(guard),
        None => lowering.constant(&[1u8]),
    };
    let task = Task::new(Branch {}, 1, Cost::per_unit(20.0))
        .read(lowering.view(site.input(0)).whole())
        .read(enabled.whole())
        .write(lowering.view(site.output(0)).whole())
        .write(lowering.view(site.output(1)).whole());
    lowering.push(task);
}

pub fn merge(site: Site<'_>, lowering: &mut Lowering) {
    for branch in 0..2 {
        let copy = Task::transfer(lowering.view(site.input(branch)), lowering.view(site.output(0)));
        let guard = Some(lowering.view(site.input(2 + branch)));
        lowering.push(Task { guard, ..copy });
    }
}
