//! Adds pixels of bytes to a sum for each channel. It has no shape.

use dunnock_core::Fault;

use crate::base::part;

/// The most bytes whose sum fits a halfword.
pub const MAX_PIXELS: usize = 256;

/// Adds so many `pixels` of `input` to `sums`.
#[inline(always)]
pub fn run(input: &[i8], pixels: usize, sums: &mut [i32]) -> Result<(), Fault> {
    cfg_select! { helium => { call(input, pixels, sums) } _ => { twin(input, pixels, sums) } }
}

#[inline(always)]
fn checked<'a>(input: &'a [i8], pixels: usize, sums: &[i32]) -> Result<&'a [i8], Fault> {
    if sums.is_empty() || !(1..=MAX_PIXELS).contains(&pixels) {
        return Err(Fault::Shape);
    }
    part(input, 0, pixels.saturating_mul(sums.len()))
}

/// What [`run`] computes.
pub fn twin(input: &[i8], pixels: usize, sums: &mut [i32]) -> Result<(), Fault> {
    for pixel in checked(input, pixels, sums)?.chunks(sums.len()) {
        sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum = sum.wrapping_add(value.into()));
    }
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call(input: &[i8], pixels: usize, sums: &mut [i32]) -> Result<(), Fault> {
    let input = checked(input, pixels, sums)?;
    // SAFETY: the input holds the pixels, and no count is zero.
    unsafe { assembly(input.as_ptr(), sums.as_mut_ptr(), sums.len(), pixels) };
    Ok(())
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(input: *const i8, sums: *mut i32, channels: usize, pixels: usize) {
    crate::tuned::routine::assembly!(["sums_s8.s"],)
}
