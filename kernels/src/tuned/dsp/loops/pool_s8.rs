//! Maxima and averages, four channels to a register.

use dunnock_core::Fault;

use super::{MAX_DISTANCE, extent, holds};
use crate::base::from;
use crate::tuned::Routine;
use crate::tuned::routine::{checked, routine, times};

/// Reduces neighbouring windows of one size. Channels go in blocks of up to four words, and the last
/// block overlaps the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The channels of a pixel, four at least. Unless they are whole words, accesses are unaligned.
    pub channels: usize,
    /// The bytes of an input row.
    pub pitch: usize,
    /// The pixels from one window to the next.
    pub stride: usize,
    /// Whether to average, over at most [`Self::MAX_AVERAGED`] taps, or take the maximum.
    pub average: bool,
}

/// What a [`Pool`] touches, besides the pixels and rows that its shape describes.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The input bytes that each window after the first adds to a row.
    pub window: usize,
}

impl Pool {
    /// Sums are kept in halfwords.
    pub const MAX_AVERAGED: usize = 256;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let window = checked!(times(self.stride, self.channels));
        let fits = matches!(self.channels, 4..=MAX_DISTANCE)
            && self.pitch <= MAX_DISTANCE
            && window <= MAX_DISTANCE;
        if fits { Some(Reach { window }) } else { None }
    }

    /// The words of a block. An average keeps each word's sums in two registers.
    pub const fn block_words(&self) -> usize {
        let (words, most) = (self.channels / 4, if self.average { 2 } else { 4 });
        if words < most { words } else { most }
    }
}

/// The operands of a [`Pool`].
pub struct Job<'a> {
    /// From the first window's first pixel.
    pub input: &'a [i8],
    /// From the first output.
    pub output: &'a mut [i8],
    /// The rows of a window.
    pub rows: usize,
    /// The columns of a window.
    pub columns: usize,
    /// The number of windows.
    pub pixels: usize,
}

impl Routine<Pool> {
    /// Reduces the job's windows.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// Returns the reciprocal of a window's taps, times 2^30.
    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<i32, Fault> {
        let Pool { channels, pitch, .. } = self.shape;
        let Job { rows, columns, pixels, .. } = *job;
        let reciprocal = (1usize << 30).checked_div(rows.wrapping_mul(columns));
        let (Some(reciprocal), 1..) = (reciprocal, pixels) else { return Err(Fault::Shape) };
        let windows = extent(pixels, self.reach.window, columns.saturating_mul(channels));
        holds(job.input, extent(rows, pitch, windows))?;
        holds(job.output, pixels.saturating_mul(channels))?;
        // Being a little too large, this rounds ties away from zero and changes nothing else.
        Ok(reciprocal.wrapping_add(1) as i32)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        let reciprocal = self.check(&job)?;
        let Pool { channels, pitch, average, .. } = self.shape;
        for (index, output) in job.output.iter_mut().take(job.pixels * channels).enumerate() {
            let first = index / channels * self.reach.window + index % channels;
            let (mut sum, mut max) = (0i16, i8::MIN);
            for row in 0..job.rows {
                let taps = from(job.input, first + row * pitch)?.iter().step_by(channels);
                for &tap in taps.take(job.columns) {
                    (sum, max) = (sum.wrapping_add(tap.into()), max.max(tap));
                }
            }
            let mean = (((i64::from(sum) * i64::from(reciprocal)) >> 16) + (1 << 13)) >> 14;
            *output = if average { mean as i8 } else { max };
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        let reciprocal = self.check(&job)?;
        let Job { input, output, rows, columns, pixels } = job;
        let row_bytes = columns.wrapping_mul(self.shape.channels);
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe {
            (self.code)(input.as_ptr(), output.as_mut_ptr(), rows, row_bytes, pixels, reciprocal);
        }
        Ok(())
    }
}

routine! {
    dsp: Pool -> Reach,
    fn(
        input: *const i8, output: *mut i8, rows: usize, row_bytes: usize,
        pixels: usize, reciprocal: i32,
    ),
    ["pool_s8.s"],
    |shape| {
        channels = shape.channels,
        pitch = shape.pitch,
        stride = shape.stride,
        average = shape.average,
        words = shape.block_words(),
        block = 4 * shape.block_words(),
        overlap = !shape.channels.is_multiple_of(4 * shape.block_words()),
    }
}
