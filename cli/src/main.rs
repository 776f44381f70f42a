//! The `dunnock` command. docs/cli.md is its manual.
//!
//! # Layers
//!
//! A module uses only those above it. Any may use the library half of this package, `harness`.
//!
//! 1. `text`: words and numbers for people to read.
//! 2. `json`: the objects that `--json` prints.
//! 3. `files`: reading within a limit, and writing whole or not at all.
//! 4. `terminal`: results, notes, errors and progress.
//! 5. `model`: the model's file and options, and compiling it.
//! 6. `device`: the core or the chip that a command is about.
//! 7. `input`: samples, from the files that users have.
//! 8. `emulate`: firmware in QEMU, with progress shown.
//! 9. `feed`: the runs of a program, on samples, frames or a recording.
//! 10. `dataset`: many samples with their truth, read piece by piece.
//! 11. `measure`: what a model costs as firmware.
//! 12. `page`: what the HTML pages share.
//! 13. `commands`: one module for each command.
#![forbid(unsafe_code)]

mod commands;
mod dataset;
mod device;
mod emulate;
mod feed;
mod files;
mod input;
mod json;
mod measure;
mod model;
mod page;
mod terminal;
mod text;

use std::process::ExitCode;

use clap::Parser;
use commands::{Command, Verdict};

/// Checks, runs and profiles .tflite and ONNX models for Cortex-M, without a board
#[derive(Parser)]
#[command(
    name = "dunnock",
    version,
    after_help = "Example:
  dunnock check kws.tflite --cpu cortex-m4

The exit code is 0 for success, 1 for a refusal or a mismatch, and 2 for wrong usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    match Arguments::parse().command.execute().inspect_err(terminal::error) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) | Err(_) => ExitCode::FAILURE,
    }
}
