//! Whole sums of a tile of pixels, requantized while they are in registers.

use dunnock_core::Fault;

use super::holds;
use crate::base::{OutputRange, part, part_mut};
use crate::general::weighted::Channel;
use crate::tuned::plain::Isa;

/// The operands of the loop.
pub struct Job<'a> {
    /// From the first pixel's values.
    pub inputs: &'a [i8],
    /// From the first channel's. One channel's follow another's.
    pub weights: &'a [i8],
    /// The products of each sum.
    pub depth: usize,
    /// At least two.
    pub pixels: usize,
    /// At least two, whose multipliers [shift right](super::super::shifts_right).
    pub channels: &'a [Channel],
    /// From the first pixel's first channel.
    pub output: &'a mut [i8],
    /// From one pixel to the next, in the inputs and in the output.
    pub pitches: [usize; 2],
}

impl Job<'_> {
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        let Self { depth, pixels, pitches: [input_pitch, pitch], .. } = *self;
        let channels = self.channels.len();
        if depth == 0 || input_pitch == 0 || pixels < 2 || channels < 2 {
            return Err(Fault::Shape);
        }
        holds(self.inputs, [pixels, input_pitch], depth)?;
        holds(self.weights, [channels, depth], depth)?;
        holds(self.output, [pixels, pitch], channels)
    }
}

/// Computes the outputs.
#[inline(always)]
pub fn run(isa: Isa, job: Job<'_>, range: &OutputRange) -> Result<(), Fault> {
    match isa {
        #[cfg(dsp)]
        Isa::Dsp => call_dsp(job, range),
        #[cfg(helium)]
        Isa::Helium => call_helium(job, range),
        _ => twin(isa, job, range),
    }
}

/// What [`run`] computes.
pub fn twin(_: Isa, job: Job<'_>, range: &OutputRange) -> Result<(), Fault> {
    job.check()?;
    let Job { inputs, weights, depth, pixels, channels, output, pitches: [input_pitch, pitch] } =
        job;
    for pixel in 0..pixels {
        let values = part(inputs, pixel.wrapping_mul(input_pitch), depth)?;
        let outputs = part_mut(output, pixel.wrapping_mul(pitch), channels.len())?;
        for (index, (output, channel)) in outputs.iter_mut().zip(channels).enumerate() {
            let products = values.iter().zip(part(weights, index.wrapping_mul(depth), depth)?);
            let sum = products
                .fold(channel.bias, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)));
            *output = range.apply(channel.multiplier.apply(sum)) as i8;
        }
    }
    Ok(())
}

/// Some of a [`Job`]'s pixels and channels, as the assembly takes and changes them.
#[cfg(dsp)]
#[repr(C)]
struct Call {
    inputs: *const i8,
    inputs_end: *const i8,
    weights: *const i8,
    channels: *const Channel,
    count: usize,
    output: *mut i8,
    depth: usize,
    pitches: [usize; 2],
    zero_point: i32,
    min: i32,
    max: i32,
}

#[cfg(dsp)]
impl Call {
    /// Takes the first and the number, of the pixels and of the channels.
    #[inline(always)]
    fn new(
        job: &mut Job<'_>,
        range: &OutputRange,
        [pixel, pixels]: [usize; 2],
        [first, count]: [usize; 2],
    ) -> Self {
        let (depth, pitches, OutputRange { zero_point, min, max }) =
            (job.depth, job.pitches, *range);
        let inputs = job.inputs.as_ptr().wrapping_add(pixel.wrapping_mul(pitches[0]));
        Self {
            inputs,
            inputs_end: inputs.wrapping_add(pixels.wrapping_mul(pitches[0])),
            weights: job.weights.as_ptr().wrapping_add(first.wrapping_mul(depth)),
            channels: job.channels.as_ptr().wrapping_add(first),
            count,
            output: job
                .output
                .as_mut_ptr()
                .wrapping_add(pixel.wrapping_mul(pitches[1]).wrapping_add(first)),
            depth,
            pitches,
            zero_point,
            min,
            max,
        }
    }
}

#[cfg(dsp)]
#[inline(always)]
fn call_dsp(mut job: Job<'_>, range: &OutputRange) -> Result<(), Fault> {
    job.check()?;
    let clamps = (range.min, range.max) != (-128, 127);
    let assembly = if clamps { dsp_assembly::<true> } else { dsp_assembly::<false> };
    // An odd one out is computed with its neighbour again.
    let spans = |count: usize| {
        [[0, count & !1], [count.wrapping_sub(2), 2]].into_iter().take(1 + count % 2)
    };
    for pixels in spans(job.pixels) {
        for channels in spans(job.channels.len()) {
            // SAFETY: `check` has held each slice to what the code touches, and both come in pairs.
            unsafe { assembly(Call::new(&mut job, range, pixels, channels)) };
        }
    }
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call_helium(mut job: Job<'_>, range: &OutputRange) -> Result<(), Fault> {
    job.check()?;
    let (pixels, channels) = ([0, job.pixels], [0, job.channels.len()]);
    // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
    unsafe { helium_assembly(Call::new(&mut job, range, pixels, channels)) };
    Ok(())
}

/// The body of a function that takes a [`Call`].
#[cfg(dsp)]
macro_rules! with_fields {
    ([$($file:literal),+] $(, $symbol:ident = $value:expr)*) => {
        crate::tuned::routine::assembly!(
            [$($file),+],
            thumb2 = true,
            channel_bytes = size_of::<Channel>(),
            bias = core::mem::offset_of!(Channel, bias),
            multiplier = core::mem::offset_of!(Channel, multiplier),
            inputs = core::mem::offset_of!(Call, inputs),
            inputs_end = core::mem::offset_of!(Call, inputs_end),
            weights = core::mem::offset_of!(Call, weights),
            channels = core::mem::offset_of!(Call, channels),
            count = core::mem::offset_of!(Call, count),
            output = core::mem::offset_of!(Call, output),
            depth = core::mem::offset_of!(Call, depth),
            input_pitch = core::mem::offset_of!(Call, pitches),
            output_pitch = core::mem::offset_of!(Call, pitches) + size_of::<usize>(),
            zero_point = core::mem::offset_of!(Call, zero_point),
            min = core::mem::offset_of!(Call, min),
            max = core::mem::offset_of!(Call, max),
            $($symbol = $value),*
        )
    };
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn dsp_assembly<const CLAMPS: bool>(call: Call) {
    with_fields!(
        ["gemm_s8_products.s", "requantize_s8_finish.s", "conv_s8_dsp.s"],
        clamps = CLAMPS,
        pixels = 2,
        limit = 32
    )
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn helium_assembly(call: Call) {
    with_fields!(["conv_s8_helium.s"])
}
