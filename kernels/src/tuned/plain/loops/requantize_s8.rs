//! From a tile's sums to its outputs.

use dunnock_core::Fault;

use super::holds;
use crate::base::OutputRange;
use crate::general::weighted::Channel;
use crate::tuned::plain::{GROUP, Isa, Sums};

/// The operands of the loop.
pub struct Job<'a> {
    /// Those of each pixel, biases included.
    pub sums: &'a [Sums],
    /// At most a group.
    pub channels: &'a [Channel],
    /// From the first pixel's first channel.
    pub output: &'a mut [i8],
    /// From one pixel's outputs to the next one's.
    pub pitch: usize,
}

impl Job<'_> {
    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        if !(1..=GROUP).contains(&self.channels.len()) {
            return Err(Fault::Shape);
        }
        holds(self.output, [self.sums.len(), self.pitch], self.channels.len())
    }
}

/// Computes the outputs. It is quicker if every multiplier [shifts right](super::super::shifts_right).
#[inline(always)]
pub fn run(isa: Isa, job: Job<'_>, range: &OutputRange, shifts_right: bool) -> Result<(), Fault> {
    job.check()?;
    match isa {
        #[cfg(helium)]
        Isa::Helium => call(job, range, helium_assembly),
        _ if !shifts_right => twin(isa, job, range, shifts_right),
        #[cfg(dsp)]
        Isa::Dsp if (range.min, range.max) == (-128, 127) => {
            call(job, range, dsp_assembly::<false>)
        }
        #[cfg(dsp)]
        Isa::Dsp => call(job, range, dsp_assembly::<true>),
        #[cfg(thumb1)]
        Isa::Scalar => call(job, range, scalar_assembly),
        _ => twin(isa, job, range, shifts_right),
    }
}

/// What [`run`] computes.
#[inline(never)]
pub fn twin(_: Isa, job: Job<'_>, range: &OutputRange, _: bool) -> Result<(), Fault> {
    job.check()?;
    for (lane, channel) in (0..GROUP).zip(job.channels) {
        let mut at = lane;
        for sums in job.sums {
            let value = range.apply(channel.multiplier.apply(sums[lane]));
            *job.output.get_mut(at).ok_or(Fault::Buffer)? = value as i8;
            at = at.wrapping_add(job.pitch);
        }
    }
    Ok(())
}

/// A [`Job`] as the assembly takes and changes it.
#[cfg(thumb1)]
#[repr(C)]
struct Call {
    sums: *const Sums,
    output: *mut i8,
    /// The first channel's multiplier: its fraction, and then its shift.
    channels: *const i32,
    count: usize,
    pixels: usize,
    pitch: usize,
    zero_point: i32,
    min: i32,
    max: i32,
}

#[cfg(thumb1)]
const _: () = assert!(crate::tuned::routine::in_order!(Call: sums, output, channels, count));

#[cfg(thumb1)]
#[inline(always)]
fn call(
    job: Job<'_>,
    range: &OutputRange,
    assembly: unsafe extern "C" fn(Call),
) -> Result<(), Fault> {
    let (Job { sums, channels, output, pitch }, OutputRange { zero_point, min, max }) =
        (job, *range);
    let first = channels.as_ptr().wrapping_byte_add(core::mem::offset_of!(Channel, multiplier));
    let (count, pixels, output) = (channels.len(), sums.len(), output.as_mut_ptr());
    let call = Call {
        sums: sums.as_ptr(),
        output,
        channels: first.cast(),
        count,
        pixels,
        pitch,
        zero_point,
        min,
        max,
    };
    // SAFETY: `check` has held the output to what the code touches, and no count is zero.
    unsafe { assembly(call) };
    Ok(())
}

/// The body of a function that takes a [`Call`].
#[cfg(thumb1)]
macro_rules! with_fields {
    ([$($file:literal),+] $(, $symbol:ident = $value:expr)*) => {
        crate::tuned::routine::assembly!(
            [$($file),+],
            channel_bytes = size_of::<Channel>(),
            thumb2 = cfg!(thumb2),
            pixel_bytes = size_of::<Sums>(),
            pixels = core::mem::offset_of!(Call, pixels),
            pitch = core::mem::offset_of!(Call, pitch),
            zero_point = core::mem::offset_of!(Call, zero_point),
            min = core::mem::offset_of!(Call, min),
            max = core::mem::offset_of!(Call, max),
            $($symbol = $value),*
        )
    };
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn scalar_assembly(call: Call) {
    with_fields!(
        ["requantize_s8_scalar.s"],
        sums = core::mem::offset_of!(Call, sums),
        output = core::mem::offset_of!(Call, output),
        channels = core::mem::offset_of!(Call, channels),
        count = core::mem::offset_of!(Call, count)
    )
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn dsp_assembly<const CLAMPS: bool>(call: Call) {
    with_fields!(["requantize_s8_finish.s", "requantize_s8_dsp.s"], clamps = CLAMPS)
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn helium_assembly(call: Call) {
    with_fields!(["requantize_s8_helium.s"])
}
