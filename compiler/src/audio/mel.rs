//! The tables of spectrograms, log-mel features and MFCCs.

use std::f64::consts::PI;
use std::marker::PhantomData;

use dunnock_kernels::math::fft::{Fixed, Mixed};
use dunnock_kernels::signal::{Logarithm, Mel, Real};

use super::fft::{Factor, FftTables, is_fft_length};
use super::keys::Keys;
use super::{Bank, Framing, LONGEST, bank_keys};

const FILTERS: [&str; 5] = ["tensorflow", "speech-commands", "htk", "slaney", "speechpy"];

#[derive(Clone, Debug)]
pub struct MelTables {
    pub features: usize,
    frame: usize,
    hop: usize,
    preemphasis: [i16; 2],
    gain: f32,
    squared: bool,
    log: Option<Logarithm>,
    clamp: (f32, f32),
    dct: Vec<f32>,
    float: Numbers<f32, f32>,
    fixed: Numbers<Fixed, u16>,
}

/// The tables that depend on the arithmetic.
#[derive(Clone, Debug)]
struct Numbers<T, W> {
    window: Vec<T>,
    fft: FftTables<T>,
    bank: Option<Bank<W>>,
    unit: f32,
}

impl<T: Factor, W> Numbers<T, W> {
    fn new(window: &[f64], length: usize, bank: Option<Bank<W>>, unit: f32) -> Self {
        let window = (0..length).map(|at| T::of(window.get(at).copied().unwrap_or(0.0))).collect();
        Self { window, fft: FftTables::new(length, false), bank, unit }
    }
}

impl MelTables {
    pub(super) fn new(
        keys: &mut Keys,
        Framing { sample_rate, frame, hop }: Framing,
    ) -> Result<Self, String> {
        let length = keys.whole("fft", frame..=LONGEST)?;
        if !is_fft_length(length) {
            return Err("`fft` must be even, with no factors but 2, 3 and 5".into());
        }
        let bank = keys.optional("filters", |keys, key| {
            let shape = keys.choice(key, &FILTERS)?;
            bank(keys, shape, sample_rate, length)
        })?;
        let channels = bank.as_ref().map_or(length / 2 + 1, |bank| bank.channels.len());
        let log = keys.optional("log_scale", |keys, key| {
            let (scale, add) = (keys.real(key, 1e-9..=1e9)?, keys.real_or("log_add", 0.0)?);
            let offset = keys.real_or("log_offset", 0.0)? as f32;
            Ok(Logarithm { scale: scale as f32, add: add as f32, offset })
        })?;
        let clamp = (
            keys.real_or("min", f32::MIN.into())? as f32,
            keys.real_or("max", f32::MAX.into())? as f32,
        );
        if log.is_some_and(|log| log.add <= 0.0) && clamp.0 == f32::MIN {
            return Err(
                "silence has no logarithm. Add the training's `log_add`, or its `min`".into()
            );
        } else if clamp.0 >= clamp.1 {
            return Err("`min` must be below `max`".into());
        }
        let dct = keys.optional("cepstra", |keys, key| {
            Ok(dct(channels, keys.whole(key, 1..=channels.min(512))?, keys.flag("orthonormal")?))
        })?;
        let gain = keys.optional("gain", |keys, key| keys.real(key, 1e-12..=1e3))?;
        let preemphasis = keys.optional("preemphasis", |keys, key| keys.real(key, 0.0..=1.0))?;
        let (preemphasis, window) =
            (whole_factors(preemphasis.unwrap_or(0.0)), window(keys, frame)?);
        let power = keys.whole("power", 1..=2)?;
        let own = i32::from(preemphasis[0]).pow(power as u32) as f32;
        let heaviest = bank.iter().flat_map(|bank| &bank.weights).copied().reduce(f32::max);
        let unit = heaviest.unwrap_or(1.0) / f32::from(u16::MAX);
        let whole = bank.as_ref().map(|Bank { channels, weights }| Bank {
            channels: channels.clone(),
            weights: weights.iter().map(|weight| (weight / unit).round() as u16).collect(),
        });
        Ok(Self {
            features: dct.as_ref().map_or(channels, |dct| dct.len() / channels),
            frame,
            hop,
            preemphasis,
            gain: gain.unwrap_or(1.0 / 32768.0) as f32,
            squared: power == 2,
            log,
            clamp,
            dct: dct.unwrap_or_default(),
            float: Numbers::new(&window, length, bank, 1.0 / own),
            fixed: Numbers::new(&window, length, whole, unit / own),
        })
    }

