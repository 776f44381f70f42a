//! Square roots of whole numbers.

/// The nearest whole number to the root. That of a 32-bit number stops at 65,535, as TFLM's does.
#[inline]
pub fn nearest_root(value: u64) -> u32 {
    let Some(bits) = value.checked_ilog2() else { return 0 };
    // One step of long division after the root of the high word, as `u64::isqrt` divides in 64 bits.
    let shift = (63 - bits) / 2;
    let normal = value.wrapping_shl(2 * shift);
    let (high, low) = ((normal >> 32) as u32, normal as u32);
    let first = high.isqrt();
    let rest = high.wrapping_sub(first.wrapping_mul(first)) << 15 | low >> 17;
    let guess = (first << 16).saturating_add(rest.checked_div(first).unwrap_or(0)) >> shift;
    // The guess is the root, or one more. Each half lies between `n * n - n` and `n * n + n`.
    let square = u64::from(guess) * u64::from(guess);
    let root = match value.checked_sub(square) {
        Some(above) => guess.saturating_add((above > u64::from(guess)).into()),
        None => guess.wrapping_sub((square - value >= u64::from(guess)).into()),
    };
    if bits < 32 { root.min(0xFFFF) } else { root }
}

#[cfg(test)]
mod tests {
    use super::nearest_root;

    #[test]
    fn roots_are_the_nearest_on_both_sides_of_each_step() {
        let spread =
            (0..200_000u64).map(|it| (it.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) >> (it % 32));
        for root in spread.chain([0xFFFF, 0x1_0000, 0xFFFF_FFFE, 0xFFFF_FFFF]) {
            for value in [0, root, root + 1, 2 * root].map(|extra| root * root + extra) {
                let nearest = ((4 * u128::from(value)).isqrt() as u64).div_ceil(2);
                let limit = if value >> 32 == 0 { 0xFFFF } else { 0xFFFF_FFFF };
                assert_eq!(u64::from(nearest_root(value)), nearest.min(limit), "{value}");
            }
        }
    }
}
