//! The scalar kernels' matrix product, on operands that are packed a piece at a time.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::loops::gemm_s8::Job;
use super::{GROUP, Sums};
use crate::base::{copy, from_mut, part, part_mut};
use crate::tuned::scalar::TILE;
use crate::tuned::scalar::loops::Gemm;

/// The values of a piece, and the channels that are multiplied together.
const PIECE: usize = 32;
const CHANNELS: usize = 2;

/// Does a job whose weights hold no -128.
#[inline(never)]
pub fn multiply(
    Job { inputs, weights, pitches: [input_pitch, pitch], depth, channels, sums }: Job<'_>,
) -> Result<(), Fault> {
    let mut patches = [0; PIECE * TILE / 2];
    let mut words = [0u32; PIECE / 4 * CHANNELS];
    let mut products = [0; CHANNELS * TILE];
    for (tile, sums) in sums.chunks_mut(TILE).enumerate() {
        let (pairs, mut done) = (sums.len().div_ceil(2), 0);
        while let length @ 1.. = PIECE.min(depth.wrapping_sub(done)) {
            let quads = length.div_ceil(4);
            for pair in 0..pairs {
                let values = |pixel: usize| {
                    let pixel =
                        pixel.min(sums.len().wrapping_sub(1)).wrapping_add(tile.wrapping_mul(TILE));
                    part(inputs, pixel.wrapping_mul(input_pitch).wrapping_add(done), length)
                };
                interleave([values(2 * pair)?, values(2 * pair + 1)?], [pair, pairs], &mut patches);
            }
            let mut first = 0;
            while let count @ 1.. = CHANNELS.min(channels.wrapping_sub(first)) {
                let mut at = first.wrapping_mul(pitch).wrapping_add(done);
                for channel in 0..count {
                    // What follows the weights in their last word meets inputs of zero.
                    let row = cast_slice_mut(from_mut(&mut words, channel.wrapping_mul(quads))?);
                    copy::copy::<true>(
                        cast_slice(part(weights, at, length)?),
                        part_mut(row, 0, length)?,
                    )?;
                    at = at.wrapping_add(pitch);
                }
                Gemm { steps: 2 * quads, pairs, channels: count }.run(
                    &patches,
                    &words,
                    &mut products,
                )?;
                add(&products, 2 * pairs, first..first.wrapping_add(count), sums)?;
                first = first.wrapping_add(count);
            }
            done = done.wrapping_add(length);
        }
    }
    Ok(())
}

/// Adds products that lie channel by channel, `pitch` apart, to the sums of some `channels`.
#[inline(never)]
fn add(
    products: &[i32],
    pitch: usize,
    channels: Range<usize>,
    sums: &mut [Sums],
) -> Result<(), Fault> {
    let mut at = 0;
    for lane in channels.start..channels.end.min(GROUP) {
        for (&product, sums) in part(products, at, sums.len())?.iter().zip(&mut *sums) {
            sums[lane] = sums[lane].wrapping_add(product);
        }
        at = at.wrapping_add(pitch);
    }
    Ok(())
}

/// Puts two pixels' values in the lanes of their words, in the order that meets a plain word of weights.
#[inline(never)]
fn interleave([low, high]: [&[i8]; 2], [pair, pairs]: [usize; 2], patches: &mut [i32]) {
    let both = |low: i8, high: i8| i32::from(low).wrapping_add(i32::from(high) << 16);
    let (slots, mut at) = (patches.as_chunks_mut::<2>().0, pair);
    let mut put = |words| {
        if let Some(slot) = slots.get_mut(at) {
            *slot = words;
        }
        at = at.wrapping_add(pairs);
    };
    let ((low, low_rest), (high, high_rest)) = (low.as_chunks::<4>(), high.as_chunks::<4>());
    for (low, high) in low.iter().zip(high) {
        put([both(low[0], high[0]), both(low[3], high[3])]);
        put([both(low[1], high[1]), both(low[2], high[2])]);
    }
    if !low_rest.is_empty() {
        let word =
            |at| low_rest.get(at).zip(high_rest.get(at)).map_or(0, |(&low, &high)| both(low, high));
        put([word(0), 0]);
        put([word(1), word(2)]);
    }
}
