//! TFLM's microfrontend, bit for bit. Its oddities stay, as models were trained on them.

use bytemuck::try_cast_slice_mut;
use dunnock_core::Fault;

use super::{Fft, Filters, FrontEnd};
use crate::base::part_mut;

/// Takes off a running estimate of each channel's noise. Shares are in Q14.
#[derive(Clone, Copy, Debug)]
pub struct NoiseReduction {
    /// The fraction bits of an estimate.
    pub bits: u32,
    /// A new value's share of the estimate, in even and in odd channels.
    pub smoothing: (u16, u16),
    /// The share of a value that always stays.
    pub remaining: u16,
}

impl NoiseReduction {
    fn apply(&self, channel: usize, value: u32, noise: &mut u32) -> u32 {
        let new = if channel.is_multiple_of(2) { self.smoothing.0 } else { self.smoothing.1 };
        let times = |value: u32, share: u16| u64::from(value) * u64::from(share);
        let scaled = value.wrapping_shl(self.bits);
        *noise = ((times(scaled, new) + times(*noise, 16384u16.wrapping_sub(new))) >> 14) as u32;
        let floor = (times(value, self.remaining) >> 14) as u32;
        scaled.saturating_sub(*noise).wrapping_shr(self.bits).max(floor)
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
    fn apply(&self, value: u32, noise: u32) -> Option<u32> {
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
        let ratio = (u64::from(value) * u64::from(gain as u32)).wrapping_shr(self.shift) as u32;
        Some(if ratio < 8192 { (ratio * ratio) >> 20 } else { (ratio >> 6) - 64 })
    }
}

/// The steps, in their order.
#[derive(Clone, Copy, Debug)]
pub struct Micro<'a> {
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
    /// `log2(1 + x) - x` at 129 points, in Q16.
    pub log_table: &'a [u16],
}

impl Micro<'_> {
    fn logarithm(&self, value: u32, bits: u32) -> Option<u32> {
        let value = match self.correction {
            left @ 0.. => value.wrapping_shl(left as u32),
            right => value.wrapping_shr(right.unsigned_abs()),
        };
        let Some(whole @ 1..) = value.checked_ilog2() else { return Some(0) };
        let fraction = value.wrapping_shl(31 - whole) >> 15 & 0xFFFF;
        let &[low, high] = self.log_table.get(fraction as usize >> 9..)?.first_chunk()?;
        // The shift is seven bits too far.
        let between = ((i32::from(high) - i32::from(low)) * (fraction & 511) as i32) >> 16;
        let log2 = ((whole << 16) + fraction + u32::from(low)).wrapping_add_signed(between);
        let natural = ((45426 * u64::from(log2) + 32768) >> 16) as u32;
        Some(natural.wrapping_shl(bits).wrapping_add(32768) >> 16)
    }
}

/// To the nearest, but that of a 32-bit number stops at 65,535.
fn square_root(value: u64) -> u32 {
    match u32::try_from(value) {
        Ok(value) => {
            let root = value.isqrt();
            (root + u32::from(value.wrapping_sub(root.wrapping_mul(root)) > root)).min(0xFFFF)
        }
        Err(_) => {
            let root = value.isqrt();
            let rounds_up = value.wrapping_sub(root.wrapping_mul(root)) > root;
            (root as u32).saturating_add(rounds_up.into())
        }
    }
}

impl FrontEnd for Micro<'_> {
    type Feature = u32;

    fn frame_and_hop(&self) -> (usize, usize) {
        (self.window.len(), self.hop)
    }

    fn words(&self) -> usize {
        self.filters.channels.len().wrapping_mul(2).wrapping_add(self.fft.bins())
    }

    /// Each feature fits 16 bits.
    #[inline(never)]
    fn features<'a>(&self, samples: &[i16], words: &'a mut [u32]) -> Result<&'a [u32], Fault> {
        let count = self.filters.channels.len();
        let (noise, rest) = words.split_at_mut_checked(count).ok_or(Fault::Buffer)?;
        let (channels, rest) = rest.split_at_mut_checked(count).ok_or(Fault::Buffer)?;
        let spectrum: &mut [[i16; 2]] =
            try_cast_slice_mut(part_mut(rest, 0, self.fft.bins())?).map_err(|_| Fault::Buffer)?;
        let samples = samples.get(1..).ok_or(Fault::Buffer)?;
        let windowed =
            |sample: i16, weight: i16| ((i32::from(sample) * i32::from(weight)) >> 12) as i16;
        // A value of -32768 does not count.
        let sizes = samples
            .iter()
            .zip(self.window)
            .map(|(&sample, &weight)| windowed(sample, weight).wrapping_abs());
        let shift = sizes.fold(0, i16::max).leading_zeros().wrapping_sub(1);
        self.fft.run(
            samples,
            self.window,
            |sample, weight| windowed(sample, weight).wrapping_shl(shift),
            spectrum,
        )?;

        self.filters.run(spectrum, channels, |bins, weights, root| {
            let square = |value: i16| (i32::from(value) * i32::from(value)) as u32;
            let terms = bins.iter().zip(weights).map(|(&[real, imaginary], &weight)| {
                u64::from(square(real).wrapping_add(square(imaginary))) * u64::from(weight)
            });
            *root = square_root(terms.fold(0, u64::wrapping_add)).wrapping_shr(shift);
        })?;
        for (channel, (feature, noise)) in channels.iter_mut().zip(noise).enumerate() {
            let mut value = self.noise.apply(channel, *feature, noise);
            if let Some(pcan) = &self.pcan {
                value = pcan.apply(value, *noise).ok_or(Fault::Buffer)?;
            }
            if let Some(bits) = self.log_shift {
                value = self.logarithm(value, bits).ok_or(Fault::Buffer)?;
            }
            *feature = value.min(0xFFFF);
        }
        Ok(channels)
    }
}

/// A feature as TFLM's and ESPHome's firmware give it to an int8 model.
pub fn micro_to_int8(feature: u32) -> i8 {
    (((feature.min(666) * 256 + 333) / 666).min(255) as i32 - 128) as i8
}
