//! Sign-extends a patch of the input into the scratch, column by column.

use dunnock_core::Fault;

use super::{MAX_DISTANCE, extent, holds, widen};
use crate::base::{part, part_mut};
use crate::tuned::Routine;
use crate::tuned::dsp::Values;
use crate::tuned::routine::routine;

/// Widens the pixels of a patch to halfwords, in the order that [`widen`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Im2col {
    /// The channels to take from each pixel, which is also the distance between widened rows.
    pub channels: usize,
    /// The bytes from one column of the patch to the next.
    pub input_step: usize,
    /// The halfwords from one widened column to the next.
    pub output_step: usize,
    /// Whether to move one channel at a time, so that no access is unaligned.
    pub bytewise: bool,
    /// The type of the input.
    pub values: Values,
}

/// What an [`Im2col`] touches follows from its shape and the job's counts alone.
#[derive(Clone, Copy, Debug)]
pub struct Reach {}

impl Im2col {
    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let fits = matches!(self.channels, 1..=widen::MAX_CHANNELS)
            && self.input_step <= MAX_DISTANCE
            && self.output_step <= MAX_DISTANCE;
        if fits { Some(Reach {}) } else { None }
    }

    /// The bytes that it takes from each pixel.
    #[inline(always)]
    pub const fn pixel_bytes(&self) -> usize {
        self.channels.wrapping_mul(self.values.size())
    }

    /// The pixels in one pass of the loop: short ones go several at a time, as far as immediate
    /// offsets of 12 bits reach.
    pub const fn unroll(&self) -> usize {
        let [words, bytes] = widen::loads(self.channels, self.bytewise, self.values);
        let mut count = 8;
        while count > 1
            && (count * (words + bytes) > 15
                || count * self.input_step >= 4000
                || count * self.output_step >= 2000)
        {
            count /= 2;
        }
        count
    }
}

/// The operands of an [`Im2col`].
pub struct Job<'a> {
    /// From the patch's first pixel.
    pub input: &'a [i8],
    /// The bytes from one row of the patch to the next.
    pub pitch: usize,
    /// From the first widened pixel.
    pub output: &'a mut [i16],
    /// The rows of the patch.
    pub rows: usize,
    /// The columns of the patch.
    pub columns: usize,
}

impl Routine<Im2col> {
    /// Widens the job's patch.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let Im2col { channels, input_step, output_step, .. } = self.shape;
        let Job { pitch, rows, columns, .. } = *job;
        if rows == 0 || columns == 0 {
            return Err(Fault::Shape);
        }
        holds(
            job.input,
            extent(rows, pitch, extent(columns, input_step, self.shape.pixel_bytes())),
        )?;
        holds(job.output, extent(columns, output_step, rows.saturating_mul(channels)))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Im2col { channels, input_step, output_step, bytewise, values } = self.shape;
        for row in 0..job.rows {
            for column in 0..job.columns {
                let from = part(
                    job.input,
                    row * job.pitch + column * input_step,
                    self.shape.pixel_bytes(),
                )?;
                let to = part_mut(job.output, column * output_step + row * channels, channels)?;
                widen::pixel(from, to, bytewise, values);
            }
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { input, pitch, output, rows, columns } = job;
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(input.as_ptr(), output.as_mut_ptr(), columns, rows, pitch) };
        Ok(())
    }
}

routine! {
    dsp: Im2col -> Reach,
    fn(input: *const i8, output: *mut i16, columns: usize, rows: usize, pitch: usize),
    ["im2col_s8.s"],
    |shape| {
        channels = shape.channels,
        input_step = shape.input_step,
        output_step = shape.output_step,
        bytewise = shape.bytewise,
        size = shape.values.size(),
        bits = shape.values.bits(),
        unroll = shape.unroll(),
        block = widen::BLOCK,
        blocks = widen::Blocks::of(shape.channels).blocks,
        after_blocks = widen::Blocks::of(shape.channels).after_blocks,
    }
}
