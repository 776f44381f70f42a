//! `dunnock run`: a model's outputs for given inputs.

mod folder;
mod listing;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Port, Target};

use self::listing::Listing;
use super::Verdict;
use crate::feed::Feed;
use crate::input::array::{Array, Encoding};
use crate::input::{Inputs, SampleAxis, npy};
use crate::model::{self, DEFAULT_CPU, Model, cpu_parser};
use crate::text::quoted;
use crate::{emulate, terminal};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    model: Model,
    /// Build firmware for this core and run it in QEMU [default: run on this computer]
    #[arg(long, value_parser = cpu_parser())]
    cpu: Option<Cpu>,
    /// Write each output to output_<i>.npy in this folder
    #[arg(long, short, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// How many samples to print, or `all`
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_shown)]
    show: usize,
    /// A text file with a class a line, to name each sample's largest score
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
}

fn parse_shown(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().or(Err("write a number, or `all`")) }
}

impl Run {
    pub fn execute(&self) -> Result<Verdict> {
        // A budget means what it does to `check`, so the host then runs that core's plan.
        let budgeted = self.model.budgets.ram_budget.or(self.model.budgets.flash_budget);
        let planned_for = self.cpu.or(budgeted.map(|_| DEFAULT_CPU));
        let program = self.model.compile(planned_for.map_or(Target::HOST, Target::from))?;
        let labels =
            self.labels.as_ref().map(|path| model::read_labels(path, &program)).transpose()?;
        let Feed { samples, axis, .. } = Feed::read(&self.inputs, &program, self.cpu)?;
        if samples.len() > 1 {
            model::expect_lstm_state(&program)?;
        }
        let results = emulate::outputs(&program, self.cpu, &samples)?;
        let listing = Listing { program: &program, labels: labels.as_ref(), shown: self.show };
        let mut text = listing.describe(&results)?;
        if let Some(folder) = &self.output_dir {
            let mut files = Vec::new();
            for (index, port) in program.outputs.iter().enumerate() {
                let array = stack(port, results.iter().map(|result| &result[index]), axis)?;
                let (path, name) = (folder.join(folder::file_name(index)), quoted(&port.name));
                writeln!(
                    text,
                    "Wrote {name} to {}, with the shape {:?}.",
                    path.display(),
                    array.shape
                )?;
                files.push(npy::format(&array)?);
            }
            folder::write(folder, files, &self.inputs.paths(&program.inputs)?)?;
        }
        terminal::print(&text)?;
        Ok(Verdict::Passed)
    }
}

/// One output of every sample, with the samples on the axis where the inputs had them. An output
/// without the inputs' batch axis gets a leading one.
fn stack<'a>(
    port: &Port,
    samples: impl ExactSizeIterator<Item = &'a Vec<u8>>,
    axis: SampleAxis,
) -> Result<Array> {
    let mut shape = port.shape.clone();
    match (axis, shape.first_mut()) {
        (SampleAxis::None, _) => {}
        (SampleAxis::Batch(batch), Some(first)) if *first == batch => *first *= samples.len(),
        _ => shape.insert(0, samples.len()),
    }
    let bytes = samples.flatten().copied().collect();
    Ok(Array { encoding: Encoding::of(port.dtype)?, shape, bytes })
}
