//! The depthwise loop for any window: up to three pairs of pixels times one channel after another,
//! with a table that says where each tap of each pixel lies.

use core::hint::black_box;

use dunnock_core::Fault;

use super::{require, require_small};
use crate::tuned::scalar::TILE;

/// A table of taps that is being filled: for each tap, an entry for each pixel.
pub struct Table<'a> {
    input: &'a [i8],
    /// One pixel of padding.
    padding: &'a [i8],
    /// The number of offsets in `input` at which a whole pixel can start.
    starts: usize,
    entries: &'a mut [u32],
    filled: usize,
}

/// The arguments of the assembly. Entries are the distances of pixels from `input`.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub entries: *const u32,
    pub input: *const i8,
    pub weights: *const i8,
    pub entries_end: *const u32,
    /// The assembly moves this on from channel to channel.
    pub sums: *mut i32,
    pub sums_end: *mut i32,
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

    /// Writes the sums of `2 * pairs` pixels for `channels` from `first` on. Each channel has
    /// `taps` weights.
    #[inline(never)]
    pub fn sum(
        &self,
        weights: &[i8],
        sums: &mut [i32],
        [taps, pairs, first, channels]: [usize; 4],
    ) -> Result<(), Fault> {
        require_small(taps | channels)?;
        require(taps > 0 && channels > 0 && matches!(pairs, 1..=3))?;
        require(taps.wrapping_mul(pairs << 1) == self.filled)?;
        require(channels <= self.padding.len().saturating_sub(first))?;
        require(taps.wrapping_mul(channels) <= weights.len())?;
        let sums = sums.get_mut(..channels.wrapping_mul(pairs << 1)).ok_or(Fault::Buffer)?;
        self.run(weights, sums, pairs, first);
        Ok(())
    }
}

#[cfg(thumb1)]
impl Table<'_> {
    #[inline(always)]
    fn padding_entry(&self) -> u32 {
        self.padding.as_ptr().expose_provenance().wrapping_sub(self.input.as_ptr().addr()) as u32
    }

    #[inline(always)]
    fn run(&self, weights: &[i8], sums: &mut [i32], pairs: usize, first: usize) {
        use super::assembly::taps;

        let job = Job {
            entries: self.entries.as_ptr(),
            input: self.input.as_ptr().wrapping_add(first),
            weights: weights.as_ptr(),
            entries_end: self.entries.as_ptr().wrapping_add(self.filled),
            sums_end: sums.as_mut_ptr_range().end,
            sums: sums.as_mut_ptr(),
        };
        let taps = match pairs {
            3 => taps::<3>,
            2 => taps::<2>,
            _ => taps::<1>,
        };
        // SAFETY: `push` only enters whole pixels, and `sum` has checked that the channels lie
        // within one, and that the table, the weights and the sums agree.
        unsafe { taps(job) }
    }
}

#[cfg(not(thumb1))]
impl Table<'_> {
    fn padding_entry(&self) -> u32 {
        u32::MAX
    }

    fn run(&self, weights: &[i8], sums: &mut [i32], pairs: usize, first: usize) {
        let taps = self.entries[..self.filled].chunks(2 * pairs);
        let channels = sums.chunks_mut(2 * pairs).zip(weights.chunks(taps.len()));
        for (channel, (sums, weights)) in (first..).zip(channels) {
            sums.fill(0);
            for (entries, &weight) in taps.clone().zip(weights) {
                for (sum, &entry) in sums.iter_mut().zip(entries) {
                    let input = match entry {
                        u32::MAX => self.padding[channel],
                        offset => self.input[offset as usize + channel],
                    };
                    *sum = sum.wrapping_add(i32::from(input) * i32::from(weight));
                }
            }
        }
    }
}
