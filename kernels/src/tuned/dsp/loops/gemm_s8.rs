//! The inner loop of convolutions: two pixels by four channels.

use dunnock_core::Fault;

use super::{extent, holds, widen};
use crate::base::{part, part_mut};
use crate::tuned::Routine;
use crate::tuned::dsp::Form;
use crate::tuned::dsp::stream::{self, Format, GROUP};
use crate::tuned::routine::{checked, routine};

/// Multiplies widened pixels, two at a time, by a [`stream`]. A step of 16 multiplications takes
/// four loads, two extensions and eight SMLADs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// Half the inputs of a pixel, rounded up.
    pub steps: usize,
    /// The inputs from one pixel's first to the next one's. If it is odd, loads are unaligned.
    pub distance: usize,
    /// The channels of a pointwise layer, whose pixels the loop widens itself as it comes to them,
    /// into a scratch of two. Zero if the pixels have been widened.
    pub channels: usize,
    /// The output channels beyond a multiple of four, in a job that has any. One or two take a
    /// narrower loop.
    pub remainder: u8,
    /// How the stream is packed.
    pub format: Format,
    /// Whether loads and extensions go between the products, for a core that issues two instructions
    /// at once. Otherwise the loads go together, so that they overlap. A plain stream has no such order.
    pub interleaved: bool,
}

/// What a [`Gemm`] touches, besides the pixels that its shape describes.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The words of the stream that a group of channels takes.
    pub group: usize,
}

impl Gemm {
    /// The second pixel is found by an immediate offset of 12 bits.
    const MAX_DISTANCE: usize = 2000;
    /// The narrow loop counts its passes in 16 bits.
    const MAX_STEPS: usize = 1 << 18;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { steps, distance, channels, remainder, format, interleaved } = *self;
        let fits = matches!(steps, 1..=Self::MAX_STEPS)
            && distance <= Self::MAX_DISTANCE
            && (channels == 0 || channels <= 2 * steps && 2 * steps <= distance)
            && (remainder as usize) < GROUP
            && !(interleaved && format.is_plain());
        if !fits {
            return None;
        }
        Some(Reach { group: checked!(format.group_words(steps)) })
    }
}

/// The operands of a [`Gemm`].
pub struct Job<'a> {
    /// The pixels of a pointwise layer; otherwise unused.
    pub bytes: &'a [i8],
    /// The widened pixels, or a pointwise layer's scratch.
    pub widened: &'a mut [i16],
    /// The packed channels.
    pub stream: &'a [i32],
    /// From the first pixel's first channel.
    pub output: &'a mut [i8],
    /// The channels to write for each pixel.
    pub outputs: usize,
    /// The bytes from one output pixel to the next. If it is zero, a pair keeps only its first pixel.
    pub output_step: usize,
    /// Half the pixels.
    pub pairs: usize,
}

impl Routine<Gemm> {
    /// Computes the job's pixels.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let Gemm { steps, distance, channels, remainder, format, .. } = self.shape;
        let size = format.values.size();
        let over = job.outputs % GROUP;
        if job.pairs == 0 || job.outputs == 0 || over != 0 && over != usize::from(remainder) {
            return Err(Fault::Shape);
        }
        let pixels = job.pairs.checked_mul(2).ok_or(Fault::Buffer)?;
        if channels > 0 {
            holds(job.bytes, pixels.saturating_mul(channels.wrapping_mul(size)))?;
        }
        let held = if channels > 0 { 2 } else { pixels };
        holds(job.widened, extent(held, distance, steps.wrapping_mul(2)))?;
        holds(job.stream, job.outputs.div_ceil(GROUP).saturating_mul(self.reach.group))?;
        holds(job.output, extent(pixels, job.output_step, job.outputs.saturating_mul(size)))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Gemm { steps, distance, channels, format, .. } = self.shape;
        for pixel in (0..2 * job.pairs).map(|pixel| pixel ^ 1) {
            let slot = if channels > 0 { pixel % 2 } else { pixel };
            let inputs = part_mut(job.widened, slot * distance, 2 * steps)?;
            let (values, size) = (format.values, format.values.size());
            let bytes = part(job.bytes, pixel * channels * size, channels * size)?;
            widen::pixel(bytes, part_mut(inputs, 0, channels)?, false, values);
            let output = part_mut(job.output, pixel * job.output_step, job.outputs * size)?;
            let steps = inputs.as_chunks().0.iter().copied();
            stream::multiply(format, steps, job.stream, output).ok_or(Fault::Buffer)?;
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { bytes, widened, stream, output, outputs, output_step, pairs } = job;
        let (widened, output) = (widened.as_mut_ptr(), output.as_mut_ptr());
        let last = (outputs.wrapping_add(1) & !3).wrapping_sub(GROUP);
        let last = output.wrapping_add(last.wrapping_mul(self.shape.format.values.size()));
        let (stream, bytes, remainder) = (stream.as_ptr(), bytes.as_ptr(), outputs % GROUP);
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(widened, stream, output, last, output_step, pairs, bytes, remainder) };
        Ok(())
    }
}

