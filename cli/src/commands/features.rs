//! `dunnock features`: what an audio front end gives for a recording.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use dunnock_compiler::tooling::{self, FrontEnd};

use super::Verdict;
use crate::input::array::{Array, Encoding};
use crate::input::{npy, wav};
use crate::{files, terminal};

/// The limits of the recording, and of the number of its features.
const WAV_BYTES: u64 = 256 << 20;
const FEATURES: usize = 1 << 26;

#[derive(clap::Args)]
pub struct Features {
    /// The WAV file
    recording: PathBuf,
    /// The TOML file that describes the front end
    #[arg(long, value_name = "FILE")]
    audio: PathBuf,
    /// The .npy file to write, with a row for each frame
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

impl Features {
    pub fn execute(&self) -> Result<Verdict> {
        let Self { recording, audio, output } = self;
        let is_input = [recording, audio].iter().any(|input| files::are_the_same(input, output));
        ensure!(!is_input, "{} is an input; write to another file", output.display());
        let front_end = FrontEnd::parse(&files::read(audio, FrontEnd::FILE_BYTES as u64)?)
            .map_err(Error::msg)
            .with_context(|| audio.display().to_string())?;
        let FrontEnd { sample_rate, frame, hop, features, .. } = front_end;
        let name = recording.display();
        let samples = wav::parse(&files::read(recording, WAV_BYTES)?, sample_rate)
            .with_context(|| name.to_string())?;
        let after_first = samples.len().checked_sub(frame).with_context(|| {
            format!(
                "{name} has {} samples, and one frame takes {frame}; record for longer",
                samples.len()
            )
        })?;
        let shape = vec![after_first / hop + 1, features];
        ensure!(
            shape[0] <= FEATURES / features,
            "{name} would give more than {FEATURES} features; cut it into parts"
        );
        let (encoding, bytes) = match front_end.run([&samples[..]]) {
            tooling::Features::Micro(it) => {
                (Encoding::Unsigned(2), it.into_iter().flat_map(u16::to_le_bytes).collect())
            }
            tooling::Features::Mel(it) => {
                (Encoding::Float(4), it.into_iter().flat_map(f32::to_le_bytes).collect())
            }
        };
        let text = format!("Wrote {}, with the shape {shape:?}.\n", output.display());
        files::write(output, npy::format(&Array { encoding, shape, bytes })?)?;
        terminal::print(&text)?;
        Ok(Verdict::Passed)
    }
}
