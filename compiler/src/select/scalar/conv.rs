//! Convolutions: the order in which each gather meets the inputs, and weights in that order.

use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::tuned::nibbles;
use dunnock_kernels::tuned::scalar::{Conv, Elements, Gather, Pixels, Runs, TILE};

use super::{Timing, bytes, even_blocks, is_within_limits, overflows_lane, requantize};
use crate::select::{Candidate, ConvSpec, Filters, Units, edge_share};
use crate::task::{Cost, Kernel, Literal, literal};

literal!(tuned::scalar::Pixels { channels });
literal!(tuned::scalar::Runs { window, channels, run, row_run });
literal!(tuned::scalar::Elements { window, channels, zero_point });
literal!(tuned::scalar::Conv<G: Literal> {
    gather, steps, tile, block, sweep, unpacked, group_inputs, group_outputs, output
}.checked());

/// A deeper layer takes fewer pixels to a tile, so that its patches stay within this.
const PATCH_BYTES: usize = 8 << 10;
/// The constants of a sweep that stay in the RP2040's cache: one of its two ways, or where that
/// holds few channels, whatever the loops leave of both.
const SWEEP_BYTES: [usize; 2] = [9 << 10, 13 << 10];
/// The channels that make up for gathering their inputs again, with each of those sizes.
const SWEEP_CHANNELS: [usize; 2] = [32, 8];
/// The room for the int4 weights of a block, unless two channels take more.
const UNPACKED_BYTES: usize = 2 << 10;
/// From this many channels on, runs are quick enough that a table of offsets is not worth its flash.
const LONG_RUN: usize = 12;

/// The two inputs of a step, as indices into a row of weights; `None` is a filler of weight zero.
pub type Step = [Option<usize>; 2];

/// With `nibbles`, the weights are int4 and stay packed.
pub fn candidates(spec: &ConvSpec, nibbles: bool, timing: &Timing) -> Vec<Candidate> {
    let ConvSpec { window, input_channels: channels, groups, ref filters } = *spec;
    let is_ragged = nibbles && groups > 1 && !(filters.channels.len() / groups).is_multiple_of(2);
    if is_ragged || !is_within_limits(&window, channels, filters.depth()) {
        return Vec::new();
    }
    let (run, zero_point) = (channels / groups, filters.input_zero_point as i8);
    let layer = Packer {
        spec,
        timing,
        nibbles,
        scales: requantize::pack(filters, 0..filters.channels.len(), 0),
    };
    let edge = edge_share(window);
    let mut candidates = Vec::new();

    let in_runs = steps_in_runs(filters.depth(), run);
    let runs_fit = in_runs.iter().all(|&step| fits_lanes(filters, step));
    let pointwise = spec.is_pointwise() && groups == 1;
    let copying = timing.im2col * filters.depth() as f64;
    if runs_fit && pointwise {
        let cycles = copying + timing.call / 4.0;
        let tiles =
            layer.candidates(Pixels { channels }, Conv::<Pixels>::fits, &in_runs, None, cycles);
        candidates.extend(tiles.into_iter().map(|it| Candidate { units: Units::Pointwise, ..it }));
    } else if runs_fit {
        let Window { rows, columns } = window;
        let joined = groups == 1 && columns.dilation == 1 && channels.is_multiple_of(2);
        let row_run = channels * if joined { columns.filter } else { columns.input + 1 };
        let by_tap = if joined { edge } else { 1.0 };
        let calls = 1.0 + by_tap * (columns.filter - 1) as f64;
        let cycles = copying + timing.call * (calls * (1.0 + rows.filter as f64 / 6.0) + 0.5) / 2.0;
        let gather = Runs { window, channels, run, row_run };
        let padding = vec![zero_point as u8; if joined { row_run } else { run }];
        candidates.extend(layer.candidates(
            gather,
            Conv::<Runs>::fits,
            &in_runs,
            Some(padding),
            cycles,
        ));
    }

    if !runs_fit || (!pointwise && run < LONG_RUN) {
        let steps = steps_that_fit(filters);
        let each = timing.pick[0] * (1.0 - edge) + timing.pick[1] * edge;
        let cycles = each * (2 * steps.len()) as f64 + timing.call;
        let (gather, table) = (Elements { window, channels, zero_point }, offsets(spec, &steps));
        candidates.extend(layer.candidates(
            gather,
            Conv::<Elements>::fits,
            &steps,
            Some(table),
            cycles,
        ));
    }
    candidates
}

/// The steps of `depth` inputs in runs of `run`, each rounded up to whole steps.
fn steps_in_runs(depth: usize, run: usize) -> Vec<Step> {
    let step = |start, at| [Some(start + at), (at + 1 < run).then_some(start + at + 1)];
    let steps = |start| (0..run).step_by(2).map(move |at| step(start, at));
    (0..depth).step_by(run).flat_map(steps).collect()
}

/// The steps of consecutive inputs, with a filler wherever two would overflow a lane.
fn steps_that_fit(filters: &Filters) -> Vec<Step> {
    let (mut steps, mut next) = (Vec::new(), 0);
    while next < filters.depth() {
        let both = [Some(next), Some(next + 1)];
        let fits = next + 1 < filters.depth() && fits_lanes(filters, both);
        steps.push(if fits { both } else { [Some(next), None] });
        next += 1 + usize::from(fits);
    }
    steps
}

fn fits_lanes(filters: &Filters, step: Step) -> bool {
    let [Some(first), Some(second)] = step else { return true };
    let mut rows = filters.weights.chunks(filters.depth());
    !rows.any(|row| overflows_lane([row[first], row[second]]))
}

