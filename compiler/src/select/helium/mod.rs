//! Offers the Helium kernels. Costs are instruction counts, read off the routines.

mod conv;
mod dense;
mod depthwise;
mod literals;
mod stream;

use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::tuned::helium::{Add, Pool, Reduce, Reduction, VECTOR, Walk};

use super::{AddSpec, Candidate, Filters, LinearAdd, PoolSpec, Spec, Units, edge_share};
use crate::target::Target;
use crate::task::Cost;

/// The largest pool whose window is unrolled, if no edge cuts it.
const MOST_UNROLLED_TAPS: usize = 16;

pub fn offer(spec: &Spec<'_>, _: &Target) -> Vec<Candidate> {
    match *spec {
        Spec::Conv(spec) => conv::candidates(spec),
        Spec::Depthwise(spec) => depthwise::candidates(spec),
        Spec::Dense(filters) => {
            [8, 4].into_iter().filter_map(|width| dense::candidate(filters, width)).collect()
        }
        Spec::Add(spec) => add(spec),
        Spec::Pool(spec) => pool(spec),
    }
}

fn add(spec: &AddSpec) -> Vec<Candidate> {
    let candidate = |LinearAdd { slopes, offset, shift }| {
        let kernel = Add { slopes, offset, shift, min: spec.output.min, max: spec.output.max };
        Candidate {
            kernel: Rc::new(kernel),
            units: Units::Runs(VECTOR),
            cost: Cost { per_band: 50.0, per_unit: 36.0, granule: 1 },
            constants: Vec::new(),
            scratch_bytes: 0,
        }
    };
    LinearAdd::find(spec).map(candidate).into_iter().collect()
}

fn pool(spec: &PoolSpec) -> Vec<Candidate> {
    let PoolSpec { window, channels, average, min, max } = *spec;
    let reductions: &[_] =
        if average { &[Reduction::Mean, Reduction::WideMean] } else { &[Reduction::Max] };
    let unroll = window.taps() <= MOST_UNROLLED_TAPS && edge_share(window) == 0.0;
    let unrolled = unroll.then_some([window.rows.filter, window.columns.filter]);
    let candidate = |&reduction: &Reduction| {
        let (lanes, per_tap, per_group) = match reduction {
            Reduction::Max => (16, 2, 8),
            Reduction::Mean => (16, 5, 24),
            Reduction::WideMean => (4, 2, 12),
        };
        let loops = if unroll { 0 } else { 3 * window.rows.filter + window.taps() };
        let group = per_group + loops + window.rows.filter + per_tap * window.taps();
        let calls = if window.columns.output == 1 { 0 } else { 100 / window.columns.output };
        let per_unit = (4 + calls + channels.div_ceil(lanes) * group) as f64;
        let reduce = Reduce::twin(channels, reduction, unrolled);
        Candidate {
            kernel: Rc::new(Pool { window, reduce, min, max }),
            units: Units::Pixels,
            cost: Cost { per_band: 100.0, per_unit, granule: 1 },
            constants: Vec::new(),
            scratch_bytes: 0,
        }
    };
    let exact = reductions.iter().filter(|reduction| window.taps() <= reduction.most_taps());
    exact.map(candidate).collect()
}

/// The walk of `window` over pixels of `channels` bytes.
fn walk(Window { rows, columns }: Window, channels: usize, filters: &Filters) -> Walk {
    let row_bytes = columns.input * channels;
    // A step that is never taken may be too large for the target's `usize`.
    let step = |count: usize, pixels: usize| if count > 1 { pixels } else { 1 };
    Walk {
        flat: false,
        columns: columns.output,
        row_bytes,
        column_step: step(columns.filter, columns.dilation) * channels,
        row_step: step(rows.filter, rows.dilation) * row_bytes,
        pixel_step: step(columns.output, columns.stride) * channels,
        line_step: step(rows.output, rows.stride) * row_bytes,
        left: columns.padding * channels,
        top: rows.padding * row_bytes,
        zero_point: filters.input_zero_point as i8,
    }
}
