//! Pointwise convolutions, from the leanest way to those that spend scratch to spare the flash.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::loops::{Gemm, Gemv, Im2col};
use dunnock_kernels::tuned::dsp::{Blocks, Pointwise, Values};

use super::blocks::{self, CACHED_BYTES, REREAD_CYCLES, Whole};
use super::stream::{Stream, vector_order};
use super::{channels, clamp, clamp_cycles, gemm, wide_loads, words_would_fault};
use crate::select::{Candidate, ConvSpec, Numbers, Units};
use crate::target::Target;
use crate::task::Cost;

/// The sizes of widened strips that are offered.
const STRIP_BYTES: [usize; 3] = [2560, 5120, 16384];
/// The sizes of the blocks that are copied beside those.
const STAGED_BYTES: [usize; 2] = [1280, 2560];
/// The cycles of a band, of each strip that it widens, of each block of a strip, and of each pair
/// of pixels in a block.
const BAND_CYCLES: f64 = 90.0;
const STRIP_CYCLES: f64 = 110.0;
const BLOCK_CYCLES: f64 = 150.0;
const PAIR_CYCLES: f64 = 17.0;

/// `None` if the layer is not for this kernel.
pub fn candidates(spec: &ConvSpec<Numbers>, target: &Target) -> Option<Vec<Candidate>> {
    let ((outputs, channels), values) = (spec.filters.size(), channels::values(&spec.filters));
    if !spec.is_pointwise() || spec.groups > 1 || words_would_fault(channels, values, target) {
        return None;
    }
    let stream = Stream::new(&spec.filters, outputs)?;
    let steps = channels.div_ceil(2);
    let shape = gemm::shape(steps, 2 * steps, outputs, stream.format, target);
    let packed = stream.pack(0..outputs, &vector_order(channels, values));
    let (pixels, whole) = (spec.window.pixels(), Whole::of(&stream, outputs, steps));

    let mut ways =
        Vec::from_iter(whole.ways(pixels, target).into_iter().map(|blocks| (blocks, None)));
    for strip in STRIP_BYTES.map(|limit| strip(pixels, limit / (4 * steps))) {
        let staged =
            STAGED_BYTES.iter().filter_map(|&it| blocks::staged(whole.cut(it), strip, target));
        for blocks in staged.chain([whole.cut(CACHED_BYTES)]) {
            if blocks.count > 1 && !ways.contains(&(blocks, Some(strip))) {
                ways.push((blocks, Some(strip)));
            }
        }
    }
    let candidate =
        |(blocks, strip)| candidate(spec, shape, &packed, (whole, blocks), strip, target);
    ways.into_iter().map(candidate).collect()
}

/// The length of even strips of at most `longest` pixels, not counting an odd one at the end.
fn strip(pixels: usize, longest: usize) -> usize {
    let pairs = (pixels / 2).max(1);
    2 * pairs.div_ceil(pairs.div_ceil((longest / 2).max(1)))
}

/// The layer in `blocks`, which meet either a widened `strip` or the bytes of a whole band.
fn candidate(
    spec: &ConvSpec<Numbers>,
    shape: Gemm,
    packed: &[u8],
    (whole, blocks): (Whole, Blocks),
    strip: Option<usize>,
    target: &Target,
) -> Option<Candidate> {
    let ((outputs, channels), values) = (spec.filters.size(), shape.format.values);
    let (pixels, bytes, count) = (spec.window.pixels(), whole.bytes, blocks.count as f64);
    // An odd pixel gets a longer loop where there is sure to be one.
    let unroll = if pixels.is_multiple_of(2) { 2 } else { 8 };
    let (format, widened) = (shape.format, values != Values::Int8);
    let gemv = Gemv {
        depth: channels,
        widened,
        unroll,
        format,
        wide_loads: wide_loads(target) && !widened,
    };
    let (input_step, output_step) = (channels * values.size(), shape.distance);
    let im2col = Im2col { channels, input_step, output_step, bytewise: false, values };
    let clamp = clamp(spec.filters.output()?, values, target);
    let kernel = Pointwise {
        outputs,
        blocks,
        strip: strip.unwrap_or(pixels.next_multiple_of(2)),
        im2col: im2col.on_host().filter(|_| strip.is_some()),
        gemm: Gemm { channels: if strip.is_some() { 0 } else { channels }, ..shape }.on_host()?,
        gemv: gemv.on_host()?,
        clamp,
    };

    let pace = gemm::pace(target);
    let pair = gemm::pair_cycles(&shape, outputs, target)
        + whole.pair_stalls(blocks, target)
        + pace * PAIR_CYCLES * count;
    let widenings = if strip.is_some() { 1.0 } else { count };
    let mut per_unit = pair / 2.0
        + widenings * gemm::widening_cycles(channels, false, values, target)
        + clamp_cycles(clamp) * outputs as f64;
    let mut round = pace * BLOCK_CYCLES * count + whole.copy_cycles(blocks, target);
    if let Some(strip) = strip {
        // The planner charges a band for its first reading, and the other strips read again.
        round += pace * STRIP_CYCLES;
        let later = (pixels / 2).div_ceil(strip / 2).saturating_sub(1) as f64;
        let spills = if bytes > CACHED_BYTES { 4.0 } else { 1.0 };
        per_unit += later * (round + spills * REREAD_CYCLES * bytes as f64) / pixels as f64;
    }
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pointwise,
        cost: Cost { per_band: pace * BAND_CYCLES + round, per_unit, granule: 2 },
        constants: vec![packed.to_vec()],
        scratch_bytes: blocks::scratch_bytes(blocks) + 4 * shape.steps * strip.unwrap_or(2),
    })
}
