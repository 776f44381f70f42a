//! TFLM's microfrontend, bit for bit.

use core::marker::PhantomData;

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use super::filters::weighted_sum;
use super::noise::logarithm;
use super::{Filters, FrontEnd, GainControl, Memory, NoiseReduction};
use crate::math::fft::{self, Engine, Fft};
use crate::math::nearest_root;
use crate::tuned::dsp::loops::{powers_s16, window_s16};

/// The steps, in their order.
#[derive(Clone, Copy, Debug)]
pub struct Micro<'a, E> {
    /// The samples from one frame to the next.
    pub hop: usize,
    /// As long as a frame, in Q12.
    pub window: &'a [i16],
    /// The transform.
    pub fft: Fft<'a, i16>,
    /// The mel bands, in Q12.
    pub filters: Filters<'a, u16>,
    /// The noise reduction.
    pub noise: NoiseReduction,
    /// The gain control.
    pub pcan: Option<GainControl<'a>>,
    /// The left shift before the logarithm, which undoes the transform's division.
    pub correction: i32,
    /// The fraction bits of the logarithm, if there is one.
    pub log_shift: Option<u32>,
    /// The logarithm's table.
    pub log_table: &'a [u16],
    /// What runs the transform.
    pub engine: PhantomData<E>,
}

impl<E: Engine<i16>> Micro<'_, E> {
    /// Fills the `spectrum` with powers, and returns the left shift that brought the samples to full range.
    #[inline(always)]
    fn powers(&self, samples: &[i16], spectrum: &mut [u32]) -> Option<u32> {
        let ((pairs, odd), (weights, odd_weight)) = (samples.as_chunks(), self.window.as_chunks());
        let words = spectrum.get_mut(..self.fft.places.len())?;
        for &place in self.fft.places.get(pairs.len()..)? {
            *words.get_mut(usize::from(place))? = 0;
        }
        let job = window_s16::Job {
            samples: pairs,
            weights,
            places: self.fft.places,
            points: cast_slice_mut(words),
        };
        let mut bits = if E::DSP { window_s16::run(job) } else { window_s16::twin(job) }.ok()?;
        if let ([sample], [weight]) = (odd, odd_weight) {
            let value = window_s16::windowed(*sample, *weight);
            bits |= value.unsigned_abs();
            self.fft.load_odd(pairs.len(), value, cast_slice_mut(words))?;
        }
        // A value of -32768 does not count.
        let shift = (bits & 0x7FFF).leading_zeros().wrapping_sub(1);
        let mask = (0xFFFFu32.wrapping_shl(shift) & 0xFFFF).wrapping_mul(0x1_0001);
        for word in words.as_chunks_mut::<8>().0.as_flattened_mut() {
            *word = word.wrapping_shl(shift) & mask;
        }
        let points = cast_slice_mut(spectrum);
        self.fft.transform::<E>(points)?;
        let (inner, factors) = (fft::ends(points, powers_s16::power)?, self.fft.split);
        if E::DSP { powers_s16::run(inner, factors) } else { powers_s16::twin(inner, factors) }
            .ok()?;
        Some(shift)
    }

    #[inline(always)]
    fn feature(&self, channel: usize, root: u32, noise: &mut u32) -> Option<u32> {
        let mut value = self.noise.apply(channel, root, noise);
        if let Some(pcan) = &self.pcan {
            value = pcan.apply(value, *noise)?;
        }
        if let Some(bits) = self.log_shift {
            let corrected = match self.correction {
                left @ 0.. => value.wrapping_shl(left as u32),
                right => value.wrapping_shr(right.unsigned_abs()),
            };
            value = logarithm(corrected, 1u32.wrapping_shl(bits), self.log_table)?;
        }
        Some(value.min(0xFFFF))
    }
}

impl<E: Engine<i16>> FrontEnd for Micro<'_, E> {
    /// It fits 16 bits.
    type Feature = u32;

    fn frame_and_hop(&self) -> (usize, usize) {
        (self.window.len(), self.hop)
    }

    fn words(&self) -> (usize, usize) {
        let channels = self.filters.channels.len();
        (channels, channels.wrapping_add(self.fft.bins()))
    }

    #[inline(never)]
    fn features<'a>(&self, samples: &[i16], memory: Memory<'_, 'a>) -> Result<&'a [u32], Fault> {
        let (channels, rest) = memory
            .scratch
            .split_at_mut_checked(self.filters.channels.len())
            .ok_or(Fault::Buffer)?;
        let spectrum = rest.get_mut(..self.fft.bins()).ok_or(Fault::Buffer)?;
        let shift =
            samples.get(2..).and_then(|frame| self.powers(frame, spectrum)).ok_or(Fault::Buffer)?;
        self.filters.run(spectrum, channels, |powers, weights, root| {
            *root = nearest_root(weighted_sum(powers, weights)).wrapping_shr(shift);
        })?;
        for (channel, (feature, noise)) in channels.iter_mut().zip(memory.state).enumerate() {
            *feature = self.feature(channel, *feature, noise).ok_or(Fault::Buffer)?;
        }
        Ok(channels)
    }
}

/// A feature as TFLM's and ESPHome's firmware give it to an int8 model.
pub fn micro_to_int8(feature: u32) -> i8 {
    // The product and the shift divide by 666, for every sum that can occur.
    ((((feature.min(666) * 128 + 166) * 25191 + 12595) >> 23).min(255) as i32 - 128) as i8
}

#[cfg(test)]
mod tests {
    #[test]
    fn features_become_int8_as_in_firmware() {
        for feature in 0..=0xFFFF {
            let expected = ((256 * feature + 333) / 666).min(255) as i32 - 128;
            assert_eq!(i32::from(super::micro_to_int8(feature)), expected, "{feature}");
        }
    }
}
