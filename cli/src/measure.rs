//! What a model costs as release firmware, for `profile` and `report`.

use anyhow::Result;
use dunnock_cli::harness::{Cost, Machine, Mode, Sizes};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Program;

use crate::emulate;
use crate::input::Inputs;
use crate::terminal::with_progress;

/// The speed of the chip.
#[derive(Clone, Copy, clap::Args)]
pub struct Clock {
    /// The clock that turns modelled cycles into milliseconds
    #[arg(long, value_name = "N", default_value_t = 100.0, value_parser = parse_clock)]
    pub mhz: f64,
}

fn parse_clock(text: &str) -> Result<f64, &'static str> {
    let clock = text.parse().ok().filter(|mhz| (0.001..=10_000.0).contains(mhz));
    clock.ok_or("write the clock in MHz, from 0.001 to 10000")
}

impl Clock {
    pub fn milliseconds(self, cycles: u64) -> f64 {
        cycles as f64 / self.mhz / 1000.0
    }
}

/// The cost of one inference.
pub struct Measurement {
    pub total: Cost,
    pub layers: Vec<Cost>,
    /// Whether the core has a timing model. If not, the cycles mean nothing.
    pub has_cycles: bool,
    pub flash: Sizes,
    pub stack_bytes: usize,
}

impl Measurement {
    /// Runs the first sample of `inputs`, or a seeded one. Marking the layers takes code and time of
    /// its own, so the totals come from a second build without that.
    pub fn take(program: &Program, cpu: Cpu, inputs: &Inputs) -> Result<Self> {
        let samples = inputs.read_or_seeded(&program.inputs, 1, 0)?;
        let profile = |mode| -> Result<_> {
            let firmware = emulate::build(program, cpu, mode)?;
            let (run, profile) =
                with_progress("Counting instructions in QEMU", || firmware.profile(&samples[..1]))
                    .map_err(|error| inputs.explain(error))?;
            Ok((firmware.sizes()?, run.stack_bytes, profile))
        };
        let (flash, stack_bytes, plain) = profile(Mode::Plain)?;
        let (.., marked) = profile(Mode::MarkLayers)?;
        let has_cycles = Machine::of(cpu)?.pipeline.is_some();
        Ok(Self { total: plain.total, layers: marked.layers, has_cycles, flash, stack_bytes })
    }

    /// The constants that `check` counts, and the rest of the linked data.
    pub fn constants_and_schedule(&self, program: &Program) -> [u64; 2] {
        let constants = self.flash.constants.min(program.plan.constant_bytes() as u64);
        [constants, self.flash.constants - constants]
    }

    pub fn cycles(&self, cost: Cost) -> Option<u64> {
        self.has_cycles.then_some(cost.cycles)
    }

    /// The best measure of time that the core has.
    pub fn time(&self, cost: Cost) -> u64 {
        self.cycles(cost).unwrap_or(cost.instructions)
    }

    /// The percentage of the total time.
    pub fn share(&self, cost: Cost) -> f64 {
        100.0 * self.time(cost) as f64 / self.time(self.total).max(1) as f64
    }
}
