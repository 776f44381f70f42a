//! Convolutions and depthwise convolutions of int16 values.

use dunnock_kernels::tuned::dots::GROUP;
use dunnock_kernels::tuned::scalar::loops::LIMIT;
use dunnock_kernels::tuned::scalar::{HalfwordDots, TILE, WideConv, WideDepthwise};

use super::{Timing, is_within_limits};
use crate::select::int16::with_rescalers;
use crate::select::{Candidate, ConvSpec, DepthwiseSpec, Int16Filters, Units, dots};
use crate::task::{Cost, literal};

literal!(tuned::scalar::WideConv<R> {
    window, input_channels, group_inputs, group_outputs, depth, tile, block, output, ..rescaler
});
literal!(tuned::scalar::WideDepthwise<R> { window, output, ..rescaler });

/// The most that the windows of a tile take, and the weights of a block, unless one alone takes more.
const TILE_BYTES: usize = 4 << 10;

pub fn conv(spec: &ConvSpec<Int16Filters>, timing: &Timing) -> Option<Candidate> {
    let ConvSpec { window, input_channels, groups, ref filters } = *spec;
    let (depth, output) = (filters.depth(), filters.output);
    if !is_within_limits(&window, input_channels, depth) {
        return None;
    }
    let (group_inputs, group_outputs) = (input_channels / groups, filters.channels.len() / groups);
    let block = (TILE_BYTES / depth).clamp(1, group_outputs.min(64)).next_multiple_of(GROUP);
    // Tiles gain nothing where all the weights stay in the cache.
    let pixels = if group_outputs * depth > TILE_BYTES { TILE.min(window.pixels()) } else { 1 };
    let tile = (TILE_BYTES / (2 * depth)).clamp(1, pixels);
    let (kernel, rescalers) = with_rescalers!(filters, filters.sums_fit_words(), |rescaler| {
        WideConv {
            window,
            input_channels,
            group_inputs,
            group_outputs,
            depth,
            tile,
            block,
            output,
            rescaler,
        }
    })?;
    let by_group = filters.weights.chunks(group_outputs * depth);
    let weights: Option<Vec<_>> =
        by_group.map(|own| dots::pack::<HalfwordDots>(own, depth)).collect();
    let ([gather, rescale, _], [per_group, per_input]) = (timing.wide, timing.dots[0]);
    let per_group = if filters.sums_fit_words() { GROUP as f64 * rescale } else { per_group };
    let products = group_outputs.div_ceil(GROUP) as f64 * (per_group + per_input * depth as f64);
    let calls = timing.call * group_outputs.div_ceil(block) as f64;
    let gathering = gather * (depth + 3 * window.taps() + 6) as f64;
    let per_unit = (gathering + products + calls) * groups as f64;
    Some(Candidate {
        kernel,
        units: Units::Pixels,
        cost: Cost { per_band: timing.call * groups as f64, per_unit, granule: tile },
        constants: vec![weights?.concat(), rescalers],
        scratch_bytes: 4 * block + (2 * tile * depth).next_multiple_of(4),
    })
}

pub fn depthwise(spec: &DepthwiseSpec<Int16Filters>, timing: &Timing) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels, multiplier, ref filters } = *spec;
    let (taps, output) = (window.taps(), filters.output);
    if multiplier > 1 || !(GROUP..LIMIT).contains(&input_channels) || !filters.sums_fit_words() {
        return conv(
            &ConvSpec { window, input_channels, groups: input_channels, filters: filters.clone() },
            timing,
        );
    }
    let firsts = (0..input_channels).step_by(GROUP).map(|first| first.min(input_channels - GROUP));
    let group = |first: usize| {
        dots::pack::<HalfwordDots>(&filters.weights[first * taps..][..GROUP * taps], taps)
    };
    let weights = firsts.map(group).collect::<Option<Vec<_>>>()?.concat();
    let (kernel, rescalers) =
        with_rescalers!(filters, true, |rescaler| WideDepthwise { window, output, rescaler })?;
    let [gather, rescale, product] = timing.wide;
    let channels = input_channels.next_multiple_of(4) as f64;
    let per_unit = 2.0 * timing.call
        + 4.0 * gather * taps as f64
        + channels * (rescale + product * taps as f64);
    is_within_limits(&window, input_channels, taps).then(|| Candidate {
        kernel,
        units: Units::Pixels,
        cost: Cost { per_band: timing.call, per_unit, granule: 1 },
        constants: vec![weights, rescalers],
        scratch_bytes: 4 * input_channels + 8 * taps,
    })
}
