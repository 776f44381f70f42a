//! One vector of int16 values by groups of four channels, in sums that wrap at 32 bits.

use dunnock_core::Fault;

use super::require;
use crate::base::part;

/// The most groups in one call.
pub const MOST_GROUPS: usize = 1 << 10;

/// Adds the products to `sums`. A group's weights start `pitch` words after the last one's, and have a
/// word for each value, with a byte for each channel.
#[inline(always)]
pub fn run(
    values: &[i16],
    words: &[u32],
    pitch: usize,
    sums: &mut [[i32; 4]],
) -> Result<(), Fault> {
    cfg_select! {
        thumb1 => { call(values, words, pitch, sums) }
        _ => { twin(values, words, pitch, sums) }
    }
}

#[inline(always)]
fn check(count: usize, words: &[u32], pitch: usize, groups: usize) -> Result<(), Fault> {
    // Thumb-1 has no long multiply to check a product with.
    let gaps = groups.wrapping_sub(1);
    require(gaps < MOST_GROUPS && pitch < 1 << 21)?;
    part(words, gaps.wrapping_mul(pitch), count).map(drop)
}

/// What [`run`] computes.
pub fn twin(
    values: &[i16],
    words: &[u32],
    pitch: usize,
    sums: &mut [[i32; 4]],
) -> Result<(), Fault> {
    check(values.len(), words, pitch, sums.len())?;
    for (group, sums) in sums.iter_mut().enumerate() {
        for (&value, word) in values.iter().zip(part(words, group * pitch, values.len())?) {
            for (sum, weight) in sums.iter_mut().zip(word.to_le_bytes()) {
                *sum = sum.wrapping_add(i32::from(value) * i32::from(weight as i8));
            }
        }
    }
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn call(values: &[i16], words: &[u32], pitch: usize, sums: &mut [[i32; 4]]) -> Result<(), Fault> {
    check(values.len(), words, pitch, sums.len())?;
    let (gap, sums) = (pitch.wrapping_sub(values.len()) << 2, sums.as_mut_ptr_range());
    // SAFETY: there is a group at least, and the weights of the last end within `words`.
    unsafe { assembly(values.as_ptr(), words.as_ptr(), values.len(), sums.start, gap, sums.end) };
    Ok(())
}

/// `gap` is the bytes between the weights of two groups.
#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    values: *const i16,
    words: *const u32,
    count: usize,
    sums: *mut [i32; 4],
    gap: usize,
    sums_end: *mut [i32; 4],
) {
    crate::tuned::routine::assembly!(["dot_s16.s"], thumb2 = cfg!(thumb2))
}
