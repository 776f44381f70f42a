//! One module for each command.

mod check;
mod evaluate;
mod export;
mod features;
mod new;
mod profile;
mod quantize;
mod report;
mod run;
mod verify;

use anyhow::Result;

/// The answer of a command that did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The command has printed why.
    Failed,
}

impl Verdict {
    fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say whether a model compiles, and how much RAM and flash it needs
    #[command(after_help = "Examples:
  dunnock check kws.tflite
  dunnock check person.tflite --cpu cortex-m55 --ram-budget 24KiB")]
    Check(check::Check),

    /// Run a model on this computer, or as firmware in QEMU
    #[command(after_help = "Examples:
  dunnock run digits.tflite --input seven.png
  dunnock run kws.tflite --input features.npy --cpu cortex-m4 --output-dir results")]
    Run(run::Run),

    /// Measure each layer's instructions and RAM in QEMU, and the linked flash and stack
    #[command(after_help = "Example:
  dunnock profile kws.tflite --cpu cortex-m4 --mhz 64")]
    Profile(profile::Profile),

    /// Compare every layer between QEMU and this computer, and the outputs with saved ones
    #[command(after_help = "Examples:
  dunnock verify kws.tflite --cpu cortex-m55
  dunnock verify kws.tflite --cpu cortex-m4 --input features.npy --expected scores.npy")]
    Verify(verify::Verify),

    /// Write one HTML page on a model's layers, memory and time
    #[command(after_help = "Example:
  dunnock report kws.tflite --cpu cortex-m4 --output report.html")]
    Report(report::Report),

    /// Make an int8 .tflite file of a float model, from samples of its inputs
    #[command(after_help = "Examples:
  dunnock quantize float.onnx --calibration samples.npy --output model.tflite
  dunnock quantize float.tflite --calibration pictures --weights int4 --output model.tflite")]
    Quantize(quantize::Quantize),

    /// Measure accuracy on the device's exact outputs, and find the layers that lose it
    #[command(after_help = "Examples:
  dunnock evaluate model.tflite --input test.npy --truth labels.npy --min-accuracy 0.9
  dunnock evaluate model.tflite --input pictures --reference float.onnx --report accuracy.html")]
    Evaluate(evaluate::Evaluate),

    /// Compute the features that an audio front end gives on the device, to train on
    #[command(after_help = "Example:
  dunnock features yes.wav --audio frontend.toml --output yes.npy")]
    Features(features::Features),

    /// Build a library for C and C++, or an image that replaces a model in the field
    #[command(after_help = "Examples:
  dunnock export kws.tflite --cpu cortex-m4 --output-dir lib
  dunnock export kws.tflite wake.tflite --options 'wake=--stream 2' --cpu host --output-dir lib
  dunnock export kws.tflite --cpu cortex-m4 --slot 0x08040000 --model-version 2 --output-dir .")]
    Export(export::Export),

    /// Start a firmware project that runs a model on a board
    #[command(after_help = "Example:
  dunnock new hello --board mps2-an386 --model kws.tflite
  cd hello && cargo run --release")]
    New(new::New),
}

impl Command {
    pub fn execute(&self) -> Result<Verdict> {
        match self {
            Self::Check(command) => command.execute(),
            Self::Run(command) => command.execute(),
            Self::Profile(command) => command.execute(),
            Self::Verify(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Quantize(command) => command.execute(),
            Self::Evaluate(command) => command.execute(),
            Self::Features(command) => command.execute(),
            Self::Export(command) => command.execute(),
            Self::New(command) => command.execute(),
        }
    }
}
