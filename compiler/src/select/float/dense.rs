//! Dense layers over one vector, and LSTMs.

use std::rc::Rc;

use bytemuck::cast_slice;
use dunnock_kernels::general::recurrent::{Float, GATES};
use dunnock_kernels::tuned::float::loops::Gemv;
use dunnock_kernels::tuned::float::{Clamp, Dense, LstmCells, Unit};

use super::{clamp, in_groups, padded};
use crate::ir::recurrent::LstmSizes;
use crate::select::{Candidate, FloatFilters, LstmNumbers, LstmSpec, Units};
use crate::task::{Cost, literal};

literal!(tuned::float::Dense { body, tail });
literal!(tuned::float::LstmCells { gates, precision });
literal!(tuned::float::loops::Gemv { unit, width, sparse, clamp });

/// The fewest outputs for which inputs are tested for zero.
const SPARSE_WIDTH: usize = 8;
/// The gates that an LSTM holds at once, in groups.
const GATE_GROUPS: usize = 4;
/// The cycles of a cell's five activations and its update.
const CELL_CYCLES: f64 = 600.0;

pub fn candidate(filters: &FloatFilters, unit: Unit) -> Option<Candidate> {
    let (outputs, depth) = (filters.biases.len(), filters.weights.len() / filters.biases.len());
    // A rectifier leaves many zeros, and a wide group pays for the test.
    let sparse = outputs >= SPARSE_WIDTH && filters.weights.iter().all(|it| it.is_finite());
    let (kernel, width) = loops(unit, outputs, sparse, clamp(filters.range))?;
    let cycles = cycles(unit, outputs, depth) / outputs.div_ceil(width) as f64;
    let weights = padded(in_groups(&filters.weights, depth, width), unit.overread(outputs));
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Runs(4 * width),
        cost: Cost { per_band: 150.0, ..Cost::per_unit(cycles) },
        constants: vec![weights, cast_slice(&filters.biases).to_vec()],
        scratch_bytes: 0,
    })
}

pub fn lstm(spec: &LstmSpec, unit: Unit) -> Option<Candidate> {
    let (&LstmNumbers::Float32 { clip, ref biases }, LstmSizes { inputs, cells, .. }) =
        (&spec.numbers, spec.sizes)
    else {
        return None;
    };
    let (gates, width) = loops(unit, GATES * cells, false, Clamp::OPEN)?;
    let mut weights = Vec::new();
    for (side, depth) in [inputs, cells].into_iter().enumerate() {
        let row = |index: usize| {
            &spec.weights[index % GATES][side][4 * depth * (index / GATES)..][..4 * depth]
        };
        let rows: Vec<f32> = (0..GATES * cells)
            .flat_map(|index| row(index).as_chunks().0)
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        weights.extend(in_groups(&rows, depth, width));
    }
    let products: f64 =
        [inputs, cells].map(|depth| cycles(unit, GATES * cells, depth)).iter().sum();
    Some(Candidate {
        kernel: spec.kernel(LstmCells { gates, precision: Float { clip } }),
        units: Units::Runs(4),
        cost: Cost {
            per_band: 500.0,
            per_unit: CELL_CYCLES + products / cells as f64,
            granule: width / GATES,
        },
        constants: vec![padded(weights.into_iter(), 0), cast_slice(biases).to_vec()],
        scratch_bytes: 4 * (GATE_GROUPS * width).min((GATES * cells).next_multiple_of(width)),
    })
}

/// The loops for so many `outputs`, and the width of a whole group.
fn loops(unit: Unit, outputs: usize, sparse: bool, clamp: Clamp) -> Option<(Dense, usize)> {
    let width = outputs.min(Gemv::GREATEST_WIDTH);
    let routine = |width| Gemv { unit, width, sparse, clamp }.on_host();
    Some((Dense { body: routine(width)?, tail: routine(outputs % width) }, width))
}

fn cycles(unit: Unit, outputs: usize, depth: usize) -> f64 {
    let groups = outputs.div_ceil(Gemv::GREATEST_WIDTH) as f64;
    match unit {
        Unit::Fpu => {
            (3.07 * outputs as f64 + 3.0 * groups) * depth as f64
                + 9.0 * outputs as f64
                + 20.0 * groups
        }
        Unit::Helium => {
            (4.0 * outputs.div_ceil(4) as f64 + groups) * depth as f64
                + 4.0 * outputs as f64
                + 20.0 * groups
        }
    }
}
