//! The samples of a program's runs: as the files have them, or cut from frames or from a recording.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{self, FrontEnd, Port, Program, Stream, Target};

use crate::input::{Inputs, SampleAxis, seeded, wav};
use crate::text::count;
use crate::{emulate, files, terminal};

/// The limits of a recording, of its features, and of the inputs of all runs on a stream.
pub const WAV_BYTES: u64 = 256 << 20;
const FEATURES: usize = 1 << 26;
const RUN_BYTES: usize = 1 << 30;

/// A WAV file, with the front end that it is for.
pub struct Recording {
    pub samples: Vec<i16>,
    /// The front end alone.
    pub program: Program,
    front_end: FrontEnd,
}

impl Recording {
    /// Of at least one frame.
    pub fn new(samples: Vec<i16>, front_end: &FrontEnd, target: Target) -> Result<Self> {
        Ok(Self {
            samples,
            program: tooling::compile_front_end(front_end, target)?,
            front_end: front_end.clone(),
        })
    }

    /// Refuses one that is shorter than so many `frames`.
    pub fn read(path: &Path, front_end: &FrontEnd, frames: usize, target: Target) -> Result<Self> {
        let (name, least) = (path.display(), front_end.samples(frames));
        let samples = wav::parse(&files::read(path, WAV_BYTES)?, front_end.sample_rate)
            .with_context(|| name.to_string())?;
        let wanted =
            if frames == 1 { "one frame".into() } else { format!("a window of {frames} frames") };
        ensure!(
            samples.len() >= least,
            "{name} has {} samples, and {wanted} takes {least}; record for longer",
            samples.len()
        );
        let this = Self::new(samples, front_end, target)?;
        let fits =
            this.frames() <= (FEATURES / front_end.features).min(RUN_BYTES / 2 / front_end.span());
        ensure!(
            fits,
            "{name} would give {} frames, which is more than fit the limits; cut it into parts",
            this.frames()
        );
        Ok(this)
    }

    pub fn frames(&self) -> usize {
        (self.samples.len() - self.front_end.frame) / self.front_end.hop + 1
    }

    /// The input of each run of [`program`](Self::program).
    pub fn runs(&self) -> Vec<Sample> {
        let padded = Vec::from_iter(
            [0; 2].iter().chain(&self.samples).flat_map(|sample| sample.to_le_bytes()),
        );
        let frames = padded.windows(2 * (self.front_end.frame + 2)).step_by(2 * self.front_end.hop);
        frames
            .map(|frame| {
                vec![[frame, &vec![0; 2 * (self.front_end.span() - self.front_end.frame)]].concat()]
            })
            .collect()
    }

    /// The bytes of each feature, from firmware for `cpu` or else from this computer.
    pub fn features(&self, cpu: Option<Cpu>) -> Result<Vec<[u8; 4]>> {
        Ok(emulate::outputs(&self.program, cpu, &self.runs())?
            .concat()
            .concat()
            .as_chunks()
            .0
            .to_vec())
    }
}

/// What a program runs on.
pub struct Feed {
    /// The inputs of each run, with a stream's warm-ups.
    pub samples: Vec<Sample>,
    pub axis: SampleAxis,
    /// The bytes of a stream's frames.
    pub frames: Vec<u8>,
    /// What those were made of.
    pub recording: Option<Recording>,
}

impl Feed {
    /// A front end runs on `cpu`, or else on this computer.
    pub fn read(inputs: &Inputs, program: &Program, cpu: Option<Cpu>) -> Result<Self> {
        let is_wav =
            |path: &&PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("wav"));
        match (inputs.paths(&program.inputs)?.iter().find(is_wav), &program.audio, &program.stream)
        {
            (Some(path), Some(audio), _) => Self::of_recording(
                Recording::read(path, audio.front_end(), audio.frames, program.target)?,
                program,
                cpu,
            ),
            (Some(path), None, _) => bail!(
                "{} is a recording; describe the front end that makes its features with `--audio`",
                path.display()
            ),
            (None, _, Some(stream)) => {
                let frame = Port { shape: vec![stream.frame_length], ..program.inputs[0].clone() };
                Self::of_frames(inputs.read(&[frame])?.0.concat().concat(), program)
            }
            (None, _, None) => {
                let (samples, axis) = inputs.read(&program.inputs)?;
                Ok(Self::of_samples(samples, axis))
            }
        }
    }

    fn of_samples(samples: Vec<Sample>, axis: SampleAxis) -> Self {
        Self { samples, axis, frames: Vec::new(), recording: None }
    }

    /// For a program that streams.
    pub fn of_frames(frames: Vec<u8>, program: &Program) -> Result<Self> {
        let stream = program.stream.as_ref().context("the model does not stream")?;
        let samples = runs(stream, &frames, program.inputs[0].span.len() / stream.taken)?;
        Ok(Self { samples, axis: SampleAxis::Leading, frames, recording: None })
    }

    /// For one with a front end, which runs on `cpu` or else on this computer.
    pub fn of_recording(recording: Recording, program: &Program, cpu: Option<Cpu>) -> Result<Self> {
        let encoding = program.audio.as_ref().context("the model has no front end")?.encoding;
        let frames =
            recording.features(cpu)?.into_iter().flat_map(|it| encoding.apply(it)).collect();
        Ok(Self { recording: Some(recording), ..Self::of_frames(frames, program)? })
    }

    /// The same, or random samples for so many `results` if no file was given.
    pub fn read_or_seeded(
        inputs: &Inputs,
        program: &Program,
        results: usize,
        seed: u64,
    ) -> Result<Self> {
        if !inputs.files.is_empty() {
            return Self::read(inputs, program, None);
        }
        let mut feed = match &program.stream {
            Some(stream) => {
                let shape = vec![stream.window + (results - 1) * stream.hop, stream.frame_length];
                Self::of_frames(
                    seeded(&[Port { shape, ..program.inputs[0].clone() }], 1, seed)?
                        .concat()
                        .concat(),
                    program,
                )?
            }
            None => Self::of_samples(seeded(&program.inputs, results, seed)?, SampleAxis::Leading),
        };
        let recording = program.audio.as_ref().map(|audio| {
            let (front_end, mut random) = (audio.front_end(), fastrand::Rng::with_seed(seed));
            let samples =
                (0..front_end.samples(results)).map(|_| random.i16(-4096..4096)).collect();
            Recording::new(samples, front_end, program.target)
        });
        feed.recording = recording.transpose()?;
        Ok(feed)
    }
}

fn runs(stream: &Stream, frames: &[u8], frame_bytes: usize) -> Result<Vec<Sample>> {
    let (&Stream { window, hop, taken, .. }, found) = (stream, frames.len() / frame_bytes);
    ensure!(
        found >= window,
        "the input has {}, and a window takes {window}",
        count(found, "frame")
    );
    let fits = (found / hop + 1).saturating_mul(taken * frame_bytes) <= RUN_BYTES;
    ensure!(
        fits,
        "the windows of the input would take more than {} GiB; cut it into parts",
        RUN_BYTES >> 30
    );
    if let left @ 1.. = (found - window) % hop {
        terminal::note(&format!(
            "no window ends in the last {}, at a hop of {hop}",
            count(left, "frame")
        ));
    }
    Ok(stream.runs(frames, frame_bytes).map(|input| vec![input]).collect())
}
