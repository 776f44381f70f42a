//! One input vector times the filters of any number of channels.

#[cfg(helium)]
use core::mem::offset_of;

use dunnock_core::Fault;

use crate::base::{from, part};
use crate::tuned::Routine;
use crate::tuned::helium::requantize::group_starts;
use crate::tuned::helium::{Form, Limits, Scale, Types, VECTOR, in_vectors, lane_channel};
use crate::tuned::routine::routine;

/// The loop of a dense layer, and of a convolution's odd pixel.
///
/// Channels come in groups of [`width`](Self::width), each in lane order, and the last group overlaps
/// the one before. The input is cut into *chunks* of a vector, of which only the first may be short.
/// A group's weights are those of each lane, chunk by chunk. Its constants are the biases, and then
/// the vectors of [`Form::vectors`] for every four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemv {
    /// The bytes of the input vector.
    pub depth: usize,
    /// The channels that a group stores: 8 or 4, or all of them if there are fewer than 4.
    pub stored: usize,
    /// Whether all lanes have one scale, which is then not among the constants.
    pub uniform: bool,
    /// What is multiplied.
    pub types: Types,
    /// The requantization.
    pub form: Form,
}

/// The lengths of the [`Filters`].
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The bytes of a group's weights.
    pub weights: usize,
    /// The bytes that are loaded after the last group's.
    pub overread: usize,
    /// The words of a group's constants.
    pub constants: usize,
}

/// The weights and constants of consecutive groups.
#[derive(Clone, Copy)]
pub struct Filters<'a> {
    /// From the first group's.
    pub weights: &'a [i8],
    /// Likewise.
    pub constants: &'a [i32],
}

impl Filters<'_> {
    /// Those that follow so many `groups`.
    #[inline(always)]
    pub fn after(self, groups: usize, reach: &Reach) -> Result<Self, Fault> {
        Ok(Self {
            weights: from(self.weights, groups.wrapping_mul(reach.weights))?,
            constants: from(self.constants, groups.wrapping_mul(reach.constants))?,
        })
    }

    /// Whether they hold so many `groups`.
    #[inline(always)]
    pub(super) fn hold(self, groups: usize, reach: &Reach) -> bool {
        self.weights.len() >= groups.saturating_mul(reach.weights).saturating_add(reach.overread)
            && self.constants.len() >= groups.saturating_mul(reach.constants)
    }
}

impl Gemv {
    const MOST_DEPTH: usize = 1 << 20;
    /// Sums of nibbles are 16 times their value until the end.
    const MOST_NIBBLES: usize = 1 << 16;

    /// The channels that a group computes.
    pub const fn width(&self) -> usize {
        if self.stored == 8 { 8 } else { 4 }
    }

    /// The lengths of the operands, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { depth, stored, uniform, types, form } = *self;
        let fits = matches!((depth, stored), (1..=Self::MOST_DEPTH, 1..=4 | 8))
            && (types.sharing() == 1 || depth <= Self::MOST_NIBBLES)
            && depth.is_multiple_of(types.size())
            && types.takes(form);
        if !fits {
            return None;
        }
        Some(Reach {
            weights: self.width() / types.sharing() * depth / types.size(),
            overread: VECTOR.saturating_sub(depth) / types.size(),
            constants: self.width() * (1 + if uniform { 0 } else { form.vectors() }),
        })
    }

    /// The input's first chunks, which stay in the registers that requantizing leaves.
    pub const fn held(&self) -> usize {
        let by_scalar = self.uniform && self.form.vectors() == 2 && self.types.sharing() == 1;
        let (chunks, most) = (in_vectors(self.depth).0, if by_scalar { 6 } else { 4 });
        if chunks < most { chunks } else { most }
    }

    /// The chunks in a pass of the loop over the rest. With what is left over, the code stays within 1 KB.
    pub const fn unroll(&self) -> usize {
        let (chunks, width) = (in_vectors(self.depth).0 - self.held(), self.width());
        let most =
            (if matches!(self.types, Types::Int4Apart) { 72 } else { 100 }) / width - self.held();
        // The longest pass that leaves little over. The loop runs from two passes on.
        let mut unroll = most;
        while (if chunks >= 2 * unroll { unroll + chunks % unroll } else { chunks }) > most {
            unroll -= 1;
        }
        unroll
    }
}

