//! The depthwise loop for any window: up to three pairs of pixels times one channel after another,
//! with a table that says where each tap of each pixel lies.

use core::hint::black_box;
#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at, require};
use crate::base::{part, part_mut};
use crate::tuned::scalar::TILE;

/// One tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dw {
    /// The weights of a channel.
    pub taps: usize,
    /// Half the pixels: from 1 to 3.
    pub pairs: usize,
    /// The first channel's place in its pixel.
    pub first: usize,
    /// The channels.
    pub channels: usize,
}

/// The elements of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub entries: usize,
    /// Of each pixel in the table, and so of its padding.
    pub pixel: usize,
    pub weights: usize,
    pub sums: usize,
}

/// A table of taps that is being filled: for each tap, an entry for each pixel. An entry is the
/// distance from the input to a whole pixel of it, or to the padding.
pub struct Table<'a> {
    input: &'a [i8],
    /// One pixel of padding.
    padding: &'a [i8],
    /// The number of offsets in `input` at which a whole pixel can start.
    starts: usize,
    entries: &'a mut [u32],
    filled: usize,
}

impl<'a> Table<'a> {
    /// An empty table over `input`, whose pixels are as long as `padding`.
    #[inline(always)]
    pub fn new(input: &'a [i8], padding: &'a [i8], entries: &'a mut [u32]) -> Self {
        let starts = (input.len() + 1).saturating_sub(padding.len());
        Self { input, padding, starts, entries, filled: 0 }
    }

    /// Adds a column of `rows` taps that lie `down` bytes apart, for the first `pixels` of the tile
    /// whose top taps are at `offsets`. What lies outside the input is padding.
    #[inline(never)]
    pub fn push(
        &mut self,
        offsets: &[usize; TILE],
        pixels: usize,
        [rows, down]: [usize; 2],
    ) -> Result<(), Fault> {
        require(pixels <= TILE)?;
        let (starts, padding, mut below) = (self.starts, self.padding_entry(), 0);
        for _ in 0..rows {
            // A whole tile is quicker than a part, and the next tap overwrites the excess.
            let entries = self.entries.get_mut(self.filled..).and_then(<[u32]>::first_chunk_mut);
            let entries: &mut [u32; TILE] = entries.ok_or(Fault::Buffer)?;
            for (entry, offset) in entries.iter_mut().zip(black_box(offsets)) {
                let offset = offset.wrapping_add(below);
                *entry = if offset < starts { offset as u32 } else { padding };
            }
            (self.filled, below) = (self.filled.wrapping_add(pixels), below.wrapping_add(down));
        }
        Ok(())
    }

    /// On a 64-bit host the distance may not fit, and the twin needs only an entry outside the input.
    #[inline(always)]
    fn padding_entry(&self) -> u32 {
        let padding = self.padding.as_ptr().expose_provenance();
        u32::try_from(padding.wrapping_sub(self.input.as_ptr().addr())).unwrap_or(u32::MAX)
    }
}

impl Dw {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { taps, pairs, first, channels } = *self;
        if taps | first | channels >= LIMIT || taps == 0 || channels == 0 || !matches!(pairs, 1..=3)
        {
            return None;
        }
        Some(Reach {
            entries: taps.wrapping_mul(pairs << 1),
            pixel: first.wrapping_add(channels),
            weights: taps.wrapping_mul(channels),
            sums: channels.wrapping_mul(pairs << 1),
        })
    }

    /// Writes each channel's sums in turn.
    #[inline(never)]
    pub fn run(&self, table: &Table<'_>, weights: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        let reach = self.reach().ok_or(Fault::Shape)?;
        require(reach.entries == table.filled && reach.pixel <= table.padding.len())?;
        require(reach.weights <= weights.len())?;
        let sums = part_mut(sums, 0, reach.sums)?;
        cfg_select! {
            thumb1 => { self.call(table, weights, sums) }
            _ => { self.twin(table, weights, sums) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, table: &Table<'_>, weights: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        let (reach, pixels) = (self.reach().ok_or(Fault::Shape)?, self.pairs << 1);
        for (index, sum) in part_mut(sums, 0, reach.sums)?.iter_mut().enumerate() {
            let (channel, pixel) = (index / pixels, index % pixels);
            *sum = 0;
            for (tap, &weight) in part(weights, channel * self.taps, self.taps)?.iter().enumerate()
            {
                let entry = at(table.entries, tap * pixels + pixel)? as usize;
                let inputs = part(table.input, entry, table.padding.len()).unwrap_or(table.padding);
                let input = at(inputs, self.first + channel)?;
                *sum = sum.wrapping_add(i32::from(input) * i32::from(weight));
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, table: &Table<'_>, weights: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        let core::ops::Range { start: sums, end: sums_end } = sums.as_mut_ptr_range();
        let job = Job {
            entries: table.entries.as_ptr(),
            input: table.input.as_ptr().wrapping_add(self.first),
            weights: weights.as_ptr(),
            entries_end: table.entries.as_ptr().wrapping_add(table.filled),
            sums,
            sums_end,
        };
        let assembly = match self.pairs {
            3 => assembly::<3>,
            2 => assembly::<2>,
            _ => assembly::<1>,
        };
        // SAFETY: `push` enters only whole pixels. `run` has held the operands to the reach, and
        // cut the sums to it.
        unsafe { assembly(job) };
        Ok(())
    }
}

#[cfg(thumb1)]
#[repr(C)]
struct Job {
    entries: *const u32,
    input: *const i8,
    weights: *const i8,
    entries_end: *const u32,
    /// The assembly moves this on from channel to channel.
    sums: *mut i32,
    sums_end: *mut i32,
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const PAIRS: usize>(job: Job) {
    crate::tuned::routine::assembly!(
        ["dw_s8.s"],
        thumb2 = cfg!(thumb2),
        pairs = PAIRS,
        sums = offset_of!(Job, sums),
        sums_end = offset_of!(Job, sums_end),
    )
}
