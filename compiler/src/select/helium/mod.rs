//! Offers the Helium kernels. Costs are cycles of a Cortex-M55.

mod conv;
mod dense;
mod depthwise;
mod literals;
mod scales;
mod stream;
pub mod zip;

use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::tuned::helium::loops::{self, Reduction};
use dunnock_kernels::tuned::helium::{Add, Lstm, Pool, VECTOR, Walk};

use super::{AddSpec, Candidate, LinearAdd, Numbers, PoolSpec, Spec, Units, edge_share, matmul};
use crate::target::Target;
use crate::task::{Cost, literal};

literal!(tuned::helium::Lstm {});

pub fn offer(spec: &Spec, _: &Target) -> Vec<Candidate> {
    match spec {
        Spec::Conv(spec) => conv::candidates(spec),
        Spec::Depthwise(spec) => depthwise::candidates(spec),
        Spec::Dense(numbers) => {
            [8, 4].into_iter().filter_map(|width| dense::candidate(numbers, width)).collect()
        }
        Spec::MatMul(spec) => {
            Vec::from_iter(matmul::candidate(spec, [260.0, 2.5, 7.5, 0.17], zip::byte_dots))
        }
        Spec::Add(spec, _) => add(spec),
        Spec::Pool(spec) => pool(spec),
        Spec::Lstm(spec) => {
            Vec::from_iter(spec.tuned::<Lstm>([[280.0, 217.0, 0.38], [280.0, 200.0, 0.66]]))
        }
        _ => Vec::new(),
    }
}

fn add(spec: &AddSpec) -> Vec<Candidate> {
    let candidate = |linear: LinearAdd| Candidate {
        kernel: Rc::new(Add { form: linear.clamped(&spec.output) }),
        units: Units::Runs(VECTOR),
        cost: Cost { per_band: 50.0, per_unit: 48.0, granule: 1 },
        constants: Vec::new(),
        scratch_bytes: 0,
    };
    LinearAdd::find(spec).map(candidate).into_iter().collect()
}

fn pool(spec: &PoolSpec) -> Vec<Candidate> {
    let PoolSpec { window, channels, average, min, max } = *spec;
    let reductions: &[_] =
        if average { &[Reduction::Mean, Reduction::WideMean] } else { &[Reduction::Max] };
    // Only windows that no edge cuts can be unrolled.
    let unrolled =
        (edge_share(window) == 0.0).then_some([window.rows.filter, window.columns.filter]);
    let candidate = |&reduction: &Reduction| {
        let on_host = |unrolled| loops::Pool { channels, reduction, unrolled }.on_host();
        let pool = on_host(unrolled).or_else(|| on_host(None))?;
        let (per_tap, per_group) = match reduction {
            Reduction::Max => (2, 11),
            Reduction::Mean => (8, 30),
            Reduction::WideMean => (4, 16),
        };
        let is_unrolled = pool.shape().unrolled.is_some();
        let loops = if is_unrolled { 0 } else { 3 * window.rows.filter + window.taps() };
        // Channels that do not fill the last group put every access under a predicate.
        let is_short = !channels.is_multiple_of(reduction.lanes());
        let predicates = if is_short { window.taps() + 2 } else { 0 };
        let group = per_group + loops + predicates + window.rows.filter + per_tap * window.taps();
        let calls = if window.columns.output == 1 { 0 } else { 140 / window.columns.output };
        let per_unit = (4 + calls + channels.div_ceil(reduction.lanes()) * group) as f64;
        Some(Candidate {
            kernel: Rc::new(Pool { window, pool, min, max }),
            units: Units::Pixels,
            cost: Cost { per_band: 190.0, per_unit, granule: 1 },
            constants: Vec::new(),
            scratch_bytes: 0,
        })
    };
    let exact = reductions.iter().filter(|reduction| window.taps() <= reduction.most_taps());
    exact.filter_map(candidate).collect()
}

/// The walk of `window` over pixels of `channels` bytes.
fn walk(Window { rows, columns }: Window, channels: usize, filters: &Numbers) -> Walk {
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
        zero_point: filters.input_zero_point() as i8,
    }
}
