//! Convolutions by Kronecker substitution, which pays for wide filters over a few channels.

use std::rc::Rc;

use bytemuck::cast_slice;
use dunnock_kernels::base::Window;
use dunnock_kernels::tuned::dsp::loops::kronecker_s8::{BIAS, Channel, TAPS, pair};
use dunnock_kernels::tuned::dsp::{Kronecker, Values, loops};

use super::one_shift::{OneShift, Shifted};
use super::requantize::Requantizer;
use super::{clamp, clamp_cycles, gemm};
use crate::select::{Candidate, ConvSpec, Units};
use crate::target::Target;
use crate::task::Cost;

/// A weight takes up to four bytes, so only small filters are worth it. They also stay cached.
const MAX_WEIGHT_BYTES: usize = 6 << 10;
/// The cycles of a band, of an output row, of a tile, and of a channel in a tile.
const BAND_CYCLES: f64 = 160.0;
const ROW_CYCLES: f64 = 330.0;
const TILE_CYCLES: f64 = 22.0;
const CHANNEL_CYCLES: f64 = 20.0;
/// The cycles to make the lines of an input row, and each pair in them.
const FILL_CYCLES: (f64, f64) = (65.0, 4.4);

pub fn candidate(spec: &ConvSpec, target: &Target) -> Option<Candidate> {
    let ConvSpec { window: window @ Window { rows, columns }, input_channels, ref filters, .. } =
        *spec;
    let (channels, phases) = (filters.channels.len(), columns.stride * input_channels);
    let (lines, steps) = (rows.filter * phases, columns.filter.div_ceil(columns.stride * TAPS));
    let filter = (2 * lines - phases) * 2 * steps;
    let size =
        |index| filters.row(index).iter().map(|&weight| i32::from(weight).abs()).sum::<i32>();
    let suits = (spec.groups, rows.dilation, columns.dilation) == (1, 1, 1)
        && columns.filter > 2 * columns.stride
        && 4 * filter * channels <= MAX_WEIGHT_BYTES
        && (0..channels).all(|index| 128 * size(index) < BIAS);
    let scales = suits.then(|| OneShift::fit(&Requantizer::all(filters), |_| false))??;

    let (sums, most) = (columns.output / 2 + 1, loops::Kronecker::MAX_COLUMNS);
    let (tiles, pitch, shift) = ((sums - 1) / most, sums + 2 * steps - 1, scales.shift);
    let body =
        loops::Kronecker { columns: most.min(sums), lines, steps, pitch, filter, channels, shift };
    let last = loops::Kronecker { columns: sums - tiles * most, ..body };
    let (zero_point, clamp) =
        (filters.input_zero_point, clamp(filters.output, Values::Int8, target));
    let [length, padding] = [columns.input, columns.padding].map(|pixels| pixels * input_channels);
    let pairs = loops::Pairs { length, padding, phases, pitch, zero_point: zero_point as i8 };
    let kernel = Kronecker {
        window,
        pairs: pairs.on_host()?,
        tiles,
        body: body.on_host()?,
        last: last.on_host()?,
        clamp,
    };
    let channel = |(index, &Shifted { start, line }): (usize, &Shifted)| {
        let sum: i32 = filters.row(index).iter().map(|&weight| i32::from(weight)).sum();
        Channel { start: start.wrapping_sub(zero_point * sum + BIAS), line, carry: 0 }
    };
    let records = Vec::from_iter(scales.channels.iter().enumerate().map(channel));
    let weights =
        Vec::from_iter((0..channels).flat_map(|index| pack(spec, filters.row(index), steps)));

    let (tiles, sums) = ((tiles + 1) as f64, sums as f64);
    let products = (lines * steps) as f64 * (3.0 * sums + 4.0 * tiles);
    let passes = 7.0 * (lines / body.body() - 1) as f64;
    let per_channel = products + 15.0 * sums + tiles * (CHANNEL_CYCLES + passes);
    let fill = FILL_CYCLES.0 + FILL_CYCLES.1 * (phases * pitch) as f64;
    let (fresh, outputs) = (rows.stride.min(rows.filter), (columns.output * channels) as f64);
    let per_row =
        ROW_CYCLES + tiles * TILE_CYCLES + channels as f64 * per_channel + fresh as f64 * fill;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Rows,
        cost: Cost {
            per_band: gemm::pace(target) * (BAND_CYCLES + (rows.filter - fresh) as f64 * fill),
            per_unit: gemm::pace(target) * per_row + (0.7 + clamp_cycles(clamp)) * outputs,
            granule: 1,
        },
        scratch_bytes: size_of_val(&records[..])
            + 4 * lines * pitch
            + (2 * sums as usize * channels).next_multiple_of(4),
        constants: vec![cast_slice(&weights).to_vec(), cast_slice(&records).to_vec()],
    })
}

/// One channel's weights: its rows, and all but the last again.
fn pack(spec: &ConvSpec, weights: &[i8], steps: usize) -> Vec<i32> {
    let (run, phases) =
        (weights.len() / spec.window.rows.filter, spec.window.columns.stride * spec.input_channels);
    let mut words = Vec::new();
    for row in weights.chunks(run).cycle().take(2 * spec.window.rows.filter - 1) {
        for phase in 0..phases {
            let tap = |index: usize| row.get(phase + index * phases).copied().unwrap_or(0);
            words.extend((0..2 * steps).map(|index| pair(tap(2 * index + 1), tap(2 * index))));
        }
    }
    words
}
