//! What a project that streams runs on: the start of a recording.

use anyhow::{Result, bail};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{self, Program, Stream};
use dunnock_core::DType;

use super::samples::{literals, zeros};
use super::template;
use crate::feed::{Feed, Recording};
use crate::input::Inputs;

/// Frames, or the samples that they are made of.
pub struct Player {
    dtype: DType,
    bytes: Vec<u8>,
    /// The values of the first window, and those that each later one adds.
    first: usize,
    step: usize,
    /// The inputs of each run.
    pub runs: Vec<Sample>,
}

impl Player {
    /// The `inputs`, or else one window of silence or zeros.
    pub fn new(inputs: &Inputs, program: &Program, stream: &Stream) -> Result<Self> {
        let (port, frame_bytes) = (&program.inputs[0], program.inputs[0].span.len() / stream.taken);
        let feed = match (&program.audio, inputs.files.is_empty()) {
            (_, false) => Feed::read(inputs, program, None)?,
            (Some(audio), true) => {
                let silence = vec![0; audio.front_end().samples(stream.window)];
                Feed::of_recording(
                    Recording::new(silence, audio.front_end(), program.target)?,
                    program,
                    None,
                )?
            }
            (None, true) => {
                Feed::of_frames(zeros(program)?[0][..frame_bytes].repeat(stream.window), program)?
            }
        };
        let (dtype, bytes, first, step) = match (&program.audio, feed.recording) {
            (Some(audio), Some(recording)) => {
                let bytes =
                    recording.samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
                (
                    DType::Int16,
                    bytes,
                    audio.front_end().samples(stream.window),
                    stream.hop * audio.front_end().hop,
                )
            }
            (Some(_), None) => bail!(
                "a project with `--audio` listens to samples; give a WAV file as its `--input`"
            ),
            (None, _) => (
                port.dtype,
                feed.frames,
                stream.window * stream.frame_length,
                stream.hop * stream.frame_length,
            ),
        };
        Ok(Self { dtype, bytes, first, step, runs: feed.samples })
    }

    /// The flash of the first window, and that of each later one.
    pub fn window_bytes(&self) -> [usize; 2] {
        [self.first, self.step].map(|values| self.dtype.bytes(values))
    }

    /// The struct, with a recording of so many `windows`.
    pub fn source(&self, program: &Program, windows: usize) -> Result<String> {
        let [output] = &program.outputs[..] else {
            bail!(
                "a new project streams a model with one output; for this one, follow docs/audio.md"
            );
        };
        let length = self.first + (windows - 1) * self.step;
        let values = [
            ("stream", if program.audio.is_some() { "Listener" } else { "Stream" }),
            (
                "output",
                &format!(
                    "[{}; {}]",
                    tooling::element(output.dtype),
                    output.shape.iter().product::<usize>()
                ),
            ),
            ("zero", &literals(output.dtype, &vec![0; output.dtype.bytes(1)])?[0]),
            ("first", &self.first.to_string()),
            ("step", &self.step.to_string()),
            ("element", &tooling::element(self.dtype)),
            ("length", &length.to_string()),
            ("values", &literals(self.dtype, &self.bytes[..self.dtype.bytes(length)])?.join(", ")),
        ];
        let flags = [("audio", program.audio.is_some()), ("frames", program.audio.is_none())];
        Ok(template::render(include_str!("../../../templates/project/player.rs"), &values, &flags))
    }
}
