//! What a model costs as release firmware, for `profile` and `report`.

use anyhow::Result;
use dunnock_cli::harness::{Cost, Mode, Sample, Sizes};
use dunnock_compiler::tooling::Program;

use crate::device::Device;
use crate::emulate;
use crate::feed::Feed;
use crate::input::Inputs;
use crate::terminal::with_progress;
use crate::text::grouped;

/// The speed of the chip.
#[derive(Clone, Copy, clap::Args)]
pub struct Clock {
    /// The clock that turns modelled cycles into milliseconds [default: the chip's, or 100]
    #[arg(long, value_name = "N", value_parser = parse_clock)]
    mhz: Option<f64>,
}

fn parse_clock(text: &str) -> Result<f64, &'static str> {
    let clock = text.parse().ok().filter(|mhz| (0.001..=10_000.0).contains(mhz));
    clock.ok_or("write the clock in MHz, from 0.001 to 10000")
}

impl Clock {
    pub fn mhz(self, device: Device) -> f64 {
        self.mhz.unwrap_or(device.chip.map_or(100, |chip| chip.mhz).into())
    }
}

pub fn milliseconds(cycles: u64, mhz: f64) -> f64 {
    cycles as f64 / mhz / 1000.0
}

/// What the cycles of `device` leave out.
pub fn caveat(device: Device) -> &'static str {
    match device.chip {
        Some(_) => "Modelled for the first inference, from flash whose caches are on and empty.",
        None => "Modelled for memory without wait states. A real chip takes longer: see `--chip`.",
    }
}

/// The cost of one inference.
pub struct Measurement {
    pub total: Cost,
    pub layers: Vec<Cost>,
    /// What each row of the input sets off, if that arrives by rows.
    pub rows: Vec<Cost>,
    pub flash: Sizes,
    pub stack_bytes: usize,
    /// One frame of the audio front end, with the flash that it links.
    pub front_end: Option<(Cost, u64)>,
}

impl Measurement {
    /// Runs the first sample of `inputs`, or a seeded one. Marking the layers takes code and time of
    /// its own, so the totals come from a second build without that.
    pub fn take(program: &Program, device: Device, inputs: &Inputs) -> Result<Self> {
        let Feed { samples, recording, .. } = Feed::read_or_seeded(inputs, program, 1, 0)?;
        let profile = |program: &Program, samples: &[Sample], mode| -> Result<_> {
            let firmware = emulate::build(program, device.cpu(), mode)?;
            let flash = device.chip.map(|chip| chip.flash);
            let (run, profile) = with_progress("Counting instructions in QEMU", || {
                firmware.profile_from(flash, &samples[..=program.warm_ups()])
            })
            .map_err(|error| inputs.explain(error))?;
            Ok((firmware.sizes()?, run.stack_bytes, profile))
        };
        let (flash, stack_bytes, plain) = profile(program, &samples, Mode::Plain)?;
        let (.., marked) = profile(program, &samples, Mode::MarkLayers)?;
        let front_end =
            recording.map(|it| profile(&it.program, &it.runs(), Mode::Plain)).transpose()?;
        let front_end = front_end.map(|(flash, _, frame)| (frame.total, flash.total()));
        let (total, rows, layers) = (plain.total, plain.rows, marked.layers);
        Ok(Self { total, layers, rows, flash, stack_bytes, front_end })
    }

    /// The constants that `check` counts, and the rest of the linked data.
    pub fn constants_and_schedule(&self, program: &Program) -> [u64; 2] {
        let constants = self.flash.constants.min(program.plan.constant_bytes() as u64);
        [constants, self.flash.constants - constants]
    }

    /// What the front end adds to a hop, as a sentence.
    pub fn describe_front_end(&self, program: &Program, mhz: f64) -> Option<String> {
        let ((frame, flash), hop, front_end) =
            (self.front_end?, program.stream.as_ref()?.hop, program.audio.as_ref()?.front_end());
        let cycles = self.total.cycles + frame.cycles * hop as u64;
        let period = 1000.0 * (hop * front_end.hop) as f64 / f64::from(front_end.sample_rate);
        Some(format!(
            "{} modelled cycles a frame, and {} bytes of flash. A hop of {period:.1} ms takes {} with the model: {:.1}% of the time.",
            grouped(frame.cycles),
            grouped(flash),
            grouped(cycles),
            100.0 * milliseconds(cycles, mhz) / period
        ))
    }

    /// The row of the input that takes longest, and what is left to do after the last.
    pub fn costliest_row(&self) -> Option<(Cost, u64)> {
        let costliest = *self.rows.iter().max_by_key(|row| row.cycles)?;
        Some((costliest, self.total.cycles - self.rows.iter().copied().sum::<Cost>().cycles))
    }

    /// Those two as sentences.
    pub fn describe_rows(&self, mhz: f64) -> Option<String> {
        let (costliest, rest) = self.costliest_row()?;
        let mean = (self.total.cycles - rest) / self.rows.len() as u64;
        let time = |cycles| format!("{} ({:.3} ms)", grouped(cycles), milliseconds(cycles, mhz));
        Some(format!(
            "In modelled cycles, the costliest of {} rows takes {} and the mean one {}. After the \
             last, {} are left.",
            self.rows.len(),
            time(costliest.cycles),
            time(mean),
            time(rest)
        ))
    }

    /// The percentage of the total time.
    pub fn share(&self, cost: Cost) -> f64 {
        100.0 * cost.cycles as f64 / self.total.cycles.max(1) as f64
    }
}
