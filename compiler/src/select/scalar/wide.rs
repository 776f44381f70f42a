//! Convolutions and depthwise convolutions of int16 values.

use bytemuck::cast_slice;
use dunnock_kernels::tuned::scalar::loops::Gemm;
use dunnock_kernels::tuned::scalar::{TILE, WideConv, WideDepthwise};

use super::conv::{steps_in_runs, weights};
use super::{Timing, even_blocks, is_within_limits, overflows_lane};
use crate::select::int16::with_rescalers;
use crate::select::{Candidate, ConvSpec, DepthwiseSpec, Int16Filters, Units};
use crate::task::{Cost, literal};

literal!(tuned::scalar::WideConv<R> {
    window, input_channels, group_inputs, group_outputs, steps, tile, block, output, ..rescaler
});
literal!(tuned::scalar::WideDepthwise<R> { window, output, ..rescaler });

/// A deeper layer takes fewer pixels to a tile, so that its patches stay within this.
const PATCH_BYTES: usize = 8 << 10;

pub fn conv(spec: &ConvSpec<Int16Filters>, timing: &Timing) -> Option<Candidate> {
    let ConvSpec { window, input_channels, groups, ref filters } = *spec;
    let (depth, output) = (filters.depth(), filters.output);
    let pairs = filters.weights.chunks(depth).flat_map(|row| row.as_chunks().0);
    if !is_within_limits(&window, input_channels, depth) || pairs.copied().any(overflows_lane) {
        return None;
    }
    let (group_inputs, group_outputs) = (input_channels / groups, filters.channels.len() / groups);
    let (steps, block) = (depth.div_ceil(2), even_blocks(group_outputs, 16));
    let tile = (PATCH_BYTES / (8 * steps)).clamp(1, TILE / 2).min(window.pixels());
    Gemm { steps, pairs: tile, channels: block }.reach()?;

    // The loop takes 128 off each value.
    let mut filters = filters.clone();
    for (channel, row) in filters.channels.iter_mut().zip(spec.filters.weights.chunks(depth)) {
        channel.bias += 128 * row.iter().map(|&weight| i64::from(weight)).sum::<i64>();
    }
    let (kernel, rescalers) =
        with_rescalers!(filters, spec.filters.sums_fit_words(), |rescaler| {
            WideConv {
                window,
                input_channels,
                group_inputs,
                group_outputs,
                steps,
                tile,
                block,
                output,
                rescaler,
            }
        })?;
    let [gather, rescale, _] = timing.wide;
    let calls = timing.call * (2 * group_outputs.div_ceil(block)) as f64;
    let channel = 2.0 * timing.gemm[tile - 1] * (2 * steps) as f64
        + rescale
        + 0.5 * timing.channel / tile as f64;
    let gathering = gather * (depth + 2 * window.taps() + 6) as f64;
    let per_unit =
        (gathering + channel * group_outputs as f64 + calls / tile as f64) * groups as f64;
    Some(Candidate {
        kernel,
        units: Units::Pixels,
        cost: Cost { per_band: timing.call * groups as f64, per_unit, granule: tile },
        constants: vec![weights(&filters.weights, depth, &steps_in_runs(depth, depth)), rescalers],
        scratch_bytes: 8 * tile * (steps + block),
    })
}

pub fn depthwise(spec: &DepthwiseSpec<Int16Filters>, timing: &Timing) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels, multiplier, ref filters } = *spec;
    let (taps, output) = (window.taps(), filters.output);
    if multiplier > 1 || input_channels < 4 || !filters.sums_fit_words() {
        return conv(
            &ConvSpec { window, input_channels, groups: input_channels, filters: filters.clone() },
            timing,
        );
    }
    let by_tap = (0..taps).flat_map(|tap| filters.weights[tap..].iter().step_by(taps));
    let weights = Vec::from_iter(by_tap.map(|&weight| i16::from(weight)));
    let (kernel, rescalers) =
        with_rescalers!(filters, true, |rescaler| WideDepthwise { window, output, rescaler })?;
    let [gather, rescale, product] = timing.wide;
    let channels = input_channels.next_multiple_of(4) as f64;
    let per_unit = 2.0 * gather * taps as f64 + channels * (1.3 * rescale + product * taps as f64);
    is_within_limits(&window, input_channels, taps).then(|| Candidate {
        kernel,
        units: Units::Pixels,
        cost: Cost { per_band: timing.call, per_unit, granule: 1 },
        constants: vec![cast_slice(&weights).to_vec(), rescalers],
        scratch_bytes: 8 * taps,
    })
}
