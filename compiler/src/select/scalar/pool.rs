use std::rc::Rc;

use dunnock_kernels::base::Axis;
use dunnock_kernels::tuned::scalar::{AveragePool, MaxPool, Pool};

use super::{Timing, even_blocks};
use crate::select::{Candidate, PoolSpec, Units};
use crate::task::{Cost, Kernel, literal};

literal!(tuned::scalar::Pool { window, channels, clamp }.checked());
literal!(tuned::scalar::MaxPool { pool });
literal!(tuned::scalar::AveragePool { pool, tile, block });

/// The outputs that an average sums together.
const SUMS: usize = 64;
/// The kernel's reciprocal serves averages of fewer taps than this.
const AVERAGED: usize = 1 << 16;

pub fn candidate(spec: &PoolSpec, timing: &Timing) -> Option<Candidate> {
    let PoolSpec { window, channels, average, min, max } = *spec;
    let axes = [window.rows, window.columns];
    let taps: usize = axes.iter().map(|axis| axis.filter.min(axis.input)).product();
    let has_empty_window =
        |axis: &Axis| [0, axis.output - 1].iter().any(|&output| axis.covered(output).is_empty());
    if axes.iter().any(has_empty_window) || (average && taps >= AVERAGED) {
        return None;
    }

    let pool = Some(Pool { window, channels, clamp: [min, max] }).filter(Pool::fits)?;
    let block = if average { even_blocks(channels, SUMS) } else { channels };
    let run = if window.columns.output == 1 { window.rows.output } else { window.columns.output };
    let tile = if average { (SUMS / channels).clamp(1, run) } else { run };
    let tiles = channels.div_ceil(block) as f64 / tile as f64;
    let (fold, start) = (timing.pool[usize::from(average)], timing.pool_tile[usize::from(average)]);
    let pass = fold * (channels + 1) as f64 + timing.call / 2.0 * tiles;
    let passes = if average { taps.div_ceil(4) } else { (taps - 1).div_ceil(3).max(1) };
    // An average's division costs about as much as a pass.
    let dividing = if average { fold * channels as f64 } else { 0.0 };
    let per_unit = pass * passes as f64 + dividing + start * tiles;
    let cost = Cost { per_band: timing.band, per_unit, granule: 1 };
    let (kernel, scratch_bytes): (Rc<dyn Kernel>, _) = if average {
        (Rc::new(AveragePool { pool, tile, block }), 4 * tile * block)
    } else {
        (Rc::new(MaxPool { pool }), 0)
    };
    Some(Candidate { kernel, units: Units::Pixels, cost, constants: Vec::new(), scratch_bytes })
}
