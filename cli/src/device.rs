//! The core or the chip that `check`, `profile` and `report` are about.

use std::fmt;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use dunnock_cli::harness::Chip;
use dunnock_compiler::tooling::{self, Options, Program};
use dunnock_compiler::{Cpu, Error};

use crate::model::{DEFAULT_CPU, Model, cpu_parser};
use crate::terminal::with_progress;

#[derive(Clone, Copy, clap::Args)]
pub struct Device {
    /// The core, on memory without wait states
    #[arg(long, default_value_t = DEFAULT_CPU, value_parser = cpu_parser())]
    cpu: Cpu,
    /// A chip: its core, its clock, the stalls of its flash, and its memories as budgets
    #[arg(long, conflicts_with = "cpu", ignore_case = true, value_parser = chip_parser())]
    pub chip: Option<&'static Chip>,
}

fn chip_parser() -> impl TypedValueParser<Value = &'static Chip> {
    PossibleValuesParser::new(Chip::ALL.iter().map(|chip| chip.name))
        .try_map(|name| Chip::named(&name).ok_or("unknown chip"))
}

impl Device {
    pub fn cpu(self) -> Cpu {
        self.chip.map_or(self.cpu, |chip| chip.cpu)
    }

    /// Compiles `file` so that it fits the chip. A budget is there to be spent on speed, so the
    /// chip's memories become budgets in `options` only for a model that would not fit otherwise.
    /// Any other keeps the plan of a plain build.
    pub fn compile(self, file: &[u8], options: &mut Options) -> Result<Program, Error> {
        let given = [options.ram_budget, options.flash_budget];
        loop {
            let mut program = with_progress("Compiling", || tooling::compile(file, options))?;
            let Some(chip) = self.chip else { return Ok(program) };
            let footprint = program.footprint();
            let room = chip.ram_bytes.saturating_sub(footprint.stack_bytes);
            let is_over = |bytes: usize, most: usize, budget: Option<usize>| {
                bytes > most && budget.is_none_or(|budget| budget > most)
            };
            if is_over(program.ram_bytes(), room, options.ram_budget) {
                options.ram_budget = Some(room);
            } else if is_over(footprint.flash_bytes(), chip.flash_bytes, options.flash_budget) {
                options.flash_budget = Some(chip.flash_bytes);
            } else {
                program.notes.extend(advice(chip, given, options));
                return Ok(program);
            }
        }
    }

    /// The same for a command that cannot go on without a program.
    pub fn compile_model(self, model: &Model, file: &[u8]) -> anyhow::Result<(Program, Options)> {
        let mut options = model.options(self.cpu())?;
        let program = self.compile(file, &mut options);
        let context = || format!("cannot compile {} for {self}", model.path.display());
        Ok((program.with_context(context)?, options))
    }
}

/// What a build needs to get the plan of `options`, if the chip has changed the `given` budgets.
fn advice(chip: &Chip, given: [Option<usize>; 2], options: &Options) -> Option<String> {
    let used = [("ram", options.ram_budget), ("flash", options.flash_budget)];
    let added = used.into_iter().zip(given).filter(|((_, used), given)| used != given);
    let calls: String =
        added.filter_map(|((name, used), _)| Some(format!(".{name}_budget({})", used?))).collect();
    (!calls.is_empty()).then(|| {
        format!(
            "the model fits the {} only with `{calls}` in build.rs, less what the rest of the \
             firmware takes",
            chip.name
        )
    })
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.chip {
            Some(chip) => write!(formatter, "{} ({})", chip.name, chip.cpu),
            None => self.cpu.fmt(formatter),
        }
    }
}
