//! Maximum and average pools.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::{Pool, Reduce, Routine};
use dunnock_kernels::tuned::pooling::window_step;

use super::{MAX_STEP, clamp, clamp_cycles};
use crate::select::{Candidate, PoolSpec, Units};
use crate::task::Cost;

/// The cycles to start a run of windows of one size.
const RUN_CYCLES: f64 = 130.0;

pub fn candidate(spec: &PoolSpec) -> Option<Candidate> {
    let PoolSpec { window, channels, average, min, max } = *spec;
    let Window { rows, columns } = window;
    let pitch = columns.input * channels;
    // A step that is never taken may be of any length.
    let stride = if window.pixels() > 1 { window_step(&window) } else { 1 };
    let [height, width] = [rows, columns].map(|axis| axis.filter.min(axis.input));
    let never_empty =
        |axis: Axis| [0, axis.output - 1].iter().all(|&output| !axis.covered(output).is_empty());
    let fits = channels >= 4
        && pitch.max(stride * channels) <= MAX_STEP
        && (!average || height * width <= Reduce::MAX_AVERAGED)
        && never_empty(rows)
        && never_empty(columns);
    if !fits {
        return None;
    }

    let along = if columns.output == 1 { rows } else { columns };
    let whole = (0..along.output).filter(|&at| along.covered(at).len() == along.filter).count();
    let runs = along.output - whole + whole.min(1);

    let words = (channels / 4).min(if average { 2 } else { 4 });
    let finish = if average { 14 } else { 2 };
    let block = 16 + words * finish + height * (6 + width * (5 + 3 * words));
    let clamp = clamp(min, max);
    let per_unit = (10 + channels.div_ceil(4 * words) * block) as f64
        + RUN_CYCLES * runs as f64 / along.output as f64
        + clamp_cycles(clamp) * channels as f64;
    let reduce = Routine::twin(Reduce { channels, pitch, stride, average });
    Some(Candidate {
        kernel: Rc::new(Pool { window, reduce, clamp }),
        units: Units::Pixels,
        cost: Cost { per_band: 80.0 + RUN_CYCLES / 2.0, per_unit, granule: 1 },
        constants: Vec::new(),
        scratch_bytes: 0,
    })
}
