//! Audio front ends: their files, and the tables that their kernels run on.

mod detector;
mod fft;
mod keys;
mod mel;
mod micro;
mod presets;

use std::sync::Arc;

pub use detector::Detector;
use dunnock_kernels::signal::{Filter, Filters};
pub use fft::{Factor, FftTables, is_fft_length};
use keys::Keys;
pub use mel::MelTables;
pub use micro::{MicroTables, log_table};

/// A front end, as its TOML file describes it.
#[derive(Clone, Debug)]
pub struct FrontEnd {
    /// In hertz.
    pub sample_rate: u32,
    /// The samples of a frame.
    pub frame: usize,
    /// The samples from one frame to the next.
    pub hop: usize,
    /// The features of a frame.
    pub features: usize,
    pub(crate) tables: Arc<Tables>,
}

impl PartialEq for FrontEnd {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tables, &other.tables)
    }
}

#[derive(Debug)]
pub enum Tables {
    Micro(Box<MicroTables>),
    Mel(Box<MelTables>),
}

/// The keys that both kinds have.
#[derive(Clone, Copy)]
struct Framing {
    sample_rate: f64,
    frame: usize,
    hop: usize,
}

/// The longest frame and transform.
pub const LONGEST: usize = 8192;

impl FrontEnd {
    /// The limit of its file.
    pub const FILE_BYTES: usize = 1 << 20;

    /// Reads a file, or says what is wrong with it.
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(file).map_err(|_| "this is not UTF-8 text. Save it as that")?;
        let mut keys = Keys::parse(text)?;
        presets::expand(&mut keys)?;
        let kind = keys.choice("kind", &["micro", "mel"])?;
        let sample_rate = keys.whole("sample_rate", 1..=1_000_000)?;
        let (frame, hop) = (keys.whole("frame", 16..=LONGEST)?, keys.whole("hop", 1..=1 << 20)?);
        let framing = Framing { sample_rate: sample_rate as f64, frame, hop };
        let (tables, features) = if kind == "micro" {
            let tables = MicroTables::new(&mut keys, framing)?;
            let features = tables.kernel().filters.channels.len();
            (Tables::Micro(tables.into()), features)
        } else {
            let tables = MelTables::new(&mut keys, framing)?;
            let features = tables.features;
            (Tables::Mel(tables.into()), features)
        };
        keys.finish()?;
        Ok(Self { sample_rate: sample_rate as u32, frame, hop, features, tables: tables.into() })
    }

    /// Whether it is TFLM's microfrontend, whose features are integers.
    pub fn is_micro(&self) -> bool {
        matches!(*self.tables, Tables::Micro(_))
    }

    /// The samples that its kernel reads from the start of a frame on.
    pub fn span(&self) -> usize {
        match &*self.tables {
            Tables::Micro(_) => self.frame,
            Tables::Mel(tables) => tables.float().window.len(),
        }
    }

    /// The samples that so many frames span.
    pub fn samples(&self, frames: usize) -> usize {
        self.frame + (frames - 1) * self.hop
    }
}

/// The tables of [`Filters`].
#[derive(Clone, Debug, Default)]
pub struct Bank<W> {
    channels: Vec<Filter>,
    weights: Vec<W>,
}

impl<W: Copy + Default + PartialEq> Bank<W> {
    /// Adds a channel, given its weights from the bin `first` on.
    pub fn push(&mut self, first: usize, weights: &[W]) {
        let counts = |weight: &W| *weight != W::default();
        let end = weights.iter().rposition(counts).map_or(0, |last| last + 1);
        let start = weights.iter().position(counts).unwrap_or(0);
        self.channels.push(Filter { first: (first + start) as u16, bins: (end - start) as u16 });
        self.weights.extend(&weights[start..end]);
    }
}

impl<W> Bank<W> {
    pub fn kernel(&self) -> Filters<'_, W> {
        Filters { channels: &self.channels, weights: &self.weights }
    }

    /// The bin after the last that it reads.
    pub fn end(&self) -> usize {
        self.channels
            .iter()
            .map(|it| usize::from(it.first) + usize::from(it.bins))
            .max()
            .unwrap_or(0)
    }
}

/// The number of channels of a bank, and its lowest and highest frequency.
fn bank_keys(keys: &mut Keys, sample_rate: f64) -> Result<(usize, f64, f64), String> {
    let (channels, hertz) = (keys.whole("channels", 1..=512)?, 0.0..=sample_rate / 2.0);
    let (low, high) = (keys.real("low_hz", hertz.clone())?, keys.real("high_hz", hertz)?);
    if low >= high {
        return Err(format!("`low_hz` is {low} and `high_hz` is {high}. The first must be lower"));
    }
    Ok((channels, low, high))
}
