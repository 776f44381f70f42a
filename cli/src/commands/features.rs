//! `dunnock features`: what an audio front end gives for a recording.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Target;

use super::Verdict;
use crate::feed::Recording;
use crate::input::array::{Array, Encoding};
use crate::input::npy;
use crate::model::{cpu_parser, read_front_end};
use crate::{files, terminal};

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
    /// Build firmware for this core and run it in QEMU [default: run on this computer]
    #[arg(long, value_parser = cpu_parser())]
    cpu: Option<Cpu>,
}

impl Features {
    pub fn execute(&self) -> Result<Verdict> {
        let Self { recording, audio, output, cpu } = self;
        let is_input = [recording, audio].iter().any(|input| files::are_the_same(input, output));
        ensure!(!is_input, "{} is an input; write to another file", output.display());
        let front_end = read_front_end(audio)?;
        let recording =
            Recording::read(recording, &front_end, 1, cpu.map_or(Target::HOST, Target::from))?;
        let encoding =
            if front_end.is_micro() { Encoding::Unsigned(2) } else { Encoding::Float(4) };
        let bytes = recording
            .features(*cpu)?
            .into_iter()
            .flat_map(|it| it.into_iter().take(encoding.width()))
            .collect();
        let shape = vec![recording.frames(), front_end.features];
        let text = format!("Wrote {}, with the shape {shape:?}.\n", output.display());
        files::write(output, npy::format(&Array { encoding, shape, bytes })?)?;
        terminal::print(&text)?;
        Ok(Verdict::Passed)
    }
}
