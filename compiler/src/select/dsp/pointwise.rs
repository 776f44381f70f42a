//! Pointwise convolutions, from the leanest way to those that spend scratch to spare the flash.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::loops::{Gemm, Gemv, Im2col};
use dunnock_kernels::tuned::dsp::{Blocks, Pointwise};

use super::blocks::{self, CACHED_BYTES, REREAD_CYCLES};
use super::stream::{Stream, vector_order};
use super::{clamp, clamp_cycles, gemm, wide_loads, words_would_fault};
use crate::select::{Candidate, ConvSpec, Units};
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
pub fn candidates(spec: &ConvSpec, target: &Target) -> Option<Vec<Candidate>> {
    let (channels, outputs) = (spec.input_channels, spec.filters.channels.len());
    if !spec.is_pointwise() || spec.groups > 1 || words_would_fault(channels, target) {
        return None;
    }
    let stream = Stream::new(&spec.filters, outputs)?;
    let steps = channels.div_ceil(2);
    let shape = gemm::shape(steps, 2 * steps, outputs, stream.format, target);
    let packed = stream.pack(0..outputs, &vector_order(channels));
    let (pixels, bytes) = (spec.window.pixels(), packed.len());

    let lean = blocks::cached(outputs, bytes);
    let mut ways = vec![(lean, None)];
    ways.extend(blocks::staged(lean, pixels, target).map(|blocks| (blocks, None)));
    for strip in STRIP_BYTES.map(|limit| strip(pixels, limit / (4 * steps))) {
        let cut = |limit| blocks::cut(outputs, bytes, limit, false);
        let staged = STAGED_BYTES.iter().filter_map(|&it| blocks::staged(cut(it), strip, target));
        for blocks in staged.chain([cut(CACHED_BYTES)]) {
            if blocks.count > 1 && !ways.contains(&(blocks, Some(strip))) {
                ways.push((blocks, Some(strip)));
            }
        }
    }
    let candidate = |(blocks, strip)| candidate(spec, shape, &packed, blocks, strip, target);
    ways.into_iter().map(candidate).collect()
}

/// The length of even strips of at most `longest` pixels, not counting an odd one at the end.
fn strip(pixels: usize, longest: usize) -> usize {
    let pairs = (pixels / 2).max(1);
    2 * pairs.div_ceil(pairs.div_ceil((longest / 2).max(1)))
}

/// The layer in `blocks`, which meet either a widened `strip` or the bytes of a whole band.
fn candidate(
    spec: &ConvSpec,
    shape: Gemm,
    packed: &[u8],
    blocks: Blocks,
    strip: Option<usize>,
    target: &Target,
) -> Option<Candidate> {
    let (channels, outputs) = (spec.input_channels, spec.filters.channels.len());
    let (pixels, bytes, count) = (spec.window.pixels(), packed.len(), blocks.count as f64);
    // An odd pixel gets a longer loop where there is sure to be one.
    let unroll = if pixels.is_multiple_of(2) { 2 } else { 8 };
    let (format, wide_loads) = (shape.format, wide_loads(target));
    let gemv = Gemv { depth: channels, widened: false, unroll, format, wide_loads };
    let im2col =
        Im2col { channels, input_step: channels, output_step: shape.distance, bytewise: false };
    let clamp = clamp(spec.filters.output.min, spec.filters.output.max, target);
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
        + blocks::pair_stalls(blocks, bytes, target)
        + pace * PAIR_CYCLES * count;
    let widenings = if strip.is_some() { 1.0 } else { count };
    let mut per_unit = pair / 2.0
        + widenings * gemm::widening_cycles(channels, false, target)
        + clamp_cycles(clamp) * outputs as f64;
    let mut round = pace * BLOCK_CYCLES * count + blocks::copy_cycles(blocks, bytes, target);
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
