//! One vector of int16 values by four channels, in 64 bits.

use dunnock_core::Fault;

use super::holds;

/// The sums of `values` times weights that have two words for every two values, as in a
/// [`stream`](crate::tuned::dsp::stream). The values are loaded as words from the first on.
#[inline(always)]
pub fn run(values: &[i16], words: &[u32]) -> Result<[i64; 4], Fault> {
    cfg_select! { dsp => { call(values, words) } _ => { twin(values, words) } }
}

/// What [`run`] computes.
pub fn twin(values: &[i16], words: &[u32]) -> Result<[i64; 4], Fault> {
    holds(words, values.len().next_multiple_of(2))?;
    let mut sums = [0i64; 4];
    for (values, words) in values.chunks(2).zip(words.chunks(2)) {
        for ([high, low], word) in sums.as_chunks_mut().0.iter_mut().zip(words) {
            for (&value, both) in values.iter().zip([*word as i16, (word >> 16) as i16]) {
                let (value, own) = (i64::from(value), i64::from(both as i8));
                *high += value * ((i64::from(both) - own) >> 8);
                *low += value * own;
            }
        }
    }
    Ok(sums)
}

#[cfg(dsp)]
#[inline(always)]
fn call(values: &[i16], words: &[u32]) -> Result<[i64; 4], Fault> {
    holds(words, values.len().wrapping_add(1) & !1)?;
    let mut sums = core::mem::MaybeUninit::uninit();
    // SAFETY: the code reads the values and the words that they need, and writes all four sums.
    unsafe {
        assembly(values.as_ptr(), words.as_ptr(), sums.as_mut_ptr(), values.len());
        Ok(sums.assume_init())
    }
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    values: *const i16,
    words: *const u32,
    sums: *mut [i64; 4],
    count: usize,
) {
    crate::tuned::routine::assembly!(["dot_s16.s"],)
}
