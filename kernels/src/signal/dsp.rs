//! The int16 FFT on the DSP extension.

use crate::math::fft::{Engine, passes};
use crate::tuned::dsp::loops::radix4_s16;

/// The [`Engine`] for powers of two.
#[derive(Clone, Copy, Debug)]
pub struct Dsp;

impl Engine<i16> for Dsp {
    const DSP: bool = true;

    #[inline(always)]
    fn pass(
        radix: u16,
        length: usize,
        twiddles: &mut &[[i16; 2]],
        points: &mut [[i16; 2]],
    ) -> Option<()> {
        if radix == 2 {
            return passes::radix_2(length, twiddles, points);
        }
        let factors = twiddles.split_off(..if length == 1 { 0 } else { length.wrapping_mul(3) })?;
        radix4_s16::run(length, factors, points).ok()
    }
}
