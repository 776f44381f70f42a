//! `dunnock report`: one self-contained HTML page on a model.

mod charts;
mod page;
mod plot;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dunnock_compiler::{Cpu, tooling};

use self::page::Page;
use super::Verdict;
use crate::input::Inputs;
use crate::measure::{Clock, Measurement};
use crate::model::{DEFAULT_CPU, Model, cpu_parser};
use crate::{files, terminal};

/// The plans that the curve of RAM against time tries between its ends.
const PLANS: usize = 14;

#[derive(clap::Args)]
pub struct Report {
    #[command(flatten)]
    model: Model,
    /// The core to report on
    #[arg(long, default_value_t = DEFAULT_CPU, value_parser = cpu_parser())]
    cpu: Cpu,
    /// The page to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Show the planner's estimates in place of measurements, which needs neither Rust nor QEMU
    #[arg(long, conflicts_with_all = ["files", "mhz"])]
    estimate: bool,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    inputs: Inputs,
}

impl Report {
    pub fn execute(&self) -> Result<Verdict> {
        let (cpu, output, file) = (self.cpu, self.output.display(), self.model.read()?);
        let options = self.model.options(cpu);
        let program = &self.model.compile_file(&file, &options)?;
        let inputs = self.inputs.paths(&program.inputs)?;
        ensure!(
            !inputs
                .iter()
                .chain([&self.model.path])
                .any(|path| files::are_the_same(path, &self.output)),
            "the page would replace {output}; name another file with `--output`"
        );
        let trade_offs =
            terminal::with_progress("Planning", || tooling::trade_offs(&file, &options, PLANS))?
                .curve;
        let measured = (!self.estimate).then(|| Measurement::take(program, cpu, &self.inputs));
        let title = self.model.path.file_name().unwrap_or_default().to_string_lossy().into();
        let (clock, measured) = (self.clock, measured.transpose()?);
        let page = Page { title, cpu, clock, program, measured, trade_offs };
        files::write(&self.output, page.render().into_string().into())?;
        terminal::print(&format!("Wrote {output}, for {cpu}."))?;
        Ok(Verdict::Passed)
    }
}
