//! Spectrograms, log-mel features and MFCCs, in float32.

use core::mem::replace;

use bytemuck::try_cast_slice_mut;
use dunnock_core::Fault;

use super::{Fft, Filters, FrontEnd};
use crate::base::part_mut;

/// `scale * ln(x + add) + offset`
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Logarithm {
    pub scale: f32,
    pub add: f32,
    pub offset: f32,
}

/// The steps, in their order.
#[derive(Clone, Copy, Debug)]
pub struct Mel<'a> {
    /// The samples from one frame to the next.
    pub hop: usize,
    /// What samples are multiplied by.
    pub gain: f32,
    /// How much of the sample before is taken off.
    pub preemphasis: f32,
    /// As long as a frame.
    pub window: &'a [f32],
    /// The transform.
    pub fft: Fft<'a, f32>,
    /// Whether magnitudes are squared.
    pub squared: bool,
    /// Without any, each bin is a channel.
    pub filters: Option<Filters<'a, f32>>,
    /// The logarithm.
    pub log: Option<Logarithm>,
    /// The least and the greatest value.
    pub clamp: (f32, f32),
    /// The rows of the DCT, if there is one.
    pub dct: &'a [f32],
}

impl Mel<'_> {
    fn channels(&self) -> usize {
        self.filters.map_or(self.fft.bins(), |filters| filters.channels.len())
    }
}

impl FrontEnd for Mel<'_> {
    type Feature = f32;

    fn frame_and_hop(&self) -> (usize, usize) {
        (self.window.len(), self.hop)
    }

    fn words(&self) -> usize {
        self.fft.bins().wrapping_mul(2).wrapping_add(self.channels())
    }

    #[inline(never)]
    fn features<'a>(&self, samples: &[i16], words: &'a mut [u32]) -> Result<&'a [f32], Fault> {
        let floats: &mut [f32] = try_cast_slice_mut(words).map_err(|_| Fault::Buffer)?;
        let (channels, rest) = floats.split_at_mut_checked(self.channels()).ok_or(Fault::Buffer)?;
        let spectrum = part_mut(rest.as_chunks_mut().0, 0, self.fft.bins())?;
        let (&before, samples) = samples.split_first().ok_or(Fault::Buffer)?;
        let mut before = f32::from(before);
        let value = |sample: i16, weight: f32| {
            let sample = f32::from(sample);
            (sample - self.preemphasis * replace(&mut before, sample)) * weight
        };
        self.fft.run(samples, self.window, value, spectrum)?;
        let used = self.filters.map_or(spectrum.len(), |filters| filters.end);
        for [real, imaginary] in part_mut(spectrum, 0, used)? {
            let power = *real * *real + *imaginary * *imaginary;
            *real = if self.squared { power } else { libm::sqrtf(power) };
        }
        match &self.filters {
            Some(filters) => filters.run(spectrum, channels, |bins, weights, sum| {
                *sum = bins.iter().zip(weights).map(|(bin, weight)| bin[0] * weight).sum();
            })?,
            None => {
                channels.iter_mut().zip(&*spectrum).for_each(|(channel, bin)| *channel = bin[0])
            }
        }
        let gain = if self.squared { self.gain * self.gain } else { self.gain.abs() };
        for channel in channels.iter_mut() {
            let value = *channel * gain;
            let log = |log: Logarithm| log.scale * libm::logf(value + log.add) + log.offset;
            let (value, (min, max)) = (self.log.map_or(value, log), self.clamp);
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
