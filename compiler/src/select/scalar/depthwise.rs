use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::tuned::scalar::{Channels, Depthwise, Depthwise3x3, TILE};

use super::timing::calls;
use super::{Timing, biased, bytes, even_blocks, is_within_limits, overflows_lane, requantize};
use crate::select::{Candidate, DepthwiseSpec, Units};
use crate::task::{Cost, literal};

literal!(tuned::scalar::Channels { inputs, multiplier, block });
literal!(tuned::scalar::Depthwise { window, channels, output }.checked());
literal!(tuned::scalar::Depthwise3x3 { window, channels, zero_point, output }.checked());

/// The sums that are held before they are requantized.
const SUMS: usize = 192;

pub fn candidates(spec: &DepthwiseSpec, timing: &Timing) -> Vec<Candidate> {
    if !is_within_limits(&spec.window, spec.input_channels, spec.filters.depth()) {
        return Vec::new();
    }
    let scales = requantize::pack(&spec.filters, spec.in_passes(), 0);
    let three_by_three =
        is_3x3(spec).then(|| three_by_three(spec, scales.clone(), timing)).flatten();
    three_by_three.into_iter().chain(any_window(spec, scales, timing)).collect()
}

fn channels(spec: &DepthwiseSpec, pixels: usize) -> Channels {
    let block = even_blocks(spec.input_channels, SUMS / pixels);
    Channels { inputs: spec.input_channels, multiplier: spec.multiplier, block }
}

fn padding(spec: &DepthwiseSpec, pixels: usize) -> Vec<u8> {
    vec![spec.filters.input_zero_point as u8; pixels * spec.input_channels]
}

fn any_window(spec: &DepthwiseSpec, scales: Vec<u8>, timing: &Timing) -> Option<Candidate> {
    let (window, filters, channels) = (spec.window, &spec.filters, channels(spec, TILE));
    let kernel =
        Some(Depthwise { window, channels, output: filters.output }).filter(Depthwise::fits)?;
    let (rows, columns) = (window.rows.filter, window.columns.filter);
    let by_column = || (0..columns).flat_map(|column| (column..rows * columns).step_by(columns));
    let weights = spec
        .in_passes()
        .flat_map(|channel| by_column().map(move |tap| filters.row(channel)[tap] as u8));
    let tile = TILE.min(window.pixels().next_multiple_of(2));
    let outputs = timing.outputs(tile, channels.inputs, channels.block) * spec.multiplier as f64;
    // Entering a tap in the table costs about as much as two channels' products.
    let products = timing.dw * (window.taps() * (filters.channels.len() + 2)) as f64;
    let per_unit = products + (outputs + 2.0 * timing.call) / tile as f64;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pixels,
        cost: Cost { per_band: 2.0 * timing.call, per_unit, granule: tile },
        constants: vec![weights.collect(), scales, padding(spec, 1)],
        scratch_bytes: 4 * TILE * (window.taps() + channels.block),
    })
}

/// Whether the layer suits [`Depthwise3x3`], whose windows have their centre column in the image.
fn is_3x3(spec: &DepthwiseSpec) -> bool {
    let Window { rows, columns } = spec.window;
    let fits = |row: &[i8]| (0..3).all(|column| !overflows_lane([row[column], row[3 + column]]));
    (rows.filter, columns.filter, columns.dilation) == (3, 3, 1)
        && [0, columns.output - 1].iter().all(|&output| columns.position(output, 1).is_some())
        && spec.filters.weights.chunks(9).all(fits)
}

fn three_by_three(spec: &DepthwiseSpec, scales: Vec<u8>, timing: &Timing) -> Option<Candidate> {
    let (window, filters) = (spec.window, &spec.filters);
    let (width, channels) = (window.columns.output, channels(spec, window.columns.output));
    let (zero_point, output) = (filters.input_zero_point as i8, filters.output);
    let kernel =
        Some(Depthwise3x3 { window, channels, zero_point, output }).filter(Depthwise3x3::fits)?;
    let weights = spec.in_passes().flat_map(|channel| {
        let row = filters.row(channel);
        let word = |taps: [usize; 4]| u32::from_le_bytes(taps.map(|tap| biased(row[tap])));
        [word([3, 4, 0, 1]), word([5, 6, 2, 8]), i32::from(row[7]).cast_unsigned()]
    });
    let padded = [(0, 0), (window.rows.output - 1, 2)]
        .iter()
        .any(|&(output, tap)| window.rows.position(output, tap).is_none());
    let padding = padding(spec, if padded { window.columns.input } else { 1 });
    let line = timing.dw3x3[window.columns.stride - 1] * (width * channels.inputs) as f64;
    let finding = timing.dw3x3_call * calls(width, channels.inputs, channels.block);
    let pass = line + finding + timing.outputs(width, channels.inputs, channels.block);
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Rows,
        cost: Cost { per_band: timing.call, per_unit: pass * spec.multiplier as f64, granule: 1 },
        constants: vec![bytes(weights), scales, padding],
        scratch_bytes: 4 * width * channels.block,
    })
}
