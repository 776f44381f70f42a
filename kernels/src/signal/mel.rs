//! Spectrograms, log-mel features and MFCCs.

use core::marker::PhantomData;

use bytemuck::try_cast_slice_mut;
use dunnock_core::Fault;

use super::real::power_of_two;
use super::transform::Frame;
use super::{Filters, FrontEnd, Memory, Real, Transform};
use crate::base::part_mut;
use crate::math::fft::Fft;
use crate::math::multiply;

/// `scale * ln(x + add) + offset`
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Logarithm {
    pub scale: f32,
    pub add: f32,
    pub offset: f32,
}

impl Logarithm {
    /// Within two millionths of the scale. It takes few floats, for cores without an FPU.
    #[inline(always)]
    fn apply(self, value: f32) -> f32 {
        /// `log2(1.5 + t)` for `t` within ±0.5, in Q30 and from the highest power down.
        const TERMS: [i32; 7] = [
            -26_975_834,
            47_168_005,
            -75_795_087,
            152_168_714,
            -344_276_346,
            1_032_747_680,
            628_098_987,
        ];
        let bits = (value + self.add).to_bits() as i32;
        if bits < f32::MIN_POSITIVE.to_bits() as i32 {
            return f32::NEG_INFINITY;
        }
        let t = ((bits & 0x7F_FFFF) - 0x40_0000) << 8;
        let fraction = TERMS.iter().fold(0, |sum, term| multiply(sum, t).wrapping_add(*term));
        let log2 = (((bits >> 23) - 127) << 23).wrapping_add(fraction >> 7);
        log2 as f32 * (self.scale * (core::f32::consts::LN_2 / 8_388_608.0)) + self.offset
    }
}

/// The steps, in their order.
#[derive(Clone, Copy)]
pub struct Mel<'a, T: Real, E> {
    /// The samples of a frame.
    pub frame: usize,
    /// The samples from one frame to the next.
    pub hop: usize,
    /// What samples are multiplied by.
    pub gain: f32,
    /// The whole factors of a sample and of the one before it.
    pub preemphasis: [i16; 2],
    /// As long as the transform, with zeros after the frame.
    pub window: &'a [T],
    /// The transform.
    pub fft: Fft<'a, T>,
    /// Whether magnitudes are squared.
    pub squared: bool,
    /// Without any, each bin is a channel.
    pub filters: Option<Filters<'a, T::Weight>>,
    /// The bin after the last that is read.
    pub used_bins: usize,
    /// What a sum is multiplied by, for the units of the weights and of the pre-emphasis.
    pub unit: f32,
    /// The logarithm.
    pub log: Option<Logarithm>,
    /// The least and the greatest value.
    pub clamp: (f32, f32),
    /// The rows of the DCT, if there is one.
    pub dct: &'a [f32],
    /// What runs the transform.
    pub engine: PhantomData<E>,
}

impl<T: Real, E: Transform<T>> Mel<'_, T, E> {
    fn channels(&self) -> usize {
        self.filters.map_or(self.fft.bins(), |filters| filters.channels.len())
    }

    /// Returns the power of two that the spectrum is too large by.
    #[inline(always)]
    fn spectrum(&self, samples: &[i16], spectrum: &mut [[T; 2]]) -> Option<i32> {
        let (samples, window) = (samples.as_chunks().0, self.window.as_chunks().0);
        let exponent =
            E::run(&Frame { samples, window, preemphasis: self.preemphasis }, &self.fft, spectrum)?;
        T::split(&self.fft, spectrum, self.used_bins, self.squared)
            .map(|()| exponent.wrapping_add(1))
    }
}

impl<T: Real, E: Transform<T>> FrontEnd for Mel<'_, T, E> {
    type Feature = f32;

    fn frame_and_hop(&self) -> (usize, usize) {
        (self.frame, self.hop)
    }

    fn span(&self) -> usize {
        self.window.len()
    }

    fn words(&self) -> (usize, usize) {
        (0, self.fft.bins().wrapping_mul(2).wrapping_add(self.channels()))
    }

    #[inline(never)]
    fn features<'a>(&self, samples: &[i16], memory: Memory<'_, 'a>) -> Result<&'a [f32], Fault> {
        let floats: &mut [f32] = bytemuck::cast_slice_mut(memory.scratch);
        let (channels, rest) = floats.split_at_mut_checked(self.channels()).ok_or(Fault::Buffer)?;
        let numbers: &mut [T] = try_cast_slice_mut(rest).map_err(|_| Fault::Buffer)?;
        let spectrum = part_mut(numbers.as_chunks_mut().0, 0, self.fft.bins())?;
        let exponent = self.spectrum(samples, spectrum).ok_or(Fault::Buffer)?;
        match &self.filters {
            Some(filters) => filters.run(spectrum, channels, |bins, weights, sum| {
                *sum = T::sum(bins, weights, self.squared);
            })?,
            None => channels.iter_mut().zip(&*spectrum).for_each(|(channel, bin)| {
                *channel = T::level(bin, self.squared);
            }),
        }
        // A sum times one factor at a time stays within the range of floats.
        let gain = self.gain.abs() * power_of_two(exponent.wrapping_neg());
        let (first, second) = (self.unit * gain, if self.squared { gain } else { 1.0 });
        for channel in channels.iter_mut() {
            let (value, (min, max)) = (*channel * first * second, self.clamp);
            let value = self.log.map_or(value, |log| log.apply(value));
            *channel = if value > max {
                max
            } else if value > min {
                value
            } else {
                min
            };
        }
        if self.dct.is_empty() {
            return Ok(channels);
        }
        let (mut rows, mut count) = (self.dct, 0usize);
        for cepstrum in rest.iter_mut() {
            let Some(row) = rows.split_off(..channels.len()) else { break };
            *cepstrum = row.iter().zip(&*channels).map(|(weight, value)| weight * value).sum();
            count = count.wrapping_add(1);
        }
        rest.get(..count).ok_or(Fault::Buffer)
    }
}
