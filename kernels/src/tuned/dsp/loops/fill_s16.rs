//! Fills the padding of a widened patch.

/// Sets every halfword to `value`. It stores words from the first halfword on, aligned or not.
#[inline(always)]
pub fn run(values: &mut [i16], value: i16) {
    cfg_select! { dsp => { call(values, value) } _ => { twin(values, value) } }
}

/// What [`run`] computes.
pub fn twin(values: &mut [i16], value: i16) {
    values.fill(value);
}

#[cfg(dsp)]
#[inline(always)]
fn call(values: &mut [i16], value: i16) {
    // SAFETY: the code writes just the halfwords that it is told of.
    unsafe { assembly(values.as_mut_ptr(), values.len(), value) }
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(values: *mut i16, count: usize, value: i16) {
    crate::tuned::routine::assembly!(["fill_s16.s"],)
}
