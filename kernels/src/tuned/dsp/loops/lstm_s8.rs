//! The sums of an LSTM's gates with SMLAD, at 19 cycles for 16 products.
//!
//! Two gates share a halfword, as `256 * high + low`. SMLAD on the raw word sums that; after SXTB16
//! it sums `low` alone, and one subtraction at the end recovers `high`. For int16 values
//! the loop is `WIDE`: the shared sum has 64 bits, and the stream starts with each gate's own value.

use bytemuck::cast;
use dunnock_core::Fault;

use crate::general::recurrent::GATES;

/// The taps of a block, which are two words of values.
pub const BLOCK: usize = 4;

/// Computes the `sums` of consecutive cells. A cell's stream is four starting sums, then two words for
/// each word of `values`, which holds two halfwords.
#[inline(always)]
pub fn run<const WIDE: bool>(
    streams: &[u32],
    values: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    cfg_select! {
        dsp => { call::<WIDE>(streams, values, sums) }
        _ => { twin::<WIDE>(streams, values, sums) }
    }
}

/// Returns the words of a cell's stream.
#[inline(always)]
fn check(streams: &[u32], values: &[u32], cells: usize) -> Result<usize, Fault> {
    // A slice of words is too short for this to wrap.
    let words = values.len().wrapping_mul(2).wrapping_add(GATES);
    let whole = !values.is_empty() && values.len().is_multiple_of(BLOCK / 2) && cells > 0;
    if whole && words.checked_mul(cells) == Some(streams.len()) {
        Ok(words)
    } else {
        Err(Fault::Buffer)
    }
}

/// What [`run`] computes.
pub fn twin<const WIDE: bool>(
    streams: &[u32],
    values: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    let dot = |values: u32, weights: [i16; 2]| {
        let pairs = cast::<_, [i16; 2]>(values).into_iter().zip(weights);
        pairs.map(|(a, b)| i64::from(a) * i64::from(b)).sum::<i64>()
    };
    for (stream, sums) in streams.chunks(check(streams, values, sums.len())?).zip(sums) {
        let (&starts, weights) = stream.split_first_chunk::<GATES>().ok_or(Fault::Buffer)?;
        let mut pairs = cast::<_, [[i32; 2]; 2]>(starts).map(|[first, low]| match WIDE {
            true => ((i64::from(first) << 8) + i64::from(low), low),
            false => (first.into(), low),
        });
        for (&values, words) in values.iter().zip(weights.as_chunks::<2>().0) {
            for ((mixed, low), &word) in pairs.iter_mut().zip(words) {
                let halves: [i16; 2] = cast(word);
                *mixed += dot(values, halves);
                *low = low.wrapping_add(dot(values, halves.map(|half| (half as i8).into())) as i32);
            }
        }
        *sums = cast(pairs.map(|(mixed, low)| {
            let high = mixed - i64::from(low);
            [if WIDE { (high >> 8) as i32 } else { high as i32 >> 8 }, low]
        }));
    }
    Ok(())
}

/// The blocks in one pass of the loop, which keep it within 1 KB.
#[cfg(dsp)]
const UNROLL: usize = 13;

#[cfg(dsp)]
#[inline(always)]
fn call<const WIDE: bool>(
    streams: &[u32],
    values: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    check(streams, values, sums.len())?;
    let blocks = values.len() / (BLOCK / 2);
    let skipped = (UNROLL - 1).wrapping_sub(blocks.wrapping_sub(1) % UNROLL);
    let (values, sums) = (values.as_ptr_range(), sums.as_mut_ptr_range());
    // SAFETY: `check` has found a stream for each sum, with as many blocks as the values, and at least
    // one of each. `skipped` is less than a pass.
    unsafe {
        assembly::<WIDE>(streams.as_ptr(), values.start, values.end, sums.start, sums.end, skipped)
    };
    Ok(())
}

/// Each cell enters the unrolled loop `skipped` blocks in, so that its last pass is a whole one.
#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const WIDE: bool>(
    streams: *const u32,
    values: *const u32,
    values_end: *const u32,
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
    skipped: usize,
) {
    crate::tuned::routine::assembly!(["lstm_s8.s"], unroll = UNROLL, wide = WIDE)
}
