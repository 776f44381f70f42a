//! Pairs of input vectors times the filters: the arithmetic of every convolution.

#[cfg(helium)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::Gemv;
use super::gemv_s8::{Filters, Reach};
use crate::base::{from_mut, part};
use crate::tuned::Routine;
use crate::tuned::helium::requantize::group_starts;
use crate::tuned::helium::{Form, Limits, Types, in_vectors};
use crate::tuned::routine::{checked, routine, span, times};

/// Takes pixels two at a time, and channels four at a time. The filters are those of its
/// [`gemv`](Self::gemv).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// The bytes of an input vector.
    pub depth: usize,
    /// The bytes between input vectors, which may overlap.
    pub step: usize,
    /// The channels that it computes for a pixel.
    pub channels: usize,
    /// The bytes between output pixels.
    pub pitch: usize,
    /// What is multiplied.
    pub types: Types,
    /// The requantization.
    pub form: Form,
}

impl Gemm {
    /// The loop that computes one pixel from the same filters.
    pub const fn gemv(&self) -> Gemv {
        let stored = if self.channels < 4 { self.channels } else { 4 };
        Gemv { depth: self.depth, stored, uniform: false, types: self.types, form: self.form }
    }

    /// The lengths of a group's filters, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let outputs = checked!(times(self.channels, self.types.size()));
        if self.step > self.depth || outputs > self.pitch {
            return None;
        }
        checked!(span(2, self.pitch, outputs));
        let reach = checked!(self.gemv().reach());
        checked!(times(self.channels.div_ceil(4), reach.weights));
        Some(reach)
    }

    /// The bytes of a pixel's outputs.
    #[inline(always)]
    pub const fn output_bytes(&self) -> usize {
        self.channels.wrapping_mul(self.types.size())
    }

    /// The bytes of the last chunk.
    #[cfg(helium)]
    const fn last(&self) -> usize {
        if let (1, first) = in_vectors(self.depth) { first } else { super::super::VECTOR }
    }
}

/// How a tile's chunks are divided: a head, passes of a loop, and the rest.
#[derive(Clone, Copy, Debug)]
pub struct Passes {
    /// The chunks among which the tile before is finished.
    pub head: usize,
    /// The times that the loop runs, or none.
    pub passes: usize,
    /// The chunks of a pass.
    pub body: usize,
}

impl Passes {
    /// The layout that keeps a tile's code within 1 KB.
    pub const fn of(shape: &Gemm) -> Self {
        let chunks = in_vectors(shape.depth).0;
        let head = if chunks < 4 { chunks } else { 4 };
        let most = if matches!(shape.types, Types::Int4Apart) { 6 } else { 9 };
        let (rest, mut body) = (chunks - head, most);
        while body + rest % body > most {
            body -= 1;
        }
        Self { head, passes: if rest > most { rest / body } else { 0 }, body }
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
        filters: Filters<'_>,
        limits: Limits,
    ) -> Result<(), Fault> {
        let pixels = pairs.checked_mul(2).ok_or(Fault::Buffer)?;
        let Some(last) = pixels.checked_sub(1) else { return Ok(()) };
        let Gemm { depth, step, channels, pitch, .. } = self.shape;
        part(input, last.checked_mul(step).ok_or(Fault::Buffer)?, depth)?;
        part(output, last.checked_mul(pitch).ok_or(Fault::Buffer)?, self.shape.output_bytes())?;
        if !filters.hold(channels.div_ceil(4), &self.reach) {
            return Err(Fault::Buffer);
        }
        cfg_select! {
            helium => { self.call(pairs, input, output, filters, limits) }
            _ => { self.twin(pairs, input, output, filters, limits) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        pairs: usize,
        input: &[i8],
        output: &mut [i8],
        filters: Filters<'_>,
        limits: Limits,
    ) -> Result<(), Fault> {
        let (Gemm { depth, step, channels, pitch, types, .. }, gemv) =
            (self.shape, self.shape.gemv());
        for (group, first) in group_starts(channels, 4).enumerate() {
            let filters = filters.after(group, &self.reach)?;
            for pixel in 0..pairs.saturating_mul(2) {
                let input = part(input, pixel * step, depth)?;
                let outputs = from_mut(output, pixel * pitch)?;
                for lane in 0..gemv.stored {
                    let value = gemv.output(input, filters, lane, (None, limits));
                    value
                        .and_then(|it| types.store(outputs, first + lane, it))
                        .ok_or(Fault::Buffer)?;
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
        filters: Filters<'_>,
        limits: Limits,
    ) -> Result<(), Fault> {
        let (weights, constants) = (filters.weights.as_ptr(), filters.constants.as_ptr());
        let (to, channels) = (output.as_mut_ptr(), self.shape.channels);
        // SAFETY: `run` has checked that there is a pair, and that each slice holds its reach.
        unsafe { (self.code)(input.as_ptr(), to, weights, constants, pairs, channels, limits) };
        Ok(())
    }
}

routine! {
    helium: Gemm -> Reach,
    fn(
        input: *const i8, output: *mut i8, weights: *const i8, constants: *const i32,
        pairs: usize, channels: usize, limits: Limits,
    ),
    ["gemm_s8_finish.s", "gemm_s8.s"],
    |shape| {
        step = shape.step,
        pitch = shape.pitch,
        stored = shape.gemv().stored,
        chunks = in_vectors(shape.depth).0,
        first = in_vectors(shape.depth).1,
        head = Passes::of(&shape).head,
        loops = Passes::of(&shape).passes,
        unroll = Passes::of(&shape).body,
        near = shape.step <= 127,
        // From the last chunk that a tile loads to the first of the next.
        onward = (2 * shape.step + shape.last()) as isize - shape.depth as isize,
        rewind = shape.last() as isize - (4 / shape.types.sharing() * shape.depth) as isize,
        group_bytes = 4 / shape.types.sharing() * shape.depth / shape.types.size(),
        halfwords = shape.types.size() == 2,
        nibbles = shape.types.sharing() == 2,
        summed = matches!(shape.types, Types::Int4),
        rectified = matches!(shape.form, Form::Rectified),
        signed = matches!(shape.form, Form::Signed),
        general = matches!(shape.form, Form::General | Form::Wide),
        once = shape.form.rounds_once(),
        limits_zero_point = offset_of!(Limits, zero_point),
        limits_min = offset_of!(Limits, min),
        limits_max = offset_of!(Limits, max),
    }
}
