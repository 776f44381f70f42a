//! Divides a stream into blocks of channels, so that a band reads each weight from flash once.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut, try_cast_slice_mut};
use dunnock_core::Fault;

use super::loops::copy_s32;
use super::stream::GROUP;
use crate::base::{cut, from, part_mut};
use crate::tuned::nibbles;

/// How a convolution's [`stream`](super::stream) is divided. All pixels meet one block before any
/// meets the next, so the block stays in the cache, or in the scratch where there is no such cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocks {
    /// How many there are.
    pub count: usize,
    /// The channels of each but the last, which are whole groups.
    pub outputs: usize,
    /// The words of the stream that those take.
    pub words: usize,
    /// Whether a block is copied to the first `words` of the scratch.
    pub staged: bool,
    /// Blocks of int4 weights are staged, and the copy unpacks them.
    pub nibbles: Option<Nibbles>,
}

type Unpack =
    for<'a> fn(&Blocks, usize, &[i32], [usize; 2], &'a mut [i32]) -> Result<&'a [i32], Fault>;

/// The layout of a stream of int4 weights.
#[derive(Clone, Copy, Debug)]
pub struct Nibbles {
    /// The words in each group that hold nibbles, and those that hold scales.
    pub words: [usize; 2],
    /// A pointer, so that only a model with such weights links the code.
    unpack: Unpack,
}

impl Nibbles {
    /// The layout with these [`words`](Self::words).
    pub const fn new(words: [usize; 2]) -> Self {
        Self { words, unpack: Blocks::unpack }
    }
}

impl PartialEq for Nibbles {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

impl Blocks {
    /// With fewer pixels than this, a copy saves less than it costs.
    pub const MIN_STAGED_PIXELS: usize = 12;

    /// Cuts the scratch into the room for a block and the widened pixels.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn divide<'a>(
        &self,
        scratch: &'a mut [i32],
    ) -> Result<(&'a mut [i32], &'a mut [i16]), Fault> {
        let words = if self.staged { self.words } else { 0 };
        let (room, widened) = scratch.split_at_mut_checked(words).ok_or(Fault::Buffer)?;
        Ok((room, try_cast_slice_mut(widened).map_err(|_| Fault::Buffer)?))
    }

    /// The block that comes `nth` in a `round` of them all. Every other round goes backwards, so that
    /// it starts with what the cache still holds.
    #[inline(always)]
    pub(super) fn in_turn(&self, round: usize, nth: usize) -> usize {
        if round & 1 == 0 { nth } else { self.count.wrapping_sub(1).wrapping_sub(nth) }
    }

    /// The channels of block `index`, among `outputs` in all.
    #[inline(always)]
    pub(super) fn channels(&self, index: usize, outputs: usize) -> Range<usize> {
        let first = index.wrapping_mul(self.outputs);
        first..outputs.min(first.wrapping_add(self.outputs))
    }

    /// The words of block `index`, for so many `pixels` to read: in `room`, if that pays.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fetch<'a>(
        &self,
        index: usize,
        stream: &'a [i32],
        pixels: usize,
        room: &'a mut [i32],
    ) -> Result<&'a [i32], Fault> {
        if let Some(Nibbles { words, unpack }) = self.nibbles {
            return unpack(self, index, stream, words, room);
        }
        let block = from(stream, index.wrapping_mul(self.words))?;
        if !self.staged || pixels < Self::MIN_STAGED_PIXELS {
            return Ok(block);
        }
        let copy = part_mut(room, 0, self.words.min(block.len()))?;
        copy_s32::run(block, copy);
        Ok(copy)
    }

    fn unpack<'a>(
        &self,
        index: usize,
        stream: &[i32],
        [weights, scales]: [usize; 2],
        room: &'a mut [i32],
    ) -> Result<&'a [i32], Fault> {
        let (groups, group_words) =
            (self.outputs / GROUP, weights.wrapping_add(scales).wrapping_add(GROUP));
        let mut from = from(stream, index.wrapping_mul(groups).wrapping_mul(group_words))?;
        let mut to = &mut *room;
        while !from.is_empty() && !to.is_empty() {
            let mut take = |words| from.split_off(..words).ok_or(Fault::Buffer);
            copy_s32::run(take(GROUP)?, cut(&mut to, GROUP)?);
            nibbles::unpack(
                cast_slice(take(weights)?),
                cast_slice_mut(cut(&mut to, weights << 1)?),
            );
            copy_s32::run(take(scales)?, cut(&mut to, scales)?);
        }
        Ok(room)
    }
}

/// The place of `band` among bands of its length, which serves as its round.
#[inline(always)]
pub(super) fn round(band: &Range<usize>) -> usize {
    band.start.checked_div(band.len()).unwrap_or(0)
}
