//! Requantization from a word and a byte for each channel, where a [`Scale`](super::Scale) would
//! take too many registers or too much flash.

use super::requantize::saturate;

/// The twin of the `requantize_compact` macro. `multiplier` is twice a normalised fraction, wrapped to
/// 32 bits, and `shift` is the right shift less one. Unless it is `signed`, negative results round
/// wrongly and must be clamped away.
pub(super) fn apply(sum: i32, multiplier: i32, shift: u8, signed: bool, zero_point: i32) -> i8 {
    let product = i64::from(sum) * i64::from(multiplier) + (1 << 31);
    let scaled = sum.wrapping_add((product >> 32) as i32);
    let scaled = scaled.wrapping_sub(i32::from(signed && scaled < 0));
    let halves = scaled.unbounded_shr(shift.into());
    saturate(halves.wrapping_add(zero_point << 1 | 1) >> 1)
}
