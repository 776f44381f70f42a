//! Copies a block of weights to RAM, a quarter quicker than the copy of bytes.

/// Copies as many words as both slices have.
#[inline(always)]
pub fn run(from: &[i32], to: &mut [i32]) {
    cfg_select! { dsp => { call(from, to) } _ => { twin(from, to) } }
}

/// What [`run`] computes.
pub fn twin(from: &[i32], to: &mut [i32]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

#[cfg(dsp)]
#[inline(always)]
fn call(from: &[i32], to: &mut [i32]) {
    // SAFETY: both slices hold that many words, and a shared and a mutable one cannot overlap.
    unsafe { assembly(from.as_ptr(), to.as_mut_ptr(), from.len().min(to.len())) }
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(from: *const i32, to: *mut i32, count: usize) {
    crate::tuned::routine::assembly!(["copy_s32.s"],)
}
