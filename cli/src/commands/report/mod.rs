//! `dunnock report`: one self-contained HTML page on a model.

mod charts;
mod graph;
mod page;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dunnock_compiler::tooling;

use self::page::Page;
use super::Verdict;
use crate::device::Device;
use crate::input::Inputs;
use crate::measure::{Clock, Measurement};
use crate::model::Model;
use crate::{files, terminal};

/// The plans that the curve of RAM against time tries between its ends.
const PLANS: usize = 14;

#[derive(clap::Args)]
pub struct Report {
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    device: Device,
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
        let (device, output, file) = (self.device, self.output.display(), self.model.read()?);
        let (program, options) = &device.compile_model(&self.model, &file)?;
        let inputs = self.inputs.paths(&program.inputs)?;
        ensure!(
            !inputs
                .iter()
                .chain([&self.model.path])
                .any(|path| files::are_the_same(path, &self.output)),
            "the page would replace {output}; name another file with `--output`"
        );
        let trade_offs =
            terminal::with_progress("Planning", || tooling::trade_offs(&file, options, PLANS))?
                .curve;
        let measured = (!self.estimate).then(|| Measurement::take(program, device, &self.inputs));
        let title = self.model.path.file_name().unwrap_or_default().to_string_lossy().into();
        let (mhz, measured) = (self.clock.mhz(device), measured.transpose()?);
        let page = Page { title, device, mhz, program, measured, trade_offs };
        files::write(&self.output, page.render().into_string().into())?;
        terminal::print(&format!("Wrote {output}, for {device}."))?;
        Ok(Verdict::Passed)
    }
}
