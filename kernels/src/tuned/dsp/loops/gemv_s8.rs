//! One vector by four channels: the odd pixel of a convolution.

use dunnock_core::Fault;

use super::{MAX_DISTANCE, holds, widen};
use crate::tuned::Routine;
use crate::tuned::dsp::stream::{self, Format, GROUP};
use crate::tuned::routine::{checked, routine};

/// Multiplies one vector by a [`stream`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemv {
    /// The number of inputs.
    pub depth: usize,
    /// Whether the inputs are halfwords. If they are bytes, they are loaded as words from the first
    /// on, and widened on the way.
    pub widened: bool,
    /// The most *quads* of four inputs in one pass of the loop, of 64 bytes of code each.
    pub unroll: u8,
    /// How the stream is packed.
    pub format: Format,
    /// Whether to load with LDRD and LDM.
    pub wide_loads: bool,
}

/// What a [`Gemv`] touches, besides its outputs.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The bytes of the vector.
    pub inputs: usize,
    /// The words of the stream that a group of channels takes.
    pub group: usize,
}

impl Gemv {
    /// The greatest [`unroll`](Self::unroll).
    pub const MAX_UNROLL: u8 = 16;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { depth, widened, unroll, format, .. } = *self;
        let fits = matches!(depth, 1..=MAX_DISTANCE)
            && matches!(unroll, 1..=Self::MAX_UNROLL)
            && (widened || format.values.size() == 1);
        if !fits {
            return None;
        }
        let group = checked!(format.group_words(depth.div_ceil(2)));
        Some(Reach { inputs: depth << widened as usize, group })
    }
}

/// The operands of a [`Gemv`].
pub struct Job<'a> {
    /// The bytes of the vector. Widened ones must start at a word, for wide loads.
    pub inputs: &'a [u8],
    /// The packed channels.
    pub stream: &'a [i32],
    /// One value for each channel to compute.
    pub output: &'a mut [i8],
}

impl Routine<Gemv> {
    /// Fills the job's output.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let values = self.shape.format.values;
        let channels = values.count(job.output.len());
        if channels == 0 || channels.wrapping_mul(values.size()) != job.output.len() {
            return Err(Fault::Shape);
        }
        if self.shape.widened
            && self.shape.wide_loads
            && !job.inputs.as_ptr().addr().is_multiple_of(4)
        {
            return Err(Fault::Buffer);
        }
        holds(job.inputs, self.reach.inputs)?;
        holds(job.stream, channels.div_ceil(GROUP).saturating_mul(self.reach.group))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Gemv { depth, widened, format, .. } = self.shape;
        let inputs = job.inputs.get(..self.reach.inputs).ok_or(Fault::Buffer)?;
        let byte = |index: usize| inputs.get(index).copied().unwrap_or(0);
        let input = |index: usize| match widened {
            true => i16::from_ne_bytes([byte(2 * index), byte(2 * index + 1)]),
            // An odd input shares its word with its own sign, whose weight is zero.
            false if index == depth => i16::from(byte(index - 1) as i8 >> 7),
            false => i16::from(byte(widen::source(index, depth, false)) as i8),
        };
        let steps = (0..depth.div_ceil(2)).map(|step| [input(2 * step), input(2 * step + 1)]);
        stream::multiply(format, steps, job.stream, job.output).ok_or(Fault::Buffer)
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { inputs, stream, output } = job;
        let output = output.as_mut_ptr_range();
        let last = output.end.wrapping_sub(GROUP * self.shape.format.values.size());
        // SAFETY: `check` has held each slice to what the code touches, and there is an output.
        unsafe { (self.code)(inputs.as_ptr(), stream.as_ptr(), output.start, last) };
        Ok(())
    }
}

/// How the quads of a group are divided into passes of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Passes {
    /// The times that the loop runs, or none.
    pub passes: usize,
    /// The quads of a pass.
    pub body: usize,
    /// The quads after the last pass.
    pub rest: usize,
    /// The passes after which a deep stream's high sums move to words of their own: a power of two.
    pub chunk: usize,
}

impl Passes {
    /// How the loop is laid out.
    pub const fn of(shape: &Gemv) -> Self {
        let (quads, unroll) = (shape.depth / 4, shape.unroll as usize);
        // The longest body that leaves little over.
        let mut body = unroll;
        while body + quads % body > unroll + 1 {
            body -= 1;
        }
        let passes = if quads > unroll { quads / body } else { 0 };
        let chunk = if 8 * 4 * body <= stream::CHUNK { 8 } else { 4 };
        Self { passes, body, rest: quads - passes * body, chunk }
    }
}

routine! {
    dsp: Gemv -> Reach,
    // `last` is where the last group would start if it were full.
    fn(inputs: *const u8, stream: *const i32, output: *mut i8, last: *mut i8),
    ["gemv_s8.s"],
    |shape| {
        widened = shape.widened,
        deep = shape.format.deep,
        plain = shape.format.is_plain(),
        size = shape.format.values.size(),
        bits = shape.format.values.bits(),
        shift = shape.format.shift_or_zero(),
        rectified = shape.format.form.is_rectified(),
        general = shape.format.form.is_general(),
        wide_loads = shape.wide_loads,
        passes = Passes::of(&shape).passes,
        body = Passes::of(&shape).body,
        rest = Passes::of(&shape).rest,
        chunk = Passes::of(&shape).chunk,
        odd_inputs = shape.depth % 4,
        odd_steps = (shape.depth % 4).div_ceil(2),
    }
}
