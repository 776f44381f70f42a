//! Depthwise convolutions of any shape: which tiles a row has, and their records.

use std::rc::Rc;

use dunnock_kernels::base::Axis;
use dunnock_kernels::tuned::dsp::loops::Dw;
use dunnock_kernels::tuned::dsp::loops::dw_s8::Header;
use dunnock_kernels::tuned::dsp::{Depthwise, TileRun};

use super::{channels, clamp, clamp_cycles, requantize, wide_loads};
use crate::select::{Candidate, DepthwiseSpec, Numbers, Units, as_line, is_padded};
use crate::target::Target;
use crate::task::Cost;

/// A limit on the code, which is unrolled over a row of the filter once for each run of tiles.
const MAX_UNROLLED_TAPS: usize = 2048;

/// The cycles of a tile that do not depend on its channels.
const TILE_CYCLES: f64 = 110.0;

pub fn candidate(spec: &DepthwiseSpec<Numbers>, target: &Target) -> Option<Candidate> {
    let DepthwiseSpec { input_channels: channels, multiplier, ref filters, .. } = *spec;
    let line = as_line(spec.window);
    let window = line.unwrap_or(spec.window);
    let (rows, columns) = (window.rows, window.columns);
    let Axis { filter: width, stride, dilation, .. } = columns;
    let ((form, fitted), values) = (channels::fit_plain(filters)?, channels::values(filters));
    let pitch =
        if rows.filter > 1 { rows.dilation * columns.input * channels * values.size() } else { 0 };

    // With no padding to leave out, the zero point can go into the bias.
    let padded = is_padded(rows) || is_padded(columns);
    let zero_point = if padded { filters.input_zero_point() } else { 0 };
    let mut runs: Vec<TileRun> = Vec::new();
    let mut row_cycles = 0.0;
    for (index, start) in (0..columns.output).step_by(Dw::PIXELS).enumerate() {
        let pixels = Dw::PIXELS.min(columns.output - start);
        let taps =
            (0..pixels).flat_map(|at| (0..width).map(move |tap| at * stride + tap * dilation));
        let inside = columns.padding..columns.padding + columns.input;
        let mut read: Vec<_> = taps.filter(|at| inside.contains(&(start * stride + at))).collect();
        read.sort_unstable();
        let tile = Dw {
            pixels,
            first: read.first().copied().unwrap_or(0),
            end: read.last().map_or(0, |last| last + 1),
            height: rows.filter,
            width,
            stride,
            dilation,
            channels,
            multiplier,
            pitch,
            zero_point: zero_point as i8,
            form,
            values,
            wide_loads: wide_loads(target),
        };
        row_cycles += cycles(&tile, read, mean_rows_inside(rows));
        match runs.last_mut() {
            Some(run) if *run.dw.shape() == tile => run.end += 1,
            _ => runs.push(TileRun { end: index + 1, dw: tile.on_host()? }),
        }
    }
    if runs.len() * width > MAX_UNROLLED_TAPS {
        return None;
    }

    let mut records = Vec::new();
    for channel in spec.in_passes().map(|channel| &fitted[channel]) {
        let start = channel.folded_start(filters.input_zero_point() - zero_point);
        records.extend(bytemuck::bytes_of(&Header { start, scale: channel.scale }));
        records.extend(bytemuck::cast_slice::<i8, u8>(&channel.weights));
        records.resize(records.len().next_multiple_of(4), 0);
    }
    let clamp = clamp(filters.output()?, values, target);
    row_cycles += clamp_cycles(clamp) * (columns.output * fitted.len()) as f64;
    let (units, per_unit) = match line {
        Some(_) => (Units::RowRuns(Dw::PIXELS), row_cycles / runs.last()?.end as f64),
        None => (Units::Rows, row_cycles + 50.0),
    };
    Some(Candidate {
        kernel: Rc::new(Depthwise { window, line: line.is_some(), runs, clamp }),
        units,
        cost: Cost { per_band: 150.0, per_unit, granule: 1 },
        constants: vec![records],
        scratch_bytes: 0,
    })
}

fn mean_rows_inside(rows: Axis) -> f64 {
    let lost = |output| rows.extent() - rows.covered(output).len();
    let lost = (0..rows.output).map(lost).sum::<usize>() as f64 / rows.dilation as f64;
    (rows.filter as f64 - lost / rows.output as f64).max(0.0)
}

/// The cycles of a tile that multiplies the sorted positions `read` in each of `rows`.
fn cycles(tile: &Dw, mut read: Vec<usize>, rows: f64) -> f64 {
    let products = read.len();
    read.dedup();
    let loads = read.len() * if tile.zero_point == 0 { 1 } else { 2 };
    let row = (products + loads + 2 * tile.width + 5) as f64;
    let channel = 27.0 + rows * row + (1.0 + requantize::cycles(tile.form)) * tile.pixels as f64;
    (TILE_CYCLES + channel * tile.channels as f64) * tile.multiplier as f64
}
