//! Maximum and average pools.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, OutputRange, Window};
use dunnock_kernels::tuned::dsp::{Pool, Values, loops};
use dunnock_kernels::tuned::pooling::window_step;

use super::{clamp, clamp_cycles, words_would_fault};
use crate::select::{Candidate, PoolSpec, Units};
use crate::target::Target;
use crate::task::Cost;

/// The cycles to start a run of windows of one size.
const RUN_CYCLES: f64 = 130.0;

pub fn candidate(spec: &PoolSpec, target: &Target) -> Option<Candidate> {
    let PoolSpec { window, channels, average, min, max } = *spec;
    let Window { rows, columns } = window;
    let pitch = columns.input * channels;
    // A step that is never taken may be of any length.
    let stride = if window.pixels() > 1 { window_step(&window) } else { 1 };
    let [height, width] = [rows, columns].map(|axis| axis.filter.min(axis.input));
    let never_empty =
        |axis: Axis| [0, axis.output - 1].iter().all(|&output| !axis.covered(output).is_empty());
    let fits = !words_would_fault(channels, Values::Int8, target)
        && (!average || height * width <= loops::Pool::MAX_AVERAGED)
        && never_empty(rows)
        && never_empty(columns);
    if !fits {
        return None;
    }
    let pool = loops::Pool { channels, pitch, stride, average }.on_host()?;

    let along = if columns.output == 1 { rows } else { columns };
    let whole = (0..along.output).filter(|&at| along.covered(at).len() == along.filter).count();
    let runs = along.output - whole + whole.min(1);

    let words = pool.shape().block_words();
    let finish = if average { 14 } else { 2 };
    let block = 16 + words * finish + height * (6 + width * (5 + 3 * words));
    let clamp = clamp(OutputRange { zero_point: 0, min, max }, Values::Int8, target);
    let per_unit = (10 + channels.div_ceil(4 * words) * block) as f64
        + RUN_CYCLES * runs as f64 / along.output as f64
        + clamp_cycles(clamp) * channels as f64;
    Some(Candidate {
        kernel: Rc::new(Pool { window, pool, clamp }),
        units: Units::Pixels,
        cost: Cost { per_band: 40.0 + RUN_CYCLES / 2.0, per_unit, granule: 1 },
        constants: Vec::new(),
        scratch_bytes: 0,
    })
}
