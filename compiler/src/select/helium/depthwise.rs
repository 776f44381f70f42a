//! Depthwise convolutions.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::helium::loops::{Dw, Lanes};
use dunnock_kernels::tuned::helium::{Depthwise, MultipliedDepthwise, Walk};

use super::stream::Packer;
use super::{conv, walk};
use crate::select::{Candidate, ConvSpec, DepthwiseSpec, Numbers, Units, as_line, edge_share};
use crate::task::Cost;

/// The scratch for a tile of a layer that takes several passes.
const TILE_BYTES: usize = 256;
/// The most multiply-accumulates in a row that is one unit, so that steps stay bounded.
const MOST_ROW_MACS: usize = 50_000;
/// The cycles of each of the loop's instructions, some of which wait for their pipe.
const PACE: f64 = 1.17;

type Spec = DepthwiseSpec<Numbers>;

pub fn candidates(spec: &Spec) -> Vec<Candidate> {
    let offer = |lanes: Lanes| match lanes {
        _ if lanes.types().size() != spec.filters.element_bytes() => None,
        Lanes::TwoPixels => two_pixels(spec),
        _ if spec.multiplier == 1 << lanes.sharing() => one_pass(spec, lanes),
        Lanes::Sixteen | Lanes::Eight => several_passes(spec, lanes),
        Lanes::Doubled | Lanes::Quadrupled | Lanes::Halfwords => None,
    };
    let mut candidates: Vec<_> = Lanes::ALL.into_iter().filter_map(offer).collect();
    // Dot products win where too few channels fill the lanes, or where each has many filters.
    if candidates.is_empty() || spec.multiplier > 1 {
        let DepthwiseSpec { window, input_channels, ref filters, .. } = *spec;
        let (groups, filters) = (input_channels, filters.clone());
        candidates.extend(conv::candidates(&ConvSpec { window, input_channels, groups, filters }));
    }
    candidates
}

fn one_pass(spec: &Spec, lanes: Lanes) -> Option<Candidate> {
    let channels = Vec::from_iter(0..spec.filters.size().0);
    Some(pack(spec, lanes, &channels, 1)?.1)
}

fn two_pixels(spec: &Spec) -> Option<Candidate> {
    let (flat, channels) = (as_line(spec.window), spec.input_channels);
    let across @ Axis { input, output, stride, .. } = flat.unwrap_or(spec.window).columns;
    let applies = (spec.multiplier, stride, output % 2) == (1, 1, 0)
        && input >= across.extent()
        && (flat.is_some() || output * spec.filters.weights()?.len() <= MOST_ROW_MACS);
    // The filters are stored twice, which is worth it only if it saves a group.
    if !applies || (2 * channels).div_ceil(16) == 2 * channels.div_ceil(16) {
        return None;
    }
    let (mut kernel, candidate) =
        pack(spec, Lanes::TwoPixels, &Vec::from_iter(0..channels).repeat(2), 1)?;
    (kernel.walk.columns, kernel.walk.pixel_step) = (output / 2, 2 * channels);
    let units;
    (units, kernel.unit) =
        if flat.is_some() { (Units::RowRuns(2), 1) } else { (Units::Rows, output / 2) };
    let cost = Cost { per_unit: candidate.cost.per_unit * kernel.unit as f64, ..candidate.cost };
    Some(Candidate { kernel: Rc::new(kernel), units, cost, ..candidate })
}

/// A pass for each multiple of the input channels.
fn several_passes(spec: &Spec, lanes: Lanes) -> Option<Candidate> {
    let DepthwiseSpec { input_channels: channels, multiplier, .. } = *spec;
    let (pass, candidate) = pack(spec, lanes, &Vec::from_iter(spec.in_passes()), multiplier)?;
    let tile = (TILE_BYTES / channels).max(1);
    let Cost { per_band, per_unit, granule } = candidate.cost;
    let per_unit = per_unit + per_band / 2.0 / tile as f64 + 7.0 * channels as f64;
    let passes = multiplier as f64;
    Some(Candidate {
        kernel: Rc::new(MultipliedDepthwise { pass, multiplier, tile }),
        cost: Cost { per_band: passes * per_band, per_unit: passes * per_unit, granule },
        scratch_bytes: candidate.scratch_bytes + (tile * channels).next_multiple_of(4),
        ..candidate
    })
}

/// The kernel that computes one of `passes` over the output `channels`, and its candidate with the
/// streams of them all.
fn pack(
    spec: &Spec,
    lanes: Lanes,
    channels: &[usize],
    passes: usize,
) -> Option<(Depthwise, Candidate)> {
    let (filters, size) = (&spec.filters, lanes.types().size());
    let (outputs, width) = (channels.len() / passes * size, lanes.outputs());
    let flat = as_line(spec.window);
    let window = flat.unwrap_or(spec.window);
    if outputs < width {
        return None;
    }
    let packer = Packer::new(filters)?;
    let overflows = |row: &[i8]| row.windows(2).any(|pair| pair == [i8::MIN; 2]);
    let shape = Dw {
        rows: window.rows.filter,
        columns: window.columns.filter,
        lanes,
        overlap: outputs.next_multiple_of(width) - outputs,
        paired: !filters.weights()?.chunks(window.taps()).any(overflows),
        form: packer.scales.form,
    };
    let (dw, whole_groups) = (shape.on_host()?, (outputs / width).try_into().ok()?);
    let stream =
        channels.chunks(outputs / size).flat_map(|pass| packer.taps(pass, lanes)).collect();
    let walk = Walk { flat: flat.is_some(), ..walk(window, spec.input_channels * size, filters) };
    let kernel = Depthwise { walk, dw, whole_groups, unit: 1, limits: packer.scales.limits };
    let candidate = Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pixels,
        cost: cost(&shape, outputs, packer.scales.surcharge(), window),
        constants: vec![stream],
        scratch_bytes: 4 * shape.reach()?.lengths(whole_groups).scratch,
    };
    Some((kernel, candidate))
}

fn cost(shape: &Dw, outputs: usize, surcharge: f64, window: Window) -> Cost {
    let Dw { rows, columns, lanes, .. } = *shape;
    let (taps, quads) = (shape.taps() as f64, (lanes.channels() / 4) as f64);
    let tabled = if shape.is_tabled() { taps } else { 0.0 };
    let per_tap = match lanes {
        Lanes::Halfwords => 6.0,
        _ => 2.0 + 1.5 * quads + f64::from(lanes.sharing().min(1)),
    };
    let per_group = taps * per_tap + 1.75 * tabled + quads * (9.0 + surcharge);
    let groups = outputs.div_ceil(lanes.outputs()) as f64;
    let step_back = if shape.overlap > 0 { 18.0 } else { 0.0 };
    let half_taps = if lanes == Lanes::TwoPixels { 2 * (20 + 14 * rows) } else { 0 };
    let edge = (5 + columns.div_ceil(4) * (8 + 7 * rows) + half_taps) as f64;
    Cost {
        per_band: 220.0 + 2.0 * (groups + tabled),
        per_unit: PACE * (24.0 + edge_share(window) * edge + step_back + groups * per_group),
        granule: 1,
    }
}
