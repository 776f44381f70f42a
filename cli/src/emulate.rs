//! The harness, with progress shown.

use anyhow::Result;
use dunnock_cli::harness::{Firmware, Mode, Run, Sample, Settings, host};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Program;

use crate::terminal::with_progress;

pub fn build(program: &Program, cpu: Cpu, mode: Mode) -> Result<Firmware<'_>> {
    let settings = Settings { mode, ..Settings::default() };
    let message = format!("Building firmware for {cpu}; the first build takes a minute");
    with_progress(message, || Firmware::build(program, cpu, settings))
}

pub fn run(program: &Program, cpu: Cpu, mode: Mode, samples: &[Sample]) -> Result<Run> {
    let firmware = build(program, cpu, mode)?;
    with_progress("Running in QEMU", || firmware.run(samples))
}

/// The outputs of each sample, from firmware for `cpu` or else from this computer.
pub fn outputs(program: &Program, cpu: Option<Cpu>, samples: &[Sample]) -> Result<Vec<Sample>> {
    match cpu {
        Some(cpu) => Ok(run(program, cpu, Mode::Plain, samples)?.outputs),
        None => with_progress("Running", || host::run(program, samples)),
    }
}
