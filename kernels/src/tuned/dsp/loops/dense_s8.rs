//! One vector by six channels, with the weights apart from the biases and scales.

#[cfg(dsp)]
use core::mem::offset_of;

use bytemuck::try_cast_slice;
use dunnock_core::Fault;

use super::{MAX_DISTANCE, holds, widen};
use crate::base::part;
use crate::tuned::Routine;
use crate::tuned::dsp::requantize::saturate;
use crate::tuned::dsp::stream::MAX_SHIFT;
use crate::tuned::dsp::{Form, Line, Scale, compact};
use crate::tuned::routine::routine;

/// Multiplies a vector of bytes by a matrix, whose weights it reads once and in order.
///
/// Channels come in *pairs* that share halfwords, as in a [`stream`](crate::tuned::dsp::stream),
/// and pairs in *groups*. For each step of two inputs, a group has a word of weights for each of its
/// pairs. A pair's *record* is its two starting sums, then what [`Scaling`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dense {
    /// The number of inputs. They are loaded as words from the first on.
    pub depth: usize,
    /// Whether there are any whole groups.
    pub whole: bool,
    /// The channels of a last, smaller group, or zero.
    pub remainder: u8,
    /// Where the scales are.
    pub scaling: Scaling,
    /// Whether negative sums can survive the activation.
    pub signed: bool,
    /// Whether a high sum can need more than 24 bits. The starting sums are then plain.
    pub deep: bool,
    /// The right shift of a uniform layer that is not signed, if its scales are [`Line`]s of one slope.
    pub shift: Option<u8>,
    /// Whether more inputs follow. The sums, which must be plain, then replace those that they started from.
    pub partial: bool,
    /// Whether to order the instructions for a core that issues two at once.
    pub dual_issue: bool,
}

/// How a layer's sums become outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// The common words are the [`Scale`]s of all high and of all low channels. In a signed layer the
    /// first serves both.
    Uniform,
    /// The common word is the output's zero point, and each record ends with [`CompactScales`].
    Compact,
    /// Each record ends with two [`Scale`]s in [`Form::General`]. Weights are plain bytes, and a
    /// group has two pairs.
    General,
}

/// The scales of a pair in [`Scaling::Compact`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompactScales {
    /// Twice each multiplier's fraction, wrapped to 32 bits.
    pub multipliers: [i32; 2],
    /// The right shifts, less one.
    pub shifts: [u16; 2],
}
dunnock_core::pod!(CompactScales { multipliers, shifts });

/// What a [`Dense`] touches, besides its inputs and outputs.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The channels of a whole group.
    pub group: usize,
    /// The words of a pair's weights.
    pub pair: usize,
    /// The words of a pair's record.
    pub record: usize,
    /// The words that all pairs have in common.
    pub common: usize,
}

impl Scaling {
    /// The channels of a whole group.
    pub const fn group(self) -> usize {
        if matches!(self, Self::General) { 4 } else { 6 }
    }

    /// The words that all pairs have in common, and those of a record.
    const fn words(self) -> (usize, usize) {
        const SCALES: usize = size_of::<[Scale; 2]>() / 4;
        match self {
            Self::Uniform => (SCALES, 2),
            Self::Compact => (1, 2 + size_of::<CompactScales>() / 4),
            Self::General => (0, 2 + SCALES),
        }
    }
}

impl Dense {
    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { depth, whole, remainder, scaling, deep, partial, .. } = *self;
        let (group, (common, record)) = (scaling.group(), scaling.words());
        let fits = matches!(depth, 1..=MAX_DISTANCE)
            && (remainder as usize) < group
            && (whole || remainder > 0)
            && !(deep && matches!(scaling, Scaling::General))
            && (deep || !partial)
            && match self.shift {
                Some(1..=MAX_SHIFT) => matches!(scaling, Scaling::Uniform) && !self.signed,
                shift => shift.is_none(),
            };
        if fits { Some(Reach { group, pair: depth.div_ceil(2), record, common }) } else { None }
    }

    /// The *octets* of eight inputs in one pass of a whole group's loop: as many as leave the code
    /// of the group within 1 KB.
    pub const fn body(&self) -> usize {
        let lean = matches!(self.scaling, Scaling::Uniform) && !self.deep;
        match self.depth % 8 {
            0 if lean => 4,
            0 => 3,
            1..=4 if !self.deep => 3,
            _ => 2,
        }
    }

    /// The same for the remainder, whose code is short if there are whole groups to do most of the work.
    pub const fn remainder_body(&self) -> usize {
        if self.whole && self.remainder > 2 { 2 } else { 4 }
    }

    /// The form of the [`Scale`]s, if there are any.
    pub const fn form(&self) -> Form {
        match (self.scaling, self.signed) {
            (Scaling::General, _) => Form::General,
            (_, true) => Form::Signed,
            (_, false) => Form::Rectified,
        }
    }
}

