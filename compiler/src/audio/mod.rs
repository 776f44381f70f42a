//! Audio front ends: their files, and the tables that their kernels run on.

mod fft;
mod keys;
mod mel;
mod micro;
mod presets;

use dunnock_kernels::signal::{self, Filter, Filters};
use keys::Keys;
pub use mel::MelTables;
pub use micro::MicroTables;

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
    pub(crate) tables: Tables,
}

#[derive(Clone, Debug)]
pub enum Tables {
    Micro(MicroTables),
    Mel(MelTables),
}

/// The features of one frame after another.
#[derive(Clone, Debug, PartialEq)]
pub enum Features {
    /// Of the kind `micro`.
    Micro(Vec<u16>),
    /// Of the kind `mel`.
    Mel(Vec<f32>),
}

/// The keys that both kinds have.
#[derive(Clone, Copy)]
struct Framing {
    sample_rate: f64,
    frame: usize,
    hop: usize,
}

/// The longest frame and transform.
const LONGEST: usize = 8192;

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
            (Tables::Micro(tables), features)
        } else {
            let tables = MelTables::new(&mut keys, framing)?;
            let features = tables.features;
            (Tables::Mel(tables), features)
        };
        keys.finish()?;
        Ok(Self { sample_rate: sample_rate as u32, frame, hop, features, tables })
    }

    /// What a device computes for a stream that arrives in these `pieces`.
    pub fn run<'a>(&self, pieces: impl IntoIterator<Item = &'a [i16]>) -> Features {
        fn all<'a, F: signal::FrontEnd<Feature: Copy>>(
            kernel: &F,
            pieces: impl IntoIterator<Item = &'a [i16]>,
        ) -> Vec<F::Feature> {
            let (mut memory, mut all) = (vec![0; signal::memory_words(kernel)], Vec::new());
            for samples in pieces {
                signal::push(kernel, &mut memory, samples, |frame| all.extend_from_slice(frame))
                    .expect("the tables fit each other");
            }
            all
        }
        match &self.tables {
            Tables::Micro(tables) => Features::Micro(
                all(&tables.kernel(), pieces).into_iter().map(|it| it as u16).collect(),
            ),
            Tables::Mel(tables) => Features::Mel(all(&tables.kernel(), pieces)),
        }
    }
}

/// The tables of [`Filters`].
#[derive(Clone, Debug, Default)]
struct Bank<W> {
    channels: Vec<Filter>,
    weights: Vec<W>,
}

impl<W: Copy + Default + PartialEq> Bank<W> {
    /// Adds a channel, given its weights from the bin `first` on.
    fn push(&mut self, first: usize, weights: &[W]) {
        let counts = |weight: &W| *weight != W::default();
        let end = weights.iter().rposition(counts).map_or(0, |last| last + 1);
        let start = weights.iter().position(counts).unwrap_or(0);
        self.channels.push(Filter { first: (first + start) as u16, bins: (end - start) as u16 });
        self.weights.extend(&weights[start..end]);
    }

    fn kernel(&self) -> Filters<'_, W> {
        let end = self.channels.iter().map(|it| it.first + it.bins).max().unwrap_or(0).into();
        Filters { channels: &self.channels, weights: &self.weights, end }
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
