//! The sums of a depthwise convolution, for pixels whose windows have the same taps.

use dunnock_core::Fault;

use super::holds;
use crate::base::from;
use crate::tuned::plain::{GROUP, Isa, Sums};

/// The operands of the loop.
pub struct Job<'a> {
    /// From the first channel under the first pixel's first tap.
    pub input: &'a [i8],
    /// From the first channel's at that tap.
    pub weights: &'a [i8],
    /// The first output channel to compute.
    pub first: usize,
    /// Their number, which is at most a group. The sums after them may change too.
    pub channels: usize,
    /// The output channels that each input channel feeds. Only one has assembly.
    pub multiplier: usize,
    /// The rows and the columns of taps.
    pub taps: [usize; 2],
    /// From one row of taps to the next, in the input and in the weights.
    pub row_steps: [usize; 2],
    /// From one tap to the next, in both.
    pub step: usize,
    /// From one pixel's window to the next one's.
    pub pixel_step: usize,
    /// The input's zero point.
    pub zero_point: i8,
    /// What every pixel starts from, unless it goes on from its sums.
    pub starts: Option<&'a Sums>,
    /// Those of each pixel.
    pub sums: &'a mut [Sums],
}

/// Adds the products to the sums.
#[inline(always)]
pub fn run(isa: Isa, mut job: Job<'_>) -> Result<(), Fault> {
    check(&job)?;
    let done = match isa {
        _ if job.multiplier > 1 => 0,
        #[cfg(thumb1)]
        Isa::Scalar => call(&mut job, 4, scalar_assembly),
        #[cfg(dsp)]
        Isa::Dsp if job.taps[1] == 3 => call(&mut job, 4, dsp_assembly::<true>),
        #[cfg(dsp)]
        Isa::Dsp => call(&mut job, 4, dsp_assembly::<false>),
        #[cfg(helium)]
        Isa::Helium => {
            let channels = job.channels;
            call(&mut job, channels, helium_assembly)
        }
        _ => 0,
    };
    if done < job.channels { each_channel(&mut job, done) } else { Ok(()) }
}

/// What [`run`] computes.
pub fn twin(_: Isa, mut job: Job<'_>) -> Result<(), Fault> {
    check(&job)?;
    each_channel(&mut job, 0)
}

#[inline(always)]
fn check(job: &Job<'_>) -> Result<(), Fault> {
    let Job { taps: [rows, columns], row_steps: [input_row, weight_row], step, multiplier, .. } =
        *job;
    if !(1..=GROUP).contains(&job.channels) || multiplier == 0 || columns == 0 || step == 0 {
        return Err(Fault::Shape);
    }
    let (end, across) =
        (job.first.saturating_add(job.channels), columns.wrapping_sub(1).saturating_mul(step));
    let inputs = if multiplier == 1 { end } else { end.div_ceil(multiplier) };
    let last_pixel =
        job.sums.len().checked_sub(1).ok_or(Fault::Shape)?.saturating_mul(job.pixel_step);
    holds(job.input, [rows, input_row], across.saturating_add(inputs).saturating_add(last_pixel))?;
    holds(job.weights, [rows, weight_row], across.saturating_add(end))
}

/// Does the channels from `done` on, one at a time.
#[inline(never)]
fn each_channel(job: &mut Job<'_>, done: usize) -> Result<(), Fault> {
    let Job { taps: [rows, columns], row_steps: [input_row, weight_row], step, .. } = *job;
    for lane in done..job.channels.min(GROUP) {
        let channel = job.first.wrapping_add(lane);
        let mut corner = channel.checked_div(job.multiplier).ok_or(Fault::Shape)?;
        for sums in &mut *job.sums {
            let (mut sum, mut at) = (job.starts.unwrap_or(sums)[lane], [corner, channel]);
            for _ in 0..rows {
                let (values, weights) = (from(job.input, at[0])?, from(job.weights, at[1])?);
                for tap in (0..columns).map(|tap| tap.wrapping_mul(step)) {
                    let (&value, &weight) =
                        values.get(tap).zip(weights.get(tap)).ok_or(Fault::Buffer)?;
                    sum = sum.wrapping_add(
                        (i32::from(value) - i32::from(job.zero_point)) * i32::from(weight),
                    );
                }
                at = [at[0].wrapping_add(input_row), at[1].wrapping_add(weight_row)];
            }
            (sums[lane], corner) = (sum, corner.wrapping_add(job.pixel_step));
        }
    }
    Ok(())
}