/// The table of [`Elements`]. A filler reads the first input.
fn offsets(spec: &ConvSpec, steps: &[Step]) -> Vec<u8> {
    let (Window { rows, columns }, channels) = (spec.window, spec.input_channels);
    let run = channels / spec.groups;
    let column =
        |index: usize| index / run % columns.filter * columns.dilation * channels + index % run;
    let row =
        |index: usize| index / run / columns.filter * rows.dilation * columns.input * channels;
    bytes(steps.iter().flat_map(|step| {
        let [a, b] = step.map(|index| index.unwrap_or(0));
        [row(a) + column(a), row(b) + column(b), column(a), column(b)].map(|offset| offset as u32)
    }))
}

/// What the candidates for one layer have in common.
struct Packer<'a> {
    spec: &'a ConvSpec,
    timing: &'a Timing,
    nibbles: bool,
    scales: Vec<u8>,
}

impl Packer<'_> {
    /// The fastest tile, and one with less scratch if that is a full one. `gathering` is the cycles
    /// that `gather` takes for one pixel of one group.
    fn candidates<G: Gather + Copy>(
        &self,
        gather: G,
        fits: fn(&Conv<G>) -> bool,
        order: &[Step],
        table: Option<Vec<u8>>,
        gathering: f64,
    ) -> Vec<Candidate>
    where
        Conv<G>: Kernel,
    {
        let ConvSpec { window, input_channels, groups, ref filters } = *self.spec;
        let (steps, timing) = (order.len(), self.timing);
        let (group_inputs, group_outputs) =
            (input_channels / groups, filters.channels.len() / groups);
        let tile =
            (PATCH_BYTES / (8 * steps) * 2).clamp(2, TILE).min(window.pixels().next_multiple_of(2));
        let tiles = [tile].into_iter().chain((tile == TILE).then_some(TILE - 2));
        let output = filters.output;
        let packed = weights(&filters.weights, filters.depth(), order);
        let mut constants =
            vec![if self.nibbles { in_nibbles(packed) } else { packed }, self.scales.clone()];
        let channel_bytes = constants.iter().map(Vec::len).sum::<usize>() / filters.channels.len();
        constants.extend(table);
        let candidate = |tile: usize| {
            let rereads = timing.has_cache && window.pixels() > tile;
            let sweep = if rereads { sweep(group_outputs, channel_bytes) } else { group_outputs };
            let sweeps = group_outputs.div_ceil(sweep) as f64;
            // Shallow layers have the most to gain from fewer calls, and deep ones hardly notice the sums.
            let most = if (17..128).contains(&steps) { 16 } else { 32 };
            let (words, mut product) = (steps.div_ceil(2), timing.gemm[tile / 2 - 1]);
            let (sweep, block, unpacked) = if self.nibbles {
                let sweep = sweep.next_multiple_of(2);
                let block =
                    even_blocks(sweep, most.min(UNPACKED_BYTES / (4 * words))).next_multiple_of(2);
                product += timing.unpack / tile as f64;
                (sweep, block, block * words)
            } else {
                (sweep, even_blocks(sweep, most), 0)
            };
            let products = product * (2 * steps * group_outputs) as f64;
            let outputs = (timing.outputs(tile, sweep, block) * group_outputs as f64
                / sweep as f64
                + timing.call * sweeps)
                / tile as f64;
            // A cost counts whole tiles, though the last has only the pairs that it needs.
            let [needed, counted] = [2, tile].map(|step| window.pixels().next_multiple_of(step));
            let filled = needed as f64 / counted as f64;
            let per_unit = ((gathering * sweeps + products) * filled + outputs) * groups as f64;
            let per_band = timing.call * (1.0 + sweeps) * groups as f64;
            let kernel = Conv {
                gather,
                steps,
                tile,
                block,
                sweep,
                unpacked,
                group_inputs,
                group_outputs,
                output,
            };
            fits(&kernel).then(|| Candidate {
                kernel: Rc::new(kernel),
                units: Units::Pixels,
                cost: Cost { per_band, per_unit, granule: tile },
                constants: constants.clone(),
                scratch_bytes: 4 * (tile * (steps + block) + unpacked),
            })
        };
        tiles.filter_map(candidate).collect()
    }
}

/// How many of a group's `channels` to take in one sweep.
fn sweep(channels: usize, channel_bytes: usize) -> usize {
    let fitting = SWEEP_BYTES.map(|bytes| bytes / channel_bytes).into_iter().zip(SWEEP_CHANNELS);
    let mut worthwhile = fitting.filter(|(fitting, least)| fitting >= least);
    worthwhile.next().map_or(channels, |(fitting, _)| even_blocks(channels, fitting))
}

/// Each channel's weights in whole words: one step in the outer bytes and the next in the inner.
fn weights(rows: &[i8], depth: usize, order: &[Step]) -> Vec<u8> {
    let channel_bytes = 4 * order.len().div_ceil(2);
    let mut packed = vec![0; channel_bytes * (rows.len() / depth)];
    for (packed, row) in packed.chunks_mut(channel_bytes).zip(rows.chunks(depth)) {
        for (slot, &[first, second]) in (order.len() % 2..).zip(order) {
            let (word, inner) = (slot / 2 * 4, slot % 2);
            packed[word + inner] = first.map_or(0, |index| row[index] as u8);
            packed[word + 3 - inner] = second.map_or(0, |index| row[index] as u8);
        }
    }
    packed
}

fn in_nibbles(mut weights: Vec<u8>) -> Vec<u8> {
    weights.resize(weights.len().next_multiple_of(8), 0);
    let pairs = weights.as_chunks::<8>().0.iter().map(|&pair| bytemuck::cast(pair));
    pairs.flat_map(|pair| nibbles::pack(pair).expect("the weights are int4")).collect()
}
