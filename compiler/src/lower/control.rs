//! Branches and variables.

use dunnock_kernels::base::copy::Slide;
use dunnock_kernels::general::control::branch::Branch;
use dunnock_kernels::general::control::expect;

use crate::ir::Site;
use crate::ir::control::{Expect, Shift, Store};
use crate::task::{Cost, Lowering, Task, literal};

literal!(general::control::branch::Branch {});
literal!(general::control::expect::Expect {});

pub fn assign(site: Site<'_>, lowering: &mut Lowering) {
    let (state, value) = (lowering.view(site.input(0)), lowering.view(site.input(1)));
    lowering.copy(value, state);
}

pub fn store(op: &Store, site: Site<'_>, lowering: &mut Lowering) {
    let (state, value) = (lowering.view(site.input(0)), lowering.view(site.input(1)));
    lowering.copy(value, state.part(site.input(0).dtype.bytes(op.offset), value.bytes));
}

pub fn shift(op: &Shift, site: Site<'_>, lowering: &mut Lowering) {
    let [start, bytes, distance] =
        [op.span.start, op.span.len(), op.distance].map(|count| site.input(0).dtype.bytes(count));
    let cost = Cost::per_unit(Task::CYCLES_PER_COPIED_BYTE * (bytes - distance) as f64);
    let part = lowering.view(site.input(0)).part(start, bytes);
    lowering.push(Task::new(Slide { distance }, 1, cost).write(part.whole()));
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

pub fn expect(op: &Expect, site: Site<'_>, lowering: &mut Lowering) {
    let task = Task::new(expect::Expect {}, 1, Cost::per_unit(60.0));
    let task =
        task.read(lowering.view(site.input(0)).whole()).read(lowering.constant(&op.values).whole());
    lowering.push(task);
}