/// Some channels of a [`Job`], as the assembly takes and changes them.
#[cfg(thumb1)]
#[repr(C)]
struct Call {
    input: *const i8,
    weights: *const i8,
    sums: *mut i32,
    from: *const i32,
    from_step: usize,
    sums_end: *mut i32,
    rows: usize,
    columns: usize,
    input_row: usize,
    weight_row: usize,
    step: usize,
    pixel_step: usize,
    zero_point: i32,
    channels: usize,
}

#[cfg(thumb1)]
const _: () = {
    use crate::tuned::routine::in_order;
    assert!(in_order!(Call: input_row, weight_row) && in_order!(Call: zero_point, channels));
};

/// Runs a body that takes `channels` at a time as often as they fit, and returns how many it did.
#[cfg(thumb1)]
#[inline(always)]
fn call(job: &mut Job<'_>, channels: usize, assembly: unsafe extern "C" fn(Call)) -> usize {
    let Job { taps: [rows, columns], row_steps: [input_row, weight_row], step, pixel_step, .. } =
        *job;
    let (sums, mut done) = (job.sums.as_mut_ptr_range(), 0);
    let (from, from_step) = origin(job.starts, sums.start.cast());
    while job.channels.wrapping_sub(done) >= channels {
        let call = Call {
            input: job.input.as_ptr().wrapping_add(job.first).wrapping_add(done),
            weights: job.weights.as_ptr().wrapping_add(job.first).wrapping_add(done),
            sums: sums.start.cast::<i32>().wrapping_add(done),
            from: from.wrapping_add(done),
            from_step,
            sums_end: sums.end.cast::<i32>().wrapping_add(done),
            rows,
            columns,
            input_row,
            weight_row,
            step,
            pixel_step,
            zero_point: job.zero_point.into(),
            channels,
        };
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { assembly(call) };
        done = done.wrapping_add(channels);
    }
    done
}

/// The body of a function that takes a [`Call`].
#[cfg(thumb1)]
macro_rules! with_fields {
    ($file:literal $(, $symbol:ident = $value:expr)*) => {
        crate::tuned::routine::assembly!(
            [$file],
            thumb2 = cfg!(thumb2),
            pixel_bytes = size_of::<Sums>(),
            input = core::mem::offset_of!(Call, input),
            weights = core::mem::offset_of!(Call, weights),
            sums = core::mem::offset_of!(Call, sums),
            from = core::mem::offset_of!(Call, from),
            from_step = core::mem::offset_of!(Call, from_step),
            sums_end = core::mem::offset_of!(Call, sums_end),
            rows = core::mem::offset_of!(Call, rows),
            columns = core::mem::offset_of!(Call, columns),
            input_row = core::mem::offset_of!(Call, input_row),
            weight_row = core::mem::offset_of!(Call, weight_row),
            step = core::mem::offset_of!(Call, step),
            pixel_step = core::mem::offset_of!(Call, pixel_step),
            zero_point = core::mem::offset_of!(Call, zero_point),
            $($symbol = $value),*
        )
    };
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn scalar_assembly(call: Call) {
    with_fields!("taps_s8_scalar.s")
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn dsp_assembly<const THREE: bool>(call: Call) {
    with_fields!("taps_s8_dsp.s", three = THREE)
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn helium_assembly(call: Call) {
    with_fields!("taps_s8_helium.s")
}

/// Where a loop finds the first sums of a pixel, and the bytes from there to the next pixel's.
#[cfg(thumb1)]
#[inline(always)]
fn origin(starts: Option<&Sums>, sums: *mut i32) -> (*const i32, usize) {
    starts.map_or((sums.cast_const(), size_of::<Sums>()), |starts| (starts.as_ptr(), 0))
}
