//! One output pixel of a depthwise filter along one axis, four channels at a time.

use dunnock_core::Fault;

use super::{holds, near};
use crate::base::part;
use crate::tuned::Routine;
use crate::tuned::dsp::{Form, Scale};
use crate::tuned::routine::{checked, routine, span, times};

/// Takes two taps of a channel in one multiplication, so it needs no neighbouring pixels to share loads with.
///
/// The record of four channels has their starting sums; for each pair of taps, the halfwords of one
/// channel after another; and their [`Scale`]s. An odd tap has a zero beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// At most [`Self::MAX_TAPS`].
    pub taps: usize,
    /// The bytes from one tap to the next.
    pub pitch: usize,
    /// A multiple of four.
    pub channels: usize,
    /// How sums become outputs.
    pub form: Form,
}

/// What a [`Column`] touches.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// In bytes.
    pub input: usize,
    /// In words.
    pub records: usize,
}

impl Column {
    /// The code is unrolled over the taps, and then fits 1 KB.
    pub const MAX_TAPS: usize = 32;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        if !matches!(self.taps, 1..=Self::MAX_TAPS)
            || self.channels == 0
            || !self.channels.is_multiple_of(4)
        {
            return None;
        }
        let input = checked!(near(span(self.taps, self.pitch, self.channels)));
        Some(Reach { input, records: checked!(times(self.channels / 4, self.record_words())) })
    }

    const fn record_words(&self) -> usize {
        4 * (1 + self.taps.div_ceil(2)) + size_of::<Scale>()
    }
}

impl Routine<Column> {
    /// Computes each channel of the pixel whose first tap starts the `input`.
    #[inline(always)]
    pub fn run(&self, input: &[i8], records: &[i32], output: &mut [i8]) -> Result<(), Fault> {
        cfg_select! {
            dsp => { self.call(input, records, output) }
            _ => { self.twin(input, records, output) }
        }
    }

    #[inline(always)]
    fn check(&self, input: &[i8], records: &[i32], output: &[i8]) -> Result<(), Fault> {
        holds(input, self.reach.input)?;
        holds(records, self.reach.records)?;
        holds(output, self.shape.channels)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, input: &[i8], records: &[i32], output: &mut [i8]) -> Result<(), Fault> {
        self.check(input, records, output)?;
        let (Column { taps, pitch, channels, form }, words) =
            (self.shape, self.shape.record_words());
        for (channel, output) in output.iter_mut().enumerate().take(channels) {
            let (record, lane) = (part(records, channel / 4 * words, words)?, channel % 4);
            let weights: &[i16] = bytemuck::cast_slice(part(record, 4, words - 4)?);
            let scales: &[Scale] =
                bytemuck::cast_slice(part(record, words - size_of::<Scale>(), size_of::<Scale>())?);
            let mut sum = part(record, lane, 1)?[0];
            for tap in 0..taps {
                let value = part(input, tap * pitch + channel, 1)?[0];
                let weight = part(weights, tap / 2 * 8 + 2 * lane + tap % 2, 1)?[0];
                sum = sum.wrapping_add(i32::from(value) * i32::from(weight));
            }
            *output = part(scales, lane, 1)?[0].apply(form, false, sum).clamp(-128, 127) as i8;
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, input: &[i8], records: &[i32], output: &mut [i8]) -> Result<(), Fault> {
        self.check(input, records, output)?;
        // SAFETY: `check` has held each slice to what the code touches.
        unsafe { (self.code)(input.as_ptr(), records.as_ptr(), output.as_mut_ptr()) };
        Ok(())
    }
}

routine! {
    dsp: Column -> Reach,
    fn(input: *const i8, records: *const i32, output: *mut i8),
    ["column_s8.s"],
    |shape| {
        taps = shape.taps,
        pitch = shape.pitch,
        channels = shape.channels,
        bits = 8,
        rectified = shape.form.is_rectified(),
        general = shape.form.is_general(),
    }
}
