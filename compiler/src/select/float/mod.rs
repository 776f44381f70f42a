//! Offers the float32 kernels, to cores that have an FPU.

mod dense;
mod windowed;

use std::rc::Rc;

use dunnock_kernels::general::weighted::Float;
use dunnock_kernels::tuned::float::loops::{self, Operation};
use dunnock_kernels::tuned::float::{Clamp, Unit, Zip};
use dunnock_kernels::tuned::zip::Side;

use super::{Candidate, Elementwise, Numbers, Spec};
use crate::target::{Isa, Target};
use crate::task::{literal, variants};

literal!(tuned::float::Clamp { min, max });
literal!(tuned::float::Zip { zip, row });
literal!(tuned::float::loops::Zip { unit, operation, sides, clamp });
variants!(tuned::float::Unit);
variants!(tuned::float::loops::Operation);

pub fn offer(spec: &Spec, target: &Target) -> Vec<Candidate> {
    let candidate = unit(target).and_then(|unit| match spec {
        Spec::Conv(spec) => windowed::conv(spec, unit),
        Spec::Depthwise(spec) => windowed::depthwise(spec, unit),
        Spec::WidePool(spec) => windowed::pool(spec, unit),
        Spec::Dense(Numbers::Float(filters)) => dense::candidate(filters, unit),
        Spec::Lstm(spec) => dense::lstm(spec, unit),
        _ => None,
    });
    Vec::from_iter(candidate)
}

/// The layer for arithmetic on two inputs, if the target has one.
pub fn zip(
    operation: Operation,
    sides: [Side; 2],
    row: Option<usize>,
    (min, max): (f32, f32),
    target: &Target,
) -> Option<Elementwise> {
    let unit = unit(target)?;
    let zip = loops::Zip { unit, operation, sides, clamp: Clamp { min, max } }.on_host()?;
    let cycles = if unit == Unit::Fpu { 10.0 } else { 3.5 };
    Some(Elementwise { kernel: Rc::new(Zip { zip, row }), cycles, per_row: 15.0 })
}

/// What does the target's float arithmetic, if the loops can use it.
fn unit(target: &Target) -> Option<Unit> {
    let vectors = target.isa == Isa::Helium && target.vector_float;
    (target.fpu && target.isa >= Isa::Dsp).then_some(if vectors { Unit::Helium } else { Unit::Fpu })
}

fn clamp(Float { min, max }: Float) -> Clamp {
    Clamp { min, max }
}

/// Rows of `depth` weights as `[group][input][channel]`, in groups of `width` and a narrower last one.
fn in_groups(rows: &[f32], depth: usize, width: usize) -> impl Iterator<Item = f32> {
    rows.chunks(width * depth)
        .flat_map(move |group| {
            (0..depth).flat_map(move |input| group[input..].iter().step_by(depth))
        })
        .copied()
}

/// The bytes of `weights`, with what the loops read after them.
fn padded(weights: impl Iterator<Item = f32>, overread: usize) -> Vec<u8> {
    weights.chain(std::iter::repeat_n(0.0, overread)).flat_map(f32::to_le_bytes).collect()
}
