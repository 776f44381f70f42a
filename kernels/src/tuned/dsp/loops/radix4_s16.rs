//! A pass of an int16 FFT, with a complex number to a register.

use dunnock_core::Fault;

use crate::math::fft::passes;

/// Joins transforms of `length` points in fours. Unless that is one, each point has three `twiddles`.
#[inline(always)]
pub fn run(length: usize, twiddles: &[[i16; 2]], points: &mut [[i16; 2]]) -> Result<(), Fault> {
    cfg_select! {
        dsp => { call(length, twiddles, points) }
        _ => { twin(length, twiddles, points) }
    }
}

#[inline(always)]
fn check(length: usize, twiddles: &[[i16; 2]], points: &[[i16; 2]]) -> Result<(), Fault> {
    let is_whole =
        length <= points.len() / 4 && points.len().checked_rem(length.wrapping_mul(4)) == Some(0);
    if is_whole && (length == 1 || twiddles.len() / 3 >= length) {
        Ok(())
    } else {
        Err(Fault::Buffer)
    }
}

/// What [`run`] computes.
pub fn twin(
    length: usize,
    mut twiddles: &[[i16; 2]],
    points: &mut [[i16; 2]],
) -> Result<(), Fault> {
    check(length, twiddles, points)?;
    passes::radix_4::<false, i16>(length, &mut twiddles, points).ok_or(Fault::Buffer)
}

#[cfg(dsp)]
#[inline(always)]
fn call(length: usize, twiddles: &[[i16; 2]], points: &mut [[i16; 2]]) -> Result<(), Fault> {
    check(length, twiddles, points)?;
    let points = points.as_mut_ptr_range();
    // SAFETY: `check` has found one or more whole groups of points, and a group's twiddles.
    unsafe { assembly(points.start, twiddles.as_ptr(), length, points.end) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    points: *mut [i16; 2],
    twiddles: *const [i16; 2],
    length: usize,
    end: *mut [i16; 2],
) {
    crate::tuned::routine::assembly!(["radix4_s16.s"],)
}