/// How the steps of a group are divided into passes of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Passes {
    /// The times that the loop runs.
    pub passes: usize,
    /// The steps of a pass.
    pub body: usize,
    /// The steps that the first pass leaves out.
    pub skip: usize,
    /// The passes after which a deep stream's high sums move to words of their own.
    pub chunk: usize,
    /// The same for the first chunk, so that the last is a whole one.
    pub first_chunk: usize,
    /// The passes of the loop for one or two channels, and the steps after them.
    pub narrow_passes: usize,
    /// The steps that follow those passes.
    pub narrow_rest: usize,
}

impl Passes {
    /// The steps in a pass of a last, narrow group.
    pub const NARROW_BODY: usize = 6;
    /// The most steps of one or two channels that are straight code.
    const MAX_NARROW_REST: usize = 10;

    /// How the loop is laid out.
    pub const fn of(&Gemm { steps, format, .. }: &Gemm) -> Self {
        // With the rest of a group's code, so many steps fit in 1 KB.
        let longest = match format.form {
            Form::General => 10,
            _ if format.is_plain() => 12,
            _ if format.deep => 12,
            Form::Signed => 14,
            Form::Rectified => 16,
        };
        let body = steps.div_ceil(steps.div_ceil(longest));
        let (passes, chunk) = (steps.div_ceil(body), stream::CHUNK / 2 / body);
        let narrow_passes =
            if steps > Self::MAX_NARROW_REST { steps / Self::NARROW_BODY } else { 0 };
        Self {
            passes,
            body,
            skip: passes * body - steps,
            chunk,
            first_chunk: (passes - 1) % chunk + 1,
            narrow_passes,
            narrow_rest: steps - narrow_passes * Self::NARROW_BODY,
        }
    }
}

routine! {
    dsp: Gemm -> Reach,
    // `last` is the first pixel's last group of three or four channels.
    fn(
        widened: *mut i16, stream: *const i32, output: *mut i8, last: *mut i8,
        output_step: usize, pairs: usize, bytes: *const i8, remainder: usize,
    ),
    ["gemm_s8.s"],
    |shape| {
        steps = shape.steps,
        distance = shape.distance,
        channels = shape.channels,
        remainder = shape.remainder,
        narrow = matches!(shape.remainder, 1 | 2),
        deep = shape.format.deep,
        rectified = shape.format.form.is_rectified(),
        general = shape.format.form.is_general(),
        plain = shape.format.is_plain(),
        size = shape.format.values.size(),
        bits = shape.format.values.bits(),
        shift = shape.format.shift_or_zero(),
        interleaved = shape.interleaved,
        passes = Passes::of(&shape).passes,
        body = Passes::of(&shape).body,
        skip = Passes::of(&shape).skip,
        chunk = Passes::of(&shape).chunk,
        first_chunk = Passes::of(&shape).first_chunk,
        chunked = shape.format.deep && Passes::of(&shape).passes > Passes::of(&shape).chunk,
        narrow_body = Passes::NARROW_BODY,
        narrow_passes = Passes::of(&shape).narrow_passes,
        narrow_rest = Passes::of(&shape).narrow_rest,
        input_step = shape.channels * shape.format.values.size(),
        output_step = shape.distance,
        bytewise = false,
        block = widen::BLOCK,
        blocks = widen::Blocks::of(shape.channels).blocks,
        after_blocks = widen::Blocks::of(shape.channels).after_blocks,
        starts_bytes = size_of::<[i32; GROUP]>(),
    }
}
