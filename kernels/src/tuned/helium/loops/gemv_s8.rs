//! One input vector times the filters of any number of channels.

#[cfg(helium)]
use core::mem::offset_of;

use dunnock_core::Fault;

use crate::base::part;
use crate::tuned::Routine;
use crate::tuned::helium::in_vectors;
use crate::tuned::helium::requantize::group_starts;
use crate::tuned::helium::{Form, Limits, VECTOR, lane_channel};
use crate::tuned::routine::routine;

/// The loop of a dense layer, and of a convolution's odd pixel.
///
/// The filters are a stream of groups of [`width`](Self::width) channels, each in lane order: the
/// biases; for every 16 inputs, or what is left of them, each channel's weights; then the vectors
/// of [`Form::vectors`] for every four lanes. The last group overlaps the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemv {
    /// The length of the input vector.
    pub depth: usize,
    /// The channels that a group stores: 8 or 4, or all of them if there are fewer than 4.
    pub stored: usize,
    /// Whether all lanes have one scale, whose vectors are then passed beside the stream.
    pub uniform: bool,
    /// The requantization.
    pub form: Form,
}

/// The length of the stream. The input's is in the shape.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The words of each group.
    pub group: usize,
}

impl Gemv {
    const MOST_DEPTH: usize = 1 << 20;

    /// The channels that a group computes.
    pub const fn width(&self) -> usize {
        if self.stored == 8 { 8 } else { 4 }
    }

    /// The lengths of the operands, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        if !matches!((self.depth, self.stored), (1..=Self::MOST_DEPTH, 1..=4 | 8)) {
            return None;
        }
        let vectors = if self.uniform { 0 } else { self.form.vectors() };
        Some(Reach { group: self.width() * (1 + vectors) + self.width() / 4 * self.depth })
    }

    /// The input's first vectors that stay in registers, where that pays for saving those.
    pub const fn held(&self) -> usize {
        if self.stored == 8 && in_vectors(self.depth).0 > 4 { 4 } else { 0 }
    }

    /// The lanes that can load a whole vector of their last weights and stay in the group. Where no
    /// scales follow, the others must load under the predicate.
    pub const fn whole_loads(&self) -> usize {
        let overhanging = if self.uniform { (VECTOR - 1) / in_vectors(self.depth).1 } else { 0 };
        self.width().saturating_sub(overhanging)
    }
}

impl Routine<Gemv> {
    /// Computes a channel for each byte of `output`, which must hold a group's at least. A shape
    /// that stores fewer than four computes just those. `shared` is the scale of a uniform shape.
    #[inline]
    pub fn run(
        &self,
        input: &[i8],
        output: &mut [i8],
        [stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Result<(), Fault> {
        let Gemv { depth, stored, uniform, form } = self.shape;
        let groups = if stored == 8 { output.len().div_ceil(8) } else { output.len().div_ceil(4) };
        let fits = input.len() >= depth
            && output.len() >= stored
            && stream.len() >= groups.saturating_mul(self.reach.group)
            && (!uniform || shared.len() / 4 >= form.vectors());
        if !fits {
            return Err(Fault::Buffer);
        }
        cfg_select! {
            helium => { self.call(input, output, [stream, shared], limits) }
            _ => { self.twin(input, output, [stream, shared], limits) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        input: &[i8],
        output: &mut [i8],
        [mut stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Result<(), Fault> {
        let (Gemv { depth, stored, uniform, form }, width) = (self.shape, self.shape.width());
        let input = part(input, 0, depth)?;
        for first in group_starts(if stored < 4 { stored } else { output.len() }, width) {
            let group = Group::cut(&mut stream, &self.shape).ok_or(Fault::Buffer)?;
            for lane in 0..stored {
                let (scales, at) = if uniform { (shared, lane % 4) } else { (group.scales, lane) };
                let value = form.apply(group.sum(input, lane), scales, at, limits);
                let output = output.get_mut(first + lane_channel(width, lane));
                *output.ok_or(Fault::Buffer)? = value.ok_or(Fault::Buffer)?;
            }
        }
        Ok(())
    }

    #[cfg(helium)]
    #[inline(always)]
    fn call(
        &self,
        input: &[i8],
        output: &mut [i8],
        [stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Result<(), Fault> {
        let (to, channels) = (output.as_mut_ptr(), output.len());
        // SAFETY: `run` has checked that there is a group, and that each slice holds its reach.
        unsafe {
            (self.code)(input.as_ptr(), to, stream.as_ptr(), channels, limits, shared.as_ptr())
        };
        Ok(())
    }
}

/// One group of a stream, as the twins read it.
pub(super) struct Group<'a> {
    biases: &'a [i32],
    weights: &'a [i8],
    pub scales: &'a [i32],
}

impl<'a> Group<'a> {
    /// Cuts the first group off `stream`.
    pub fn cut(stream: &mut &'a [i32], shape: &Gemv) -> Option<Self> {
        let group = stream.split_off(..shape.reach()?.group)?;
        let (biases, rest) = group.split_at_checked(shape.width())?;
        let (weights, scales) = rest.split_at_checked(shape.width() / 4 * shape.depth)?;
        Some(Self { biases, weights: bytemuck::try_cast_slice(weights).ok()?, scales })
    }

    /// The bias of `lane`, plus its weights times `input`.
    pub fn sum(&self, input: &[i8], lane: usize) -> i32 {
        let bias = self.biases.get(lane).copied().unwrap_or_default();
        let chunks = input.chunks(VECTOR).zip(self.weights.chunks(VECTOR * self.biases.len()));
        chunks.fold(bias, |sum, (values, weights)| {
            let products =
                values.iter().zip(weights.get(lane * values.len()..).unwrap_or_default());
            sum.wrapping_add(products.map(|(&x, &w)| i32::from(x) * i32::from(w)).sum())
        })
    }
}

routine! {
    helium: Gemv -> Reach,
    fn(
        input: *const i8,
        output: *mut i8,
        stream: *const i32,
        channels: usize,
        limits: Limits,
        shared: *const i32,
    ),
    ["gemv_s8.s"],
    |shape| {
        depth = shape.depth,
        stored = shape.stored,
        uniform = shape.uniform,
        wide = shape.width() == 8,
        chunks = in_vectors(shape.depth).0,
        tail = in_vectors(shape.depth).1,
        held = shape.held(),
        whole_loads = shape.whole_loads(),
        rectified = matches!(shape.form, Form::Rectified),
        signed = matches!(shape.form, Form::Signed),
        general = matches!(shape.form, Form::General),
        limits_zero_point = offset_of!(Limits, zero_point),
        limits_min = offset_of!(Limits, min),
        limits_max = offset_of!(Limits, max),
    }
}
