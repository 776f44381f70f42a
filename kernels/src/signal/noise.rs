//! The steps after the filter bank of TFLM's microfrontend. Their oddities stay, as models were trained on them.

use super::filters::long_product;

/// Takes off a running estimate of each channel's noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoiseReduction {
    /// The fraction bits of an estimate.
    pub bits: u32,
    /// The fraction bits of the shares that follow.
    pub share_bits: u32,
    /// The shares of a new value and of the old estimate, in even and in odd channels.
    pub smoothing: [[u16; 2]; 2],
    /// The share of a value that always stays.
    pub remaining: u16,
    /// Whether the estimate never exceeds the value.
    pub clamps: bool,
}

impl NoiseReduction {
    #[inline(always)]
    pub(super) fn apply(&self, channel: usize, value: u32, noise: &mut u32) -> u32 {
        let ([new, old], scaled) = (self.smoothing[channel % 2], value.wrapping_shl(self.bits));
        let whole = |sum: u64| (sum >> (self.share_bits & 31)) as u32;
        let estimate = whole(long_product(scaled, new) + long_product(*noise, old));
        *noise = if self.clamps { estimate.min(scaled) } else { estimate };
        scaled
            .saturating_sub(estimate)
            .wrapping_shr(self.bits)
            .max(whole(long_product(value, self.remaining)))
    }
}

/// Divides by a power of the noise (PCAN).
#[derive(Clone, Copy, Debug)]
pub struct GainControl<'a> {
    /// The gains at 0 and 1, and then for each octave a parabola's three terms and a gap.
    pub table: &'a [i16],
    /// From a value times its gain to a ratio in Q12.
    pub shift: u32,
}

impl GainControl<'_> {
    #[inline(always)]
    pub(super) fn apply(&self, value: u32, noise: u32) -> Option<u32> {
        let gain = if noise <= 2 {
            *self.table.get(noise as usize)?
        } else {
            let zeros = noise.leading_zeros();
            let &[level, slope, curve] =
                self.table.get(122 - 4 * zeros.min(30) as usize..)?.first_chunk()?;
            let along = (noise.wrapping_shl(zeros) >> 21 & 1023) as i32;
            let rise = ((i32::from(curve) * along) >> 5) + (i32::from(slope) << 5);
            level.wrapping_add((rise.wrapping_mul(along).wrapping_add(1 << 14) >> 15) as i16)
        };
        let ratio = ((u64::from(value) * u64::from(gain as u32)) >> (self.shift & 31)) as u32;
        Some(if ratio < 8192 { (ratio * ratio) >> 20 } else { (ratio >> 6) - 64 })
    }
}

/// About `scale * ln(value)`. The `table` has `log2(1 + x) - x` at 129 points, in Q16.
#[inline(always)]
pub(super) fn logarithm(value: u32, scale: u32, table: &[u16]) -> Option<u32> {
    let Some(whole @ 1..) = value.checked_ilog2() else { return Some(0) };
    let fraction = value.wrapping_shl(31 - whole) >> 15 & 0xFFFF;
    let &[low, high] = table.get(fraction as usize >> 9..)?.first_chunk()?;
    // The shift is seven bits too far.
    let between = ((i32::from(high) - i32::from(low)) * (fraction & 511) as i32) >> 16;
    let log2 = ((whole << 16) + fraction + u32::from(low)).wrapping_add_signed(between);
    let natural = ((long_product(log2, 45426) + 32768) >> 16) as u32;
    Some(natural.wrapping_mul(scale).wrapping_add(32768) >> 16)
}