    pub fn float(&self) -> Mel<'_, f32, Mixed<false>> {
        self.kernel(&self.float)
    }

    pub fn fixed(&self) -> Mel<'_, Fixed, Mixed<false>> {
        self.kernel(&self.fixed)
    }

    fn kernel<'a, T: Real + Factor>(
        &'a self,
        numbers: &'a Numbers<T, T::Weight>,
    ) -> Mel<'a, T, Mixed<false>> {
        let (&Self { frame, hop, preemphasis, gain, squared, log, clamp, ref dct, .. }, fft) =
            (self, numbers.fft.kernel());
        let &Numbers { ref window, ref bank, unit, .. } = numbers;
        let (filters, used_bins) =
            (bank.as_ref().map(Bank::kernel), bank.as_ref().map_or(fft.bins(), Bank::end));
        Mel {
            frame,
            hop,
            gain,
            preemphasis,
            window,
            fft,
            squared,
            filters,
            used_bins,
            unit,
            log,
            clamp,
            dct,
            engine: PhantomData,
        }
    }
}

/// The nearest fraction to a pre-emphasis, as the factors of a sample and of the one before it.
fn whole_factors(share: f64) -> [i16; 2] {
    let error = |own: &i16| (share - (share * f64::from(*own)).round() / f64::from(*own)).abs();
    let own =
        (1 << 14..=i16::MAX).min_by(|a, b| error(a).total_cmp(&error(b))).filter(|_| share > 0.0);
    own.map_or([1, 0], |own| [own, -(share * f64::from(own)).round() as i16])
}

fn window(keys: &mut Keys, frame: usize) -> Result<Vec<f64>, String> {
    let level = match keys.choice("window", &["hann", "hamming", "none"])? {
        "hann" => 0.5,
        "hamming" => 0.54,
        _ => 1.0,
    };
    let step = 2.0 * PI / (frame - usize::from(keys.flag("symmetric")?)) as f64;
    Ok((0..frame).map(|at| level - (1.0 - level) * libm::cos(step * at as f64)).collect())
}

/// A mel scale, in any unit. Slaney's is linear below 1 kHz.
#[derive(Clone, Copy)]
struct Scale {
    slaney: bool,
}

impl Scale {
    fn mel(self, hertz: f64) -> f64 {
        match (self.slaney, hertz < 1000.0) {
            (false, _) => libm::log1p(hertz / 700.0),
            (true, true) => hertz * 3.0 / 200.0,
            (true, false) => 15.0 + 27.0 * libm::log(hertz / 1000.0) / libm::log(6.4),
        }
    }

    fn hertz(self, mel: f64) -> f64 {
        match (self.slaney, mel < 15.0) {
            (false, _) => 700.0 * libm::expm1(mel),
            (true, true) => mel * 200.0 / 3.0,
            (true, false) => 1000.0 * libm::pow(6.4, (mel - 15.0) / 27.0),
        }
    }
}

fn bank(
    keys: &mut Keys,
    shape: &str,
    sample_rate: f64,
    length: usize,
) -> Result<Bank<f32>, String> {
    let ((channels, low_hz, high_hz), unit_area) =
        (bank_keys(keys, sample_rate)?, keys.flag("unit_area")?);
    let (scale, spacing) = (Scale { slaney: shape == "slaney" }, sample_rate / length as f64);
    let (low, high) = (scale.mel(low_hz), scale.mel(high_hz));
    let mel_of = |corner: usize| low + (high - low) * corner as f64 / (channels + 1) as f64;
    let hertz_of = |corner: usize| scale.hertz(mel_of(corner));
    // Where a corner and a bin lie on the axis on which the triangles are straight.
    let corner_at = |corner: usize| match shape {
        "tensorflow" | "speech-commands" => mel_of(corner),
        "speechpy" => {
            let hertz = hertz_of(corner) - if corner > channels { 0.001 } else { 0.0 };
            ((length + 1) as f64 * hertz / sample_rate).floor()
        }
        _ => hertz_of(corner),
    };
    let bin_at = |bin: usize| match shape {
        "tensorflow" | "speech-commands" => scale.mel(bin as f64 * spacing),
        "speechpy" => bin as f64,
        _ => bin as f64 * spacing,
    };
    let first = if shape == "speech-commands" { (1.5 + low_hz / spacing) as usize } else { 0 };
    let (bins, mut bank) = (Vec::from_iter((first..=length / 2).map(bin_at)), Bank::default());
    for channel in 0..channels {
        let [left, peak, right] = [channel, channel + 1, channel + 2].map(corner_at);
        let height =
            if unit_area { 2.0 / (hertz_of(channel + 2) - hertz_of(channel)) } else { 1.0 };
        let weight = |&at: &f64| {
            let foot = if at < peak { left } else { right };
            let share = if at == peak { 1.0 } else { (at - foot) / (peak - foot) };
            (height * if at == peak || (left < at && at < right) { share } else { 0.0 }) as f32
        };
        bank.push(first.min(length / 2), &Vec::from_iter(bins.iter().map(weight)));
    }
    Ok(bank)
}

/// The rows of a DCT-II.
fn dct(channels: usize, cepstra: usize, orthonormal: bool) -> Vec<f32> {
    let row = |row: usize| {
        let scale = (if orthonormal && row == 0 { 1.0 } else { 2.0 } / channels as f64).sqrt();
        let step = PI * row as f64 / channels as f64;
        (0..channels).map(move |at| (scale * libm::cos(step * (at as f64 + 0.5))) as f32)
    };
    (0..cepstra).flat_map(row).collect()
}