impl Routine<Gemv> {
    /// Fills `output`, which must hold a group at least. A shape that stores fewer than four channels
    /// computes just those. `scale` is that of a uniform shape.
    #[inline]
    pub fn run(
        &self,
        input: &[i8],
        output: &mut [i8],
        filters: Filters<'_>,
        (scale, limits): (Scale, Limits),
    ) -> Result<(), Fault> {
        let Gemv { depth, stored, .. } = self.shape;
        let channels = self.channels(output);
        let groups = if stored == 8 { channels.div_ceil(8) } else { channels.div_ceil(4) };
        if input.len() < depth || channels < stored || !filters.hold(groups, &self.reach) {
            return Err(Fault::Buffer);
        }
        cfg_select! {
            helium => { self.call(input, output, filters, (scale, limits)) }
            _ => { self.twin(input, output, filters, (scale, limits)) }
        }
    }

    #[inline(always)]
    fn channels(&self, output: &[i8]) -> usize {
        output.len() >> u8::from(self.shape.types == Types::Int16)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        input: &[i8],
        output: &mut [i8],
        filters: Filters<'_>,
        (scale, limits): (Scale, Limits),
    ) -> Result<(), Fault> {
        let shape @ Gemv { depth, stored, uniform, types, .. } = self.shape;
        let channels = if stored < 4 { stored } else { self.channels(output) };
        let (input, scale) = (part(input, 0, depth)?, uniform.then_some(scale));
        for (group, first) in group_starts(channels, shape.width()).enumerate() {
            let filters = filters.after(group, &self.reach)?;
            for lane in 0..stored {
                let value = shape.output(input, filters, lane, (scale, limits));
                let channel = first + lane_channel(shape.width(), lane);
                value.and_then(|value| types.store(output, channel, value)).ok_or(Fault::Buffer)?;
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
        filters: Filters<'_>,
        (scale, limits): (Scale, Limits),
    ) -> Result<(), Fault> {
        let (weights, constants) = (filters.weights.as_ptr(), filters.constants.as_ptr());
        let (channels, to) = (self.channels(output), output.as_mut_ptr());
        // SAFETY: `run` has checked that there is a group, and that each slice holds its reach.
        unsafe { (self.code)(input.as_ptr(), to, weights, constants, channels, scale, limits) };
        Ok(())
    }
}

impl Gemv {
    /// The twins' result for one `lane` of the first group.
    pub(super) fn output(
        &self,
        input: &[i8],
        Filters { mut weights, constants }: Filters<'_>,
        lane: usize,
        (scale, limits): (Option<Scale>, Limits),
    ) -> Option<i64> {
        let (Self { types, form, .. }, width) = (*self, self.width());
        let (first, rest) = input.split_at_checked(in_vectors(input.len()).1)?;
        let mut sum = *constants.get(lane)?;
        for chunk in [first].into_iter().chain(rest.chunks(VECTOR)) {
            let count = chunk.len() / types.size();
            let rows = weights.split_off(..width / types.sharing() * count)?;
            let row = rows.get(lane / types.sharing() * count..)?;
            for (value, &byte) in chunk.chunks(types.size()).zip(row) {
                sum = sum.wrapping_add(Types::value(value) * types.weight(byte, lane));
            }
        }
        let scale = scale.or_else(|| form.scale(constants.get(width..)?, lane))?;
        Some(form.apply(sum, scale, limits))
    }
}

routine! {
    helium: Gemv -> Reach,
    fn(
        input: *const i8, output: *mut i8, weights: *const i8, constants: *const i32,
        channels: usize, scale: Scale, limits: Limits,
    ),
    ["gemv_s8.s"],
    |shape| {
        stored = shape.stored,
        uniform = shape.uniform,
        wide = shape.width() == 8,
        chunks = in_vectors(shape.depth).0,
        first = in_vectors(shape.depth).1,
        held = shape.held(),
        unroll = shape.unroll(),
        halfwords = shape.types.size() == 2,
        nibbles = shape.types.sharing() == 2,
        summed = matches!(shape.types, Types::Int4),
        rectified = matches!(shape.form, Form::Rectified),
        signed = matches!(shape.form, Form::Signed),
        general = matches!(shape.form, Form::General | Form::Wide),
        once = shape.form.rounds_once(),
        scale_fraction = offset_of!(Scale, fraction),
        scale_left = offset_of!(Scale, left),
        limits_zero_point = offset_of!(Limits, zero_point),
        limits_min = offset_of!(Limits, min),
        limits_max = offset_of!(Limits, max),
    }
}
