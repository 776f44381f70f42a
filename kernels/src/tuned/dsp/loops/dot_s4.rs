//! One vector of bytes by four channels of int4 weights.

use dunnock_core::Fault;

use super::holds;

/// Each weight is multiplied at the top of a halfword, which leaves a sum 20 bits.
pub const MOST_VALUES: usize = 496;

/// Adds the products of `values` to `sums`. Four values have two words of weights: the halfwords of
/// values 0 and 2, and those of 1 and 3. A halfword has the first channel in its top nibble. The values
/// are loaded as words from the first on.
#[inline(always)]
pub fn run(values: &[i8], words: &[u32], sums: &mut [i32; 4]) -> Result<(), Fault> {
    cfg_select! { dsp => { call(values, words, sums) } _ => { twin(values, words, sums) } }
}

#[inline(always)]
fn check(values: &[i8], words: &[u32]) -> Result<(), Fault> {
    if values.len() > MOST_VALUES {
        return Err(Fault::Shape);
    }
    holds(words, values.len().div_ceil(4) * 2)
}

/// What [`run`] computes.
pub fn twin(values: &[i8], words: &[u32], sums: &mut [i32; 4]) -> Result<(), Fault> {
    check(values, words)?;
    for (index, &value) in values.iter().enumerate() {
        let word = words.get(index / 4 * 2 + index % 2).ok_or(Fault::Buffer)?;
        let nibbles = (word >> (index % 4 / 2 * 16)) as i16;
        for (sum, shift) in sums.iter_mut().zip([0, 4, 8, 12]) {
            *sum = sum.wrapping_add(i32::from(value) * i32::from(nibbles << shift >> 12));
        }
    }
    Ok(())
}

#[cfg(dsp)]
#[inline(always)]
fn call(values: &[i8], words: &[u32], sums: &mut [i32; 4]) -> Result<(), Fault> {
    check(values, words)?;
    // SAFETY: the code reads just the values, and the words that they need.
    unsafe { assembly(values.as_ptr(), words.as_ptr(), sums, values.len()) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    values: *const i8,
    words: *const u32,
    sums: &mut [i32; 4],
    count: usize,
) {
    crate::tuned::routine::assembly!(["dot_s4.s"],)
}