/// The operands of a [`Dense`].
pub struct Job<'a> {
    /// The vector.
    pub inputs: &'a [i8],
    /// From those of the first group to compute.
    pub weights: &'a [i32],
    /// The words that all pairs have in common.
    pub common: &'a [i32],
    /// From that of the first pair to compute.
    pub records: &'a [i32],
    /// Any number of whole groups, and then perhaps the remainder.
    pub output: &'a mut [i8],
}

/// The operands of a [partial](Dense::partial) one.
pub struct Piece<'a> {
    /// A part of the vector.
    pub inputs: &'a [i8],
    /// The weights for that part.
    pub weights: &'a [i32],
    /// The words that all pairs have in common.
    pub common: &'a [i32],
    /// The records, with the sums so far.
    pub records: &'a mut [i32],
    /// The number of channels.
    pub outputs: usize,
}

impl Routine<Dense> {
    /// Fills the job's output.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// Adds a piece's products to its records.
    #[inline(always)]
    pub fn add(&self, piece: Piece<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call_add(piece) } _ => { self.add_twin(piece) } }
    }

    /// Returns the outputs after the whole groups.
    #[inline(always)]
    fn check(
        &self,
        partial: bool,
        inputs: &[i8],
        [weights, common, records]: [&[i32]; 3],
        outputs: usize,
    ) -> Result<usize, Fault> {
        let rest = outputs.checked_rem(self.reach.group).ok_or(Fault::Shape)?;
        if (rest != 0 && rest != usize::from(self.shape.remainder))
            || (rest != outputs && !self.shape.whole)
            || partial != self.shape.partial
        {
            return Err(Fault::Shape);
        }
        holds(inputs, self.shape.depth)?;
        holds(common, self.reach.common)?;
        holds(weights, outputs.div_ceil(2).saturating_mul(self.reach.pair))?;
        holds(records, outputs.div_ceil(2).saturating_mul(self.reach.record))?;
        Ok(rest)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        Job { inputs, weights, common, records, output }: Job<'_>,
    ) -> Result<(), Fault> {
        self.check(false, inputs, [weights, common, records], output.len())?;
        let (common, pairs) = (part(common, 0, self.reach.common)?, output.len().div_ceil(2));
        for (index, outputs) in output.chunks_mut(2).enumerate() {
            let record = part(records, index * self.reach.record, self.reach.record)?;
            let (&starts, scales) = record.split_first_chunk().ok_or(Fault::Buffer)?;
            let sums = self.pair_sums(starts, inputs, weights, [index, pairs])?;
            let values = self.scale(sums, common, scales).ok_or(Fault::Buffer)?;
            outputs.iter_mut().zip(values).for_each(|(output, value)| *output = value);
        }
        Ok(())
    }

    /// What [`add`](Self::add) computes.
    pub fn add_twin(
        &self,
        Piece { inputs, weights, common, records, outputs }: Piece<'_>,
    ) -> Result<(), Fault> {
        self.check(true, inputs, [weights, common, records], outputs)?;
        let pairs = outputs.div_ceil(2);
        for (index, record) in records.chunks_mut(self.reach.record).take(pairs).enumerate() {
            let sums = record.first_chunk_mut().ok_or(Fault::Buffer)?;
            *sums = self.pair_sums(*sums, inputs, weights, [index, pairs])?;
        }
        Ok(())
    }

    /// The sums of pair `index` among so many `pairs`.
    fn pair_sums(
        &self,
        starts: [i32; 2],
        inputs: &[i8],
        weights: &[i32],
        [index, pairs]: [usize; 2],
    ) -> Result<[i32; 2], Fault> {
        let (Reach { group, pair, .. }, depth) = (self.reach, self.shape.depth);
        let inputs = part(inputs, 0, depth)?;
        let input = |index| match inputs.get(widen::source(index, depth, false)) {
            Some(&input) => input,
            // An odd input shares its word with its own sign, whose weight is zero.
            None => inputs.last().map_or(0, |last| last >> 7),
        };
        let first = index - index % (group / 2);
        let width = (pairs - first).min(group / 2);
        let words =
            part(weights, first * pair, width * pair)?.iter().skip(index - first).step_by(width);
        let halves = words.flat_map(|&word| [word as i16, (word >> 16) as i16]);
        Ok(self.sums(starts, (0..).map(input).zip(halves)))
    }

    /// Whether the high sums are 256 times the accumulators.
    fn is_shared(&self) -> bool {
        self.shape.scaling != Scaling::General && !self.shape.deep
    }

    fn sums(&self, starts: [i32; 2], taps: impl Iterator<Item = (i8, i16)>) -> [i32; 2] {
        let [high, low] = taps.fold(starts, |[high, low], (input, both)| {
            let borrowed = i16::from(self.shape.deep && (both as i8) < 0);
            let first = if self.is_shared() { both } else { (both >> 8) + borrowed };
            let product = |weight: i16| i32::from(input) * i32::from(weight);
            [high.wrapping_add(product(first)), low.wrapping_add(product((both as i8).into()))]
        });
        [if self.is_shared() { high.wrapping_sub(low) } else { high }, low]
    }

    fn scale(&self, [high, low]: [i32; 2], common: &[i32], own: &[i32]) -> Option<[i8; 2]> {
        let (Dense { scaling, signed, .. }, form) = (self.shape, self.shape.form());
        if scaling == Scaling::Compact {
            let CompactScales { multipliers, shifts } = *try_cast_slice(own).ok()?.first()?;
            let ([high_multiplier, multiplier], [high_shift, shift]) = (multipliers, shifts);
            let (high, zero_point) =
                (if self.is_shared() { high >> 8 } else { high }, *common.first()?);
            return Some([
                compact::apply(high, high_multiplier, high_shift as u8, signed, zero_point),
                compact::apply(low, multiplier, shift as u8, signed, zero_point),
            ]);
        }
        let words = if scaling == Scaling::Uniform { common } else { own };
        let [first, second]: &[Scale; 2] = try_cast_slice(words).ok()?.first()?;
        let second = if scaling == Scaling::Uniform && signed { first } else { second };
        if let Some(shift) = self.shape.shift {
            let line = |&Scale { offset, .. }| Line { multiplier: first.multiplier, offset };
            let high_shift = shift + 8 * u8::from(self.is_shared());
            return Some([line(first).apply(high_shift, high), line(second).apply(shift, low)]);
        }
        Some(
            [first.apply(form, self.is_shared(), high), second.apply(form, false, low)]
                .map(saturate),
        )
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        let Job { inputs, weights, common, records, output } = job;
        let rest = self.check(false, inputs, [weights, common, records], output.len())?;
        let output = output.as_mut_ptr_range();
        // SAFETY: `check` has held each slice to what the code touches for this many outputs, and
        // the outputs to the groups that there is code for.
        unsafe {
            (self.code)(
                inputs.as_ptr(),
                weights.as_ptr(),
                output.start,
                records.as_ptr(),
                output.end.wrapping_sub(rest),
                rest,
                common.as_ptr(),
            );
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call_add(
        &self,
        Piece { inputs, weights, common, records, outputs }: Piece<'_>,
    ) -> Result<(), Fault> {
        let rest = self.check(true, inputs, [weights, common, records], outputs)?;
        let [start, end] = [0, outputs.wrapping_sub(rest)].map(core::ptr::without_provenance_mut);
        let (inputs, records) = (inputs.as_ptr(), records.as_mut_ptr());
        // SAFETY: as in `call`. The code for a partial shape only counts with the output's pointers.
        unsafe {
            (self.code)(inputs, weights.as_ptr(), start, records, end, rest, common.as_ptr())
        };
        Ok(())
    }
}

routine! {
    dsp: Dense -> Reach,
    // `rest` outputs follow the `end` of the whole groups.
    fn(
        inputs: *const i8, weights: *const i32, output: *mut i8, records: *const i32,
        end: *mut i8, rest: usize, common: *const i32,
    ),
    ["dense_s8.s"],
    |shape| {
        octets = shape.depth / 8,
        odd_inputs = shape.depth % 8,
        whole = shape.whole,
        group = shape.scaling.group(),
        remainder = shape.remainder,
        whole_body = shape.body(),
        remainder_body = shape.remainder_body(),
        uniform = matches!(shape.scaling, Scaling::Uniform),
        compact = matches!(shape.scaling, Scaling::Compact),
        general = matches!(shape.scaling, Scaling::General),
        rectified = shape.form().is_rectified(),
        bits = 8,
        deep = shape.deep,
        shift = if let Some(shift) = shape.shift { shift } else { 0 },
        partial = shape.partial,
        dual_issue = shape.dual_issue,
        common_bytes = 4 * shape.scaling.words().0,
        record_bytes = 4 * shape.scaling.words().1,
        multipliers = offset_of!(CompactScales, multipliers),
        shifts = offset_of!(CompactScales, shifts),
    }
}
