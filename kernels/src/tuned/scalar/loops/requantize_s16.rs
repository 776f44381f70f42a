//! Rescales word sums to int16, each by a line of its own.

use core::mem::take;

use dunnock_core::Fault;

use super::require;
use crate::base::OutputRange;
use crate::tuned::rescale::{Line, Rescaler};

/// Fills `output`, which is not empty, and sets the sums that it takes to zero. There is no zero point.
#[inline(always)]
pub fn run(
    lines: &[Line],
    sums: &mut [i32],
    output: &mut [i16],
    range: &OutputRange,
) -> Result<(), Fault> {
    cfg_select! {
        thumb1 => { call(lines, sums, output, range) }
        _ => { twin(lines, sums, output, range) }
    }
}

#[inline(always)]
fn check<R>(rescalers: &[R], sums: &[i32], output: &[i16]) -> Result<(), Fault> {
    require(!output.is_empty() && output.len() <= rescalers.len().min(sums.len()))
}

/// What [`run`] computes, for any rescaler.
#[inline(always)]
pub fn twin<R: Rescaler>(
    rescalers: &[R],
    sums: &mut [i32],
    output: &mut [i16],
    &OutputRange { min, max, .. }: &OutputRange,
) -> Result<(), Fault> {
    check(rescalers, sums, output)?;
    for ((output, rescaler), sum) in output.iter_mut().zip(rescalers).zip(sums) {
        *output = rescaler.apply(take(sum).into()).max(min).min(max) as i16;
    }
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn call(
    lines: &[Line],
    sums: &mut [i32],
    output: &mut [i16],
    range: &OutputRange,
) -> Result<(), Fault> {
    check(lines, sums, output)?;
    let (lines, sums, output) = (lines.as_ptr(), sums.as_mut_ptr(), output.as_mut_ptr_range());
    // SAFETY: there is an output at least, and each has a line and a sum.
    unsafe { assembly(lines, sums, output.start, output.end, range.min, range.max) };
    Ok(())
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    lines: *const Line,
    sums: *mut i32,
    output: *mut i16,
    output_end: *mut i16,
    min: i32,
    max: i32,
) {
    crate::tuned::routine::assembly!(["requantize_s16.s"], thumb2 = cfg!(thumb2))
}
