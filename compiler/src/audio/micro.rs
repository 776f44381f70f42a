//! The tables of TFLM's microfrontend, with each rounding where its makers have it.

use std::f64::consts::PI;
use std::marker::PhantomData;

use dunnock_kernels::math::fft::Binary;
use dunnock_kernels::signal::{GainControl, Micro, NoiseReduction};

use super::fft::FftTables;
use super::keys::Keys;
use super::{Bank, Framing, bank_keys};

#[derive(Clone, Debug)]
pub struct MicroTables {
    hop: usize,
    window: Vec<i16>,
    fft: FftTables<i16>,
    bank: Bank<u16>,
    noise: NoiseReduction,
    pcan: Option<(Vec<i16>, u32)>,
    correction: i32,
    log_shift: Option<u32>,
    log_table: Vec<u16>,
}

/// The type of intermediate results: TensorFlow's operator has f64, and tflite-micro's library f32.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Single,
    Double,
}

impl Precision {
    fn round(self, value: f64) -> f64 {
        if self == Self::Single { (value as f32).into() } else { value }
    }

    fn q12(self, value: f64) -> u16 {
        self.round(self.round(value) * 4096.0 + 0.5) as u16
    }

    fn mel(self, hertz: f32) -> f32 {
        match self {
            Self::Single => 1127.0 * libm::log1pf(hertz / 700.0),
            Self::Double => (1127.0 * libm::log1p(f64::from(hertz) / 700.0)) as f32,
        }
    }
}

impl MicroTables {
    pub(super) fn new(keys: &mut Keys, framing: Framing) -> Result<Self, String> {
        let precision = match keys.choice("tables", &["tensorflow", "tflite-micro"])? {
            "tensorflow" => Precision::Double,
            _ => Precision::Single,
        };
        let length = framing.frame.next_power_of_two();
        let correction = length.ilog2() as i32 - 6;
        let bank = bank(keys, framing.sample_rate, length, precision)?;
        let bits = keys.whole("smoothing_bits", 0..=16)? as u32;
        let mut share = |key| keys.real(key, 0.0..=1.0).map(|it| (it as f32 * 16384.0) as u16);
        let smoothing =
            [share("even_smoothing")?, share("odd_smoothing")?].map(|new| [new, 16384 - new]);
        let remaining = share("min_signal_remaining")?;
        let noise = NoiseReduction { bits, share_bits: 14, smoothing, remaining, clamps: false };
        let pcan = keys.optional("pcan_strength", |keys, key| {
            let (strength, offset) =
                (keys.real(key, 0.0..=1.0)?, keys.real("pcan_offset", 0.0..=1e6)?);
            let gain_bits = keys.whole("pcan_gain_bits", (12 + correction) as usize..=30)? as i32;
            let table =
                pcan_table(strength as f32, offset as f32, gain_bits, bits as i32 - correction);
            Ok((table, (gain_bits - correction - 12) as u32))
        })?;
        let log_shift = keys.optional("log_shift", |keys, key| keys.whole(key, 0..=15))?;
        Ok(Self {
            hop: framing.hop,
            window: window(framing.frame, precision),
            fft: FftTables::new(length, false),
            bank,
            noise,
            pcan,
            correction,
            log_shift: log_shift.map(|it| it as u32),
            log_table: log_shift.map(|_| log_table()).unwrap_or_default(),
        })
    }

    pub fn kernel(&self) -> Micro<'_, Binary> {
        Micro {
            hop: self.hop,
            window: &self.window,
            fft: self.fft.kernel(),
            filters: self.bank.kernel(),
            noise: self.noise,
            pcan: self.pcan.as_ref().map(|(table, shift)| GainControl { table, shift: *shift }),
            correction: self.correction,
            log_shift: self.log_shift,
            log_table: &self.log_table,
            engine: PhantomData,
        }
    }
}

/// Hann's, sampled between the points.
fn window(frame: usize, precision: Precision) -> Vec<i16> {
    let step = (precision.round(PI) * 2.0 / frame as f64) as f32;
    let weight = |index: usize| {
        let cosine = libm::cos(precision.round(f64::from(step) * (index as f64 + 0.5)));
        precision.q12(((0.5 - 0.5 * precision.round(cosine)) as f32).into()) as i16
    };
    (0..frame).map(weight).collect()
}

/// The channel `c` rises over the bins of the band `c`, and falls over those of the next.
fn bank(
    keys: &mut Keys,
    sample_rate: f64,
    length: usize,
    precision: Precision,
) -> Result<Bank<u16>, String> {
    let (channels, low_hz, high_hz) = bank_keys(keys, sample_rate)?;
    let (low, spacing) = (precision.mel(low_hz as f32), (sample_rate / length as f64) as f32);
    let width = (precision.mel(high_hz as f32) - low) / (channels + 1) as f32;
    let mut bin = precision.round(1.5 + f64::from(low_hz as f32 / spacing)) as usize;
    let (mut bank, mut weights) = (Bank::default(), Vec::new());
    for band in 0..=channels {
        let [start, end] = [band, band + 1].map(|edge| low + width * edge as f32);
        let mut rising = Vec::new();
        while let Some(mel) = Some(precision.mel(bin as f32 * spacing)).filter(|&mel| mel <= end) {
            let share = f64::from((end - mel) / (end - start));
            weights.push(precision.q12(share));
            rising.push(precision.q12(1.0 - share));
            bin += 1;
        }
        if band > 0 {
            bank.push(bin - weights.len(), &weights);
        }
        weights = rising;
    }
    if bin > length / 2 + 1 {
        return Err("the bands reach past the last bin. Lower `low_hz` and `high_hz`".into());
    }
    Ok(bank)
}

fn pcan_table(strength: f32, offset: f32, gain_bits: i32, fraction_bits: i32) -> Vec<i16> {
    let gain = |noise: u64| {
        let base = libm::scalbnf(noise.min(u32::MAX.into()) as f32, -fraction_bits) + offset;
        let power = libm::pow(base.into(), (-strength).into()) as f32;
        (libm::scalbnf(power, gain_bits).min(32767.0) + 0.5) as i32
    };
    let octaves = (1..32).map(|bit| 1u64 << bit).flat_map(|start| {
        let [level, middle, end] = [start, start + start / 2, 2 * start].map(gain);
        let slope = 4 * (middle - level) - (end - level);
        [level, slope, end - level - slope, 0]
    });
    [gain(0), gain(1)].into_iter().chain(octaves).map(|it| it as i16).collect()
}

/// `log2(1 + x) - x` at 129 points, in Q16.
pub fn log_table() -> Vec<u16> {
    let points = (0..=128).map(|at| f64::from(at) / 128.0);
    points.map(|x| (65536.0 * (libm::log2(1.0 + x) - x)).round() as u16).collect()
}
