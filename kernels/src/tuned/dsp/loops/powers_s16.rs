//! The split of an int16 FFT, straight to each bin's power.

use dunnock_core::Fault;

use crate::math::fft::split_inner;

/// A bin's power, as a word in its place.
#[inline(always)]
pub fn power([real, imaginary]: [i16; 2]) -> [i16; 2] {
    let square = |value: i16| (i32::from(value) * i32::from(value)) as u32;
    bytemuck::cast(square(real).wrapping_add(square(imaginary)))
}

/// Takes the points between the first bin and the last, and a factor for each up to the middle one.
#[inline(always)]
pub fn run(inner: &mut [[i16; 2]], factors: &[[i16; 2]]) -> Result<(), Fault> {
    cfg_select! {
        dsp => { call(inner, factors) }
        _ => { twin(inner, factors) }
    }
}

/// What [`run`] computes.
pub fn twin(inner: &mut [[i16; 2]], factors: &[[i16; 2]]) -> Result<(), Fault> {
    split_inner(inner, factors, power).ok_or(Fault::Buffer)
}

#[cfg(dsp)]
#[inline(always)]
fn call(inner: &mut [[i16; 2]], factors: &[[i16; 2]]) -> Result<(), Fault> {
    super::holds(factors, inner.len().div_ceil(2))?;
    let inner = inner.as_mut_ptr_range();
    // SAFETY: the code works inwards from both ends, with a factor for each step.
    unsafe { assembly(inner.start, inner.end, factors.as_ptr()) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(start: *mut [i16; 2], end: *mut [i16; 2], factors: *const [i16; 2]) {
    crate::tuned::routine::assembly!(["powers_s16.s"],)
}
