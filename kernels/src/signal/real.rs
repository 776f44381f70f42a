//! The two arithmetics of [`Mel`](super::Mel): float32, and words for cores without an FPU.

use super::filters::long_product;
use crate::base::keep_rolled;
use crate::math::fft::{Fft, Fixed, Number};
use crate::math::nearest_root;

/// A number in which a spectrum is found and summed.
pub trait Real: Number {
    /// The type of a filter's weights.
    type Weight: Copy + Sync;
    /// The weight that takes a bin as it is.
    const WHOLE: Self::Weight;

    /// Turns the transform into what [`sum`](Self::sum) takes. Only so many bins are `used`.
    #[doc(hidden)]
    fn split(
        fft: &Fft<'_, Self>,
        spectrum: &mut [[Self; 2]],
        used: usize,
        squared: bool,
    ) -> Option<()>;

    /// The sum of the magnitudes or of their squares, with their weights.
    #[doc(hidden)]
    fn sum(bins: &[[Self; 2]], weights: &[Self::Weight], squared: bool) -> f32;
    /// The same for one bin, at its whole weight.
    #[doc(hidden)]
    #[inline(always)]
    fn level(bin: &[Self; 2], squared: bool) -> f32 {
        Self::sum(&[*bin], &[Self::WHOLE], squared)
    }
}

impl Real for f32 {
    type Weight = f32;
    const WHOLE: f32 = 1.0;

    #[inline(never)]
    fn split(
        fft: &Fft<'_, Self>,
        spectrum: &mut [[Self; 2]],
        used: usize,
        squared: bool,
    ) -> Option<()> {
        fft.split(spectrum, |[real, imaginary]| [real * real + imaginary * imaginary])?;
        if !squared {
            spectrum.iter_mut().take(used).for_each(|[power, _]| *power = square_root(*power));
        }
        Some(())
    }

    #[inline(always)]
    fn sum(bins: &[[Self; 2]], weights: &[f32], _: bool) -> f32 {
        let ((bin_fours, bins), (weight_fours, weights)) =
            (bins.as_chunks::<4>(), weights.as_chunks::<4>());
        let add = |sum: f32, ([level, _], weight): (&[f32; 2], &f32)| sum + level * weight;
        let mut sum = -0.0;
        for (bins, weights) in bin_fours.iter().zip(weight_fours) {
            keep_rolled();
            sum = bins.iter().zip(weights).fold(sum, add);
        }
        bins.iter().zip(weights).fold(sum, add)
    }
}

/// To about its last bit, by Newton's method for the reciprocal. `libm` takes far longer.
#[inline(always)]
fn square_root(value: f32) -> f32 {
    let (half, guess) =
        (0.5 * value, f32::from_bits(0x5F37_5A86u32.wrapping_sub(value.to_bits() >> 1)));
    let refine = |inverse: f32| inverse * (1.5 - half * inverse * inverse);
    let inverse = refine(refine(guess));
    let root = value * inverse;
    root + root * (0.5 - half * inverse * inverse)
}

impl Real for Fixed {
    type Weight = u16;
    const WHOLE: u16 = u16::MAX;

    #[inline(never)]
    fn split(fft: &Fft<'_, Self>, spectrum: &mut [[Self; 2]], _: usize, _: bool) -> Option<()> {
        fft.split(spectrum, |bin| bin)
    }

    #[inline(never)]
    fn sum(bins: &[[Self; 2]], weights: &[u16], squared: bool) -> f32 {
        // Cut to 15 bits, the parts' squares fit a word.
        let bits = bins.as_flattened().iter().fold(0, |bits, part| bits | part.0.unsigned_abs());
        let shift = (bits >> 14).checked_ilog2().unwrap_or(0);
        let half = 1u32.wrapping_shl(shift) >> 1;
        let square = |part: Self| {
            part.0.unsigned_abs().wrapping_add(half).wrapping_shr(shift).wrapping_pow(2)
        };
        let terms = bins.iter().zip(weights).map(|(&[real, imaginary], &weight)| {
            let power = square(real).wrapping_add(square(imaginary));
            long_product(if squared { power } else { whole_root(power) }, weight)
        });
        let exponent = if squared { 2 * shift as i32 } else { shift as i32 };
        terms.fold(0, u64::wrapping_add) as f32 * power_of_two(exponent)
    }

    /// No logarithm need follow, so this keeps every bit.
    #[inline(never)]
    fn level(bin: &[Self; 2], squared: bool) -> f32 {
        let [real, imaginary] = bin.map(|part| u64::from(part.0.unsigned_abs()).pow(2));
        let power = real.wrapping_add(imaginary);
        (if squared { power } else { nearest_root(power).into() }) as f32 * f32::from(Self::WHOLE)
    }
}

/// The nearest root, a bit at a time: these cores may have no division.
#[inline(always)]
fn whole_root(value: u32) -> u32 {
    let try_bit = |root: u32, bit: u32| {
        let trial = root | 1 << bit;
        if trial.wrapping_mul(trial) <= value { trial } else { root }
    };
    let root = (0..16).rev().fold(0, try_bit);
    root + u32::from(value.wrapping_sub(root.wrapping_mul(root)) > root)
}

/// For an exponent within ±126.
#[inline(always)]
pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits((exponent.wrapping_add(127) as u32) << 23)
}
