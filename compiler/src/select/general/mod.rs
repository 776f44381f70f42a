//! The general kernels, which take any layer on any core.

mod lstm;
mod pool;
mod weighted;

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_kernels::general::elementwise::{
    Add, CommonScale, Grid, InputScale, MAX_AXES, Requantized, Zip,
};

use super::{AddSpec, Candidate, Spec, Units};
use crate::target::Target;
use crate::task::{Cost, Kernel};

/// Always one candidate.
pub fn offer(spec: &Spec, _: &Target) -> Vec<Candidate> {
    vec![match spec {
        Spec::Conv(spec) => weighted::conv(spec),
        Spec::Depthwise(spec) => weighted::depthwise(spec),
        Spec::Dense(numbers) => weighted::dense(numbers),
        Spec::MatMul(spec) => weighted::matmul(spec),
        Spec::Conv3d(spec) => weighted::conv3d(spec),
        Spec::Transposed(spec) => weighted::transposed(spec),
        Spec::Add(spec, elements) => add(spec, *elements),
        Spec::Pool(spec) => pool::int8(spec),
        Spec::WidePool(spec) => pool::wide(spec),
        Spec::Lstm(spec) => lstm::candidate(spec),
    }]
}

/// A candidate with neither constants nor scratch, whose units each take `cycles`.
fn bare(kernel: Rc<dyn Kernel>, units: Units, cycles: f64) -> Candidate {
    Candidate {
        kernel,
        units,
        cost: Cost::per_unit(cycles),
        constants: Vec::new(),
        scratch_bytes: 0,
    }
}

fn add(spec: &AddSpec, elements: usize) -> Candidate {
    let AddSpec { zero_points, multipliers, multiplier, output } = *spec;
    let inputs = [0, 1]
        .map(|side| InputScale { zero_point: zero_points[side], multiplier: multipliers[side] });
    let sum = CommonScale { shift: AddSpec::HEADROOM, inputs, function: Add {} };
    let mut lengths = [1; MAX_AXES];
    lengths[0] = elements;
    let function = Requantized { function: sum, multiplier, output };
    let kernel =
        Zip::<i8, i8, _> { grid: Grid { lengths }, missing: [0; 2], function, types: PhantomData };
    bare(Rc::new(kernel), Units::Runs(1), 80.0)
}
