//! Square roots of whole numbers.

/// The nearest whole number to the root. That of a 32-bit number stops at 65,535, as TFLM's does.
#[inline]
pub fn nearest_root(value: u64) -> u32 {
    let Some(bits) = value.checked_ilog2() else { return 0 };
    // One step of long division after the root of the high word, as `u64::isqrt` divides in 64 bits.
    let shift = (63 - bits) / 2;
    let normal = value.wrapping_shl(2 * shift);
    let (high, low) = ((normal >> 32) as u32, normal as u32);
    let first = root_of_normal(high);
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

/// The root, rounded down, of a word with one of its top two bits set. It takes one division, and `u32::isqrt` two.
#[inline(always)]
fn root_of_normal(value: u32) -> u32 {
    /// For each top byte from 64 on. After a step of Newton's method they are less than 0.07 too high.
    static GUESSES: [u16; 192] = {
        let (mut guesses, mut index) = ([0; _], 0);
        while index < guesses.len() {
            guesses[index] = ((2 * index as u32 + 129) << 23).isqrt() as u16;
            index += 1;
        }
        guesses
    };
    let guess = GUESSES.get((value as usize >> 24).wrapping_sub(64)).map_or(0, |&it| u32::from(it));
    let root = (value.checked_div(guess).unwrap_or(0).wrapping_add(guess) / 2).min(0xFFFF);
    root.wrapping_sub((root * root > value).into())
}

#[cfg(test)]
mod tests {
    use super::{nearest_root, root_of_normal};

    #[test]
    fn each_root_of_a_word_is_right_at_both_ends_of_its_range() {
        for root in 0x8000..=0xFFFF {
            assert_eq!([root * root, root * root + 2 * root].map(root_of_normal), [root; 2]);
        }
    }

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
