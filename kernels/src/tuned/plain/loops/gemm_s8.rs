//! A tile of pixels times a group of channels.

use dunnock_core::Fault;

use super::holds;
use crate::base::part;
use crate::tuned::plain::{GROUP, Isa, Sums, interleaved};

/// The operands of the loop.
pub struct Job<'a> {
    /// From the first pixel's values.
    pub inputs: &'a [i8],
    /// From the first channel's. [`Isa::Scalar`] takes none of -128.
    pub weights: &'a [i8],
    /// From one pixel's values to the next one's, and from one channel's weights to the next one's.
    pub pitches: [usize; 2],
    /// The products of each sum.
    pub depth: usize,
    /// At most a group. The sums after them may change too.
    pub channels: usize,
    /// Those of each pixel.
    pub sums: &'a mut [Sums],
}

impl Job<'_> {
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        if self.depth == 0 || self.channels > GROUP {
            return Err(Fault::Shape);
        }
        holds(self.inputs, [self.sums.len(), self.pitches[0]], self.depth)?;
        holds(self.weights, [self.channels, self.pitches[1]], self.depth)
    }
}

/// Adds the products to the sums.
#[inline(always)]
pub fn run(isa: Isa, job: Job<'_>) -> Result<(), Fault> {
    job.check()?;
    match isa {
        Isa::Scalar => interleaved::multiply(job),
        #[cfg(dsp)]
        Isa::Dsp => call_dsp(job),
        #[cfg(helium)]
        Isa::Helium => call_helium(job),
        _ => twin(isa, job),
    }
}

/// What [`run`] computes.
pub fn twin(_: Isa, job: Job<'_>) -> Result<(), Fault> {
    job.check()?;
    let Job { inputs, weights, pitches: [input_pitch, pitch], depth, channels, sums } = job;
    for (pixel, sums) in sums.iter_mut().enumerate() {
        let values = part(inputs, pixel.wrapping_mul(input_pitch), depth)?;
        for (channel, sum) in sums.iter_mut().take(channels).enumerate() {
            let products = values.iter().zip(part(weights, channel.wrapping_mul(pitch), depth)?);
            *sum =
                products.fold(*sum, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)));
        }
    }
    Ok(())
}

/// A few channels of a [`Job`], as the assembly takes and changes them.
#[cfg(dsp)]
#[repr(C)]
struct Call {
    inputs: *const i8,
    weights: *const i8,
    sums: *mut i32,
    sums_end: *mut i32,
    depth: usize,
    input_pitch: usize,
    /// From the first channel's weights to those of each further one.
    rows: [usize; 3],
}

#[cfg(dsp)]
const _: () = assert!(
    crate::tuned::routine::in_order!(Call: inputs, weights, sums, sums_end, depth, input_pitch)
);

#[cfg(dsp)]
impl Call {
    /// For the channels from `first` on. The last stands in for any that the job lacks.
    #[inline(always)]
    fn new(job: &mut Job<'_>, first: usize) -> Self {
        let (sums, [input_pitch, pitch]) = (job.sums.as_mut_ptr_range(), job.pitches);
        let further = job.channels.wrapping_sub(first).wrapping_sub(1);
        Self {
            inputs: job.inputs.as_ptr(),
            weights: job.weights.as_ptr().wrapping_add(first.wrapping_mul(pitch)),
            sums: sums.start.cast::<i32>().wrapping_add(first),
            sums_end: sums.end.cast::<i32>().wrapping_add(first),
            depth: job.depth,
            input_pitch,
            rows: [1, 2, 3].map(|row| further.min(row).wrapping_mul(pitch)),
        }
    }
}

#[cfg(dsp)]
#[inline(always)]
fn call_dsp(mut job: Job<'_>) -> Result<(), Fault> {
    let all = core::mem::take(&mut job.sums);
    let (sums, odd) = all.split_at_mut_checked(all.len() & !1).ok_or(Fault::Buffer)?;
    let last = sums.len().wrapping_mul(job.pitches[0]);
    job.sums = sums;
    if !job.sums.is_empty() {
        for first in (0..job.channels).step_by(2) {
            // SAFETY: `check` has held each slice to what the code touches, and there are pairs of pixels.
            unsafe { dsp_assembly::<2>(Call::new(&mut job, first)) };
        }
    }
    if !odd.is_empty() {
        (job.inputs, job.sums) = (crate::base::from(job.inputs, last)?, odd);
        for first in (0..job.channels).step_by(4) {
            // SAFETY: likewise, for the one pixel.
            unsafe { dsp_assembly::<1>(Call::new(&mut job, first)) };
        }
    }
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call_helium(mut job: Job<'_>) -> Result<(), Fault> {
    for first in (0..job.channels).step_by(4) {
        // SAFETY: `check` has held each slice to what the code touches, and there is a pixel.
        unsafe { helium_assembly(Call::new(&mut job, first)) };
    }
    Ok(())
}

/// The body of a function that takes a [`Call`].
#[cfg(dsp)]
macro_rules! with_fields {
    ([$($file:literal),+] $(, $symbol:ident = $value:expr)*) => {
        crate::tuned::routine::assembly!(
            [$($file),+],
            thumb2 = cfg!(thumb2),
            pixel_bytes = size_of::<Sums>(),
            weights = core::mem::offset_of!(Call, weights),
            sums = core::mem::offset_of!(Call, sums),
            sums_end = core::mem::offset_of!(Call, sums_end),
            depth = core::mem::offset_of!(Call, depth),
            input_pitch = core::mem::offset_of!(Call, input_pitch),
            rows = core::mem::offset_of!(Call, rows),
            $($symbol = $value),*
        )
    };
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn dsp_assembly<const PIXELS: usize>(call: Call) {
    with_fields!(["gemm_s8_products.s", "gemm_s8_dsp.s"], pixels = PIXELS, limit = 0)
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn helium_assembly(call: Call) {
    with_fields!(["gemm_s8_helium.s"])
}
