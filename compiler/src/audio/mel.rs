//! The tables of spectrograms, log-mel features and MFCCs.

use std::f64::consts::PI;

use dunnock_kernels::signal::{Logarithm, Mel};

use super::fft::FftTables;
use super::keys::Keys;
use super::{Bank, Framing, LONGEST, bank_keys};

const FILTERS: [&str; 5] = ["tensorflow", "speech-commands", "htk", "slaney", "speechpy"];

#[derive(Clone, Debug)]
pub struct MelTables {
    pub features: usize,
    hop: usize,
    gain: f32,
    preemphasis: f32,
    window: Vec<f32>,
    fft: FftTables<f32>,
    squared: bool,
    bank: Option<Bank<f32>>,
    log: Option<Logarithm>,
    clamp: (f32, f32),
    dct: Vec<f32>,
}

impl MelTables {
    pub(super) fn new(
        keys: &mut Keys,
        Framing { sample_rate, frame, hop }: Framing,
    ) -> Result<Self, String> {
        let length = keys.whole("fft", frame..=LONGEST)?;
        let fft = FftTables::new(length, |it| it as f32)
            .ok_or("`fft` must be even, with no factors but 2, 3 and 5")?;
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
        Ok(Self {
            features: dct.as_ref().map_or(channels, |dct| dct.len() / channels),
            hop,
            gain: keys
                .optional("gain", |keys, key| keys.real(key, 1e-12..=1e3))?
                .unwrap_or(1.0 / 32768.0) as f32,
            preemphasis: keys
                .optional("preemphasis", |keys, key| keys.real(key, 0.0..=1.0))?
                .unwrap_or(0.0) as f32,
            window: window(keys, frame)?,
            fft,
            squared: keys.whole("power", 1..=2)? == 2,
            bank,
            log,
            clamp,
            dct: dct.unwrap_or_default(),
        })
    }

    pub fn kernel(&self) -> Mel<'_> {
        let Self { hop, gain, preemphasis, squared, log, clamp, .. } = *self;
        let (fft, filters) = (self.fft.kernel(), self.bank.as_ref().map(Bank::kernel));
        Mel {
            hop,
            gain,
            preemphasis,
            window: &self.window,
            fft,
            squared,
            filters,
            log,
            clamp,
            dct: &self.dct,
        }
    }
}

fn window(keys: &mut Keys, frame: usize) -> Result<Vec<f32>, String> {
    let level = match keys.choice("window", &["hann", "hamming", "none"])? {
        "hann" => 0.5,
        "hamming" => 0.54,
        _ => 1.0,
    };
    let step = 2.0 * PI / (frame - usize::from(keys.flag("symmetric")?)) as f64;
    Ok((0..frame).map(|at| (level - (1.0 - level) * libm::cos(step * at as f64)) as f32).collect())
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
