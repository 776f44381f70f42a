//! [`Multiplier::apply`] without its branches.

use dunnock_core::Multiplier;

/// Whether a multiplier is positive and below a half, as nearly all are.
pub const fn shifts_right(multiplier: Multiplier) -> bool {
    multiplier.bits() >= 1 << 30 && multiplier.shift() < 0
}

/// A multiplier that [shifts right](shifts_right).
#[derive(Clone, Copy, Debug)]
pub struct Rescale {
    /// Twice the fraction, wrapped to 32 bits.
    doubled: i32,
    /// The right shift, less one.
    shift: u32,
}

impl Rescale {
    /// For a multiplier that shifts right.
    #[inline(always)]
    pub const fn new(multiplier: Multiplier) -> Self {
        Self { doubled: multiplier.bits() << 1, shift: !multiplier.shift() as u32 }
    }

    /// What the multiplier gives.
    #[inline(always)]
    pub fn apply(self, sum: i32) -> i32 {
        let high = rounded_high_word(sum, self.doubled).wrapping_add(sum);
        let halves = high.wrapping_add(high >> 31).wrapping_shr(self.shift);
        halves.wrapping_sub(halves >> 1)
    }
}

/// `(a * b + 2^31) >> 32`
#[inline(always)]
fn rounded_high_word(a: i32, b: i32) -> i32 {
    // Armv6-M has no long multiply, and the library's takes three times as long as this.
    if cfg!(any(test, all(thumb1, not(thumb2)))) {
        let ([a_high, a_low], [b_high, b_low]) = ([a >> 16, a & 0xFFFF], [b >> 16, b & 0xFFFF]);
        let low = (a_low.wrapping_mul(b_low) as u32 >> 16) as i32;
        let first = a_high.wrapping_mul(b_low).wrapping_add(low);
        let second = a_low.wrapping_mul(b_high).wrapping_add(first & 0xFFFF);
        let carry = (second >> 16).wrapping_add(second >> 15 & 1);
        a_high.wrapping_mul(b_high).wrapping_add(first >> 16).wrapping_add(carry)
    } else {
        ((i64::from(a) * i64::from(b) + (1 << 31)) >> 32) as i32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_multiplier() {
        let noise = |seed: i32| seed.wrapping_mul(0x2545_F491) ^ seed.wrapping_mul(seed) << 9;
        for seed in 0..3100 {
            let multiplier = Multiplier::from_bits(1 << 30 | noise(seed) & i32::MAX, !(seed % 31));
            let near =
                (0..32).flat_map(|shift| [noise(seed + shift) >> shift, 1 << shift, -1 << shift]);
            for sum in near.chain([0, i32::MAX]) {
                assert_eq!(
                    Rescale::new(multiplier).apply(sum),
                    multiplier.apply(sum),
                    "{sum} by {multiplier:?}"
                );
            }
        }
    }
}
