//! The sums of an LSTM's four gates: a vector times four rows of weights for each cell.
//!
//! A cell's *stream* is four start values, then one word for each tap of the vector, which is padded
//! to whole blocks. The vector is first *prepared* into scratch, where the padding may hold noise.

use bytemuck::{cast, cast_slice_mut};
use dunnock_core::Fault;

use super::{Finish, GATES, GateRescale};
use crate::base::copy_u8;

/// One instruction set's loop, with its packing, for the values that `R` goes with.
pub trait GateSums<R: GateRescale>: Sync {
    /// The taps in a block; a multiple of four.
    const BLOCK: usize;
    /// The prepared taps in a word.
    const PER_WORD: usize;

    /// Packs the start values of a cell, or declines sums within these `magnitudes`.
    fn pack_starts(starts: [i32; GATES], _magnitudes: [u64; GATES]) -> Option<[u32; GATES]> {
        Some(cast(starts))
    }

    /// Packs one block of weights, given by tap, or declines them.
    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()>;

    /// Copies `values` into [`prepared_words`](Self::prepared_words) words. If `ALIGNED`, no access
    /// is unaligned.
    fn prepare<const ALIGNED: bool>(values: &[R::Value], prepared: &mut [u32]) {
        copy_u8::run::<ALIGNED>(bytemuck::cast_slice(values), cast_slice_mut(prepared));
    }

    /// Computes the `sums` of consecutive cells from their streams.
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault>;

    /// Does what [`Finish::apply`] does.
    fn finish(
        finish: &Finish<R>,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [R::Value],
    ) -> Result<(), Fault> {
        finish.apply(sums, memory, output)
    }

    /// The words that a vector of `taps` takes when it is prepared.
    fn prepared_words(taps: usize) -> usize {
        Self::stream_words(taps).wrapping_sub(GATES).checked_div(Self::PER_WORD).unwrap_or(0)
    }

    /// The words in one cell's stream.
    fn stream_words(taps: usize) -> usize {
        taps.checked_next_multiple_of(Self::BLOCK).unwrap_or(0).wrapping_add(GATES)
    }
}

/// Checks that there is a whole stream for each of `cells`, and returns the blocks in one.
#[inline(always)]
pub(crate) fn blocks<S: GateSums<R>, R: GateRescale>(
    streams: &[u32],
    prepared: &[u32],
    cells: usize,
) -> Result<usize, Fault> {
    let taps = prepared.len().checked_mul(S::PER_WORD).ok_or(Fault::Buffer)?;
    let whole = taps.checked_rem(S::BLOCK) == Some(0) && taps > 0 && cells > 0;
    let words = taps.checked_add(GATES).and_then(|words| words.checked_mul(cells));
    taps.checked_div(S::BLOCK)
        .filter(|_| whole && words == Some(streams.len()))
        .ok_or(Fault::Buffer)
}

/// Calls `sum` with each cell's start values and weights.
#[inline(always)]
pub(crate) fn each_cell<S: GateSums<R>, R: GateRescale>(
    streams: &[u32],
    prepared: &[u32],
    sums: &mut [[i32; GATES]],
    sum: impl Fn([i32; GATES], &[u32]) -> [i32; GATES],
) -> Result<(), Fault> {
    let taps = blocks::<S, R>(streams, prepared, sums.len())?.wrapping_mul(S::BLOCK);
    let mut rest = streams;
    for sums in sums {
        let (&starts, later) = rest.split_first_chunk::<GATES>().ok_or(Fault::Buffer)?;
        let weights;
        (weights, rest) = later.split_at_checked(taps).ok_or(Fault::Buffer)?;
        *sums = sum(cast(starts), weights);
    }
    Ok(())
}

/// Prepares int8 values as halfwords.
pub(crate) fn widen(values: &[i8], prepared: &mut [u32]) {
    let halves = cast_slice_mut::<_, i16>(prepared);
    halves.iter_mut().zip(values).for_each(|(half, &value)| *half = value.into());
}
