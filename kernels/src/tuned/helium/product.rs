//! A run of input vectors times the filters: the arithmetic of every convolution.

use dunnock_core::Fault;

use super::{Limits, Row};
use crate::base::{part, part_mut};

#[cfg(helium)]
type Routine = unsafe extern "C" fn(*const i8, *mut i8, *const i32, usize, Limits);

/// The routine that takes pixels two at a time, and the [`Row`] for the rest. They share a stream.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    row: Row,
    step: usize,
    channels: usize,
    pitch: usize,
    stream_words: usize,
    #[cfg(helium)]
    routine: Routine,
}

impl Product {
    /// The instance for input vectors of `DEPTH` bytes, `STEP` apart, and output pixels `PITCH`
    /// apart, of which it writes the first `CHANNELS`. `STORED` is the lesser of `CHANNELS` and 4.
    pub const fn new<
        const DEPTH: usize,
        const STEP: usize,
        const CHANNELS: usize,
        const PITCH: usize,
        const STORED: usize,
        const FORM: u8,
    >() -> Self {
        const { assert!(STEP <= DEPTH && CHANNELS <= PITCH && PITCH < 1 << 30) };
        const { assert!(STORED == if CHANNELS < 4 { CHANNELS } else { 4 }) };
        let row = Row::new::<DEPTH, STORED, false, FORM>();
        Self {
            row,
            step: STEP,
            channels: CHANNELS,
            pitch: PITCH,
            stream_words: row.stream_words(CHANNELS),
            #[cfg(helium)]
            routine: routine::<DEPTH, STEP, CHANNELS, PITCH, FORM>,
        }
    }

    /// The twin, for a shape that is known only at run time.
    #[cfg(not(helium))]
    pub const fn twin(row: Row, step: usize, channels: usize, pitch: usize) -> Self {
        Self { row, step, channels, pitch, stream_words: row.stream_words(channels) }
    }

    /// The routine for one pixel.
    pub const fn row(&self) -> &Row {
        &self.row
    }

    /// The distance between input vectors.
    pub const fn step(&self) -> usize {
        self.step
    }

    /// The channels that it computes for a pixel.
    pub const fn channels(&self) -> usize {
        self.channels
    }

    /// The distance between output pixels.
    pub const fn pitch(&self) -> usize {
        self.pitch
    }

    /// The length of its stream.
    pub(super) const fn stream_words(&self) -> usize {
        self.stream_words
    }

    /// Computes `pixels` pixels.
    #[inline(always)]
    pub(super) fn run(
        &self,
        pixels: usize,
        input: &[i8],
        output: &mut [i8],
        stream: &[i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let depth = self.row.shape().depth;
        let paired = self.run_pairs(pixels / 2, input, output, stream, limits)?;
        for pixel in paired..pixels {
            let input = part(input, pixel.wrapping_mul(self.step), depth)?;
            let output = part_mut(output, pixel.wrapping_mul(self.pitch), self.channels)?;
            self.row.run(input, output, [stream, &[]], limits)?;
        }
        Ok(())
    }

    /// Returns the number of pixels done.
    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline(always)]
    fn run_pairs(
        &self,
        pairs: usize,
        input: &[i8],
        output: &mut [i8],
        stream: &[i32],
        limits: Limits,
    ) -> Result<usize, Fault> {
        let pixels = pairs.wrapping_mul(2);
        let Some(last) = pixels.checked_sub(1) else { return Ok(0) };
        part(input, last.checked_mul(self.step).ok_or(Fault::Buffer)?, self.row.shape().depth)?;
        part(output, last.checked_mul(self.pitch).ok_or(Fault::Buffer)?, self.channels)?;
        part(stream, 0, self.stream_words)?;
        let (from, to) = (input.as_ptr(), output.as_mut_ptr());
        // SAFETY: there is a pair, and each slice holds all that the routine's shape reaches.
        unsafe { (self.routine)(from, to, stream.as_ptr(), pairs, limits) };
        Ok(pixels)
    }

    /// The twin of the pair routine is the row's, so it leaves every pixel to that.
    #[cfg(not(helium))]
    fn run_pairs(
        &self,
        _: usize,
        _: &[i8],
        _: &mut [i8],
        _: &[i32],
        _: Limits,
    ) -> Result<usize, Fault> {
        Ok(0)
    }
}

#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<
    const DEPTH: usize,
    const STEP: usize,
    const CHANNELS: usize,
    const PITCH: usize,
    const FORM: u8,
>(
    input: *const i8,
    output: *mut i8,
    stream: *const i32,
    pairs: usize,
    limits: Limits,
) {
    routine!(
        "product.s",
        depth = const DEPTH,
        step = const STEP,
        channels = const CHANNELS,
        pitch = const PITCH,
        form = const FORM,
    )
}
