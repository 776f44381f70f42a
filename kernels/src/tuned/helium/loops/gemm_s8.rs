//! Pairs of input vectors times the filters: the arithmetic of every convolution.

#[cfg(helium)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::Gemv;
use super::gemv_s8::Group;
use crate::base::{from_mut, part};
use crate::tuned::Routine;
#[cfg(helium)]
use crate::tuned::helium::in_vectors;
use crate::tuned::helium::requantize::group_starts;
use crate::tuned::helium::{Form, Limits};
use crate::tuned::routine::{checked, routine, span, times};

/// Takes pixels two at a time, and channels four at a time. The stream is that of its
/// [`gemv`](Self::gemv).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// The length of an input vector.
    pub depth: usize,
    /// The distance between input vectors, which may overlap.
    pub step: usize,
    /// The channels that it computes for a pixel.
    pub channels: usize,
    /// The distance between output pixels.
    pub pitch: usize,
    /// The requantization.
    pub form: Form,
}

/// The length of the stream. The pixels' lengths are in the shape.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// In words.
    pub stream: usize,
}

impl Gemm {
    /// The loop that computes one pixel from the same stream.
    pub const fn gemv(&self) -> Gemv {
        let stored = if self.channels < 4 { self.channels } else { 4 };
        Gemv { depth: self.depth, stored, uniform: false, form: self.form }
    }

    /// The lengths of the operands, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        if self.step > self.depth || self.channels > self.pitch {
            return None;
        }
        checked!(span(2, self.pitch, self.channels));
        let group = checked!(self.gemv().reach()).group;
        Some(Reach { stream: checked!(times(self.channels.div_ceil(4), group)) })
    }

    /// From the end of a pair's first vector to the start of the next pair's.
    #[cfg(helium)]
    const fn onward(&self) -> isize {
        2 * self.step as isize - self.depth as isize
    }

    /// Whether the offset of a vector load reaches the second pixel, and then the next pair.
    #[cfg(helium)]
    const fn is_near(&self) -> bool {
        self.step <= 127 && (self.onward() + in_vectors(self.depth).1 as isize).abs() <= 127
    }
}

impl Routine<Gemm> {
    /// Computes twice as many pixels as `pairs`.
    #[inline(always)]
    pub fn run(
        &self,
        pairs: usize,
        input: &[i8],
        output: &mut [i8],
        stream: &[i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let pixels = pairs.checked_mul(2).ok_or(Fault::Buffer)?;
        let Some(last) = pixels.checked_sub(1) else { return Ok(()) };
        let Gemm { depth, step, channels, pitch, .. } = self.shape;
        part(input, last.checked_mul(step).ok_or(Fault::Buffer)?, depth)?;
        part(output, last.checked_mul(pitch).ok_or(Fault::Buffer)?, channels)?;
        part(stream, 0, self.reach.stream)?;
        cfg_select! {
            helium => { self.call(pairs, input, output, stream, limits) }
            _ => { self.twin(pairs, input, output, stream, limits) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        pairs: usize,
        input: &[i8],
        output: &mut [i8],
        mut stream: &[i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let (Gemm { depth, step, channels, pitch, form }, gemv) = (self.shape, self.shape.gemv());
        for first in group_starts(channels, 4) {
            let group = Group::cut(&mut stream, &gemv).ok_or(Fault::Buffer)?;
            for pixel in 0..pairs.saturating_mul(2) {
                let input = part(input, pixel * step, depth)?;
                let outputs = from_mut(output, pixel * pitch + first)?;
                for lane in 0..gemv.stored {
                    let value = form.apply(group.sum(input, lane), group.scales, lane, limits);
                    *outputs.get_mut(lane).ok_or(Fault::Buffer)? = value.ok_or(Fault::Buffer)?;
                }
            }
        }
        Ok(())
    }

    #[cfg(helium)]
    #[inline(always)]
    fn call(
        &self,
        pairs: usize,
        input: &[i8],
        output: &mut [i8],
        stream: &[i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        // SAFETY: `run` has checked that there is a pair, and that each slice holds its reach.
        unsafe { (self.code)(input.as_ptr(), output.as_mut_ptr(), stream.as_ptr(), pairs, limits) };
        Ok(())
    }
}

routine! {
    helium: Gemm -> Reach,
    fn(input: *const i8, output: *mut i8, stream: *const i32, pairs: usize, limits: Limits),
    ["gemm_s8.s"],
    |shape| {
        depth = shape.depth,
        step = shape.step,
        channels = shape.channels,
        pitch = shape.pitch,
        chunks = in_vectors(shape.depth).0,
        tail = in_vectors(shape.depth).1,
        onward = shape.onward(),
        near = shape.is_near(),
        rectified = matches!(shape.form, Form::Rectified),
        signed = matches!(shape.form, Form::Signed),
        general = matches!(shape.form, Form::General),
        limits_zero_point = offset_of!(Limits, zero_point),
        limits_min = offset_of!(Limits, min),
        limits_max = offset_of!(Limits, max),
    }
}
