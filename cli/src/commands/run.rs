//! `dunnock run`: a model's outputs for given inputs.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use dunnock_cli::harness::{self, Mode, Sample};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Port, Target};

use super::Verdict;
use crate::input::array::{Array, Encoding, Number};
use crate::input::{Inputs, SampleAxis, npy};
use crate::model::{self, DEFAULT_CPU, Model, cpu_parser};
use crate::text::affine;
use crate::{emulate, files, terminal};

/// The most values of one output that are printed.
const SHOWN: usize = 32;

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
    #[command(flatten)]
    inputs: Inputs,
}

impl Run {
    pub fn execute(&self) -> Result<Verdict> {
        // A budget means what it does to `check`, so the host then runs that core's plan.
        let budgeted = self.model.budgets.ram_budget.or(self.model.budgets.flash_budget);
        let planned_for = self.cpu.or(budgeted.map(|_| DEFAULT_CPU));
        let program = self.model.compile(planned_for.map_or(Target::HOST, Target::from))?;
        let (samples, axis) = self.inputs.read(&model::tensors(&program.inputs))?;
        let results = match self.cpu {
            Some(cpu) => emulate::run(&program, cpu, Mode::Plain, &samples)?.outputs,
            None => terminal::with_progress("Running", || harness::host::run(&program, &samples))?,
        };

        if let Some(folder) = &self.output_dir {
            let file = |(index, port)| {
                let array = stack(port, results.iter().map(|result| &result[index]), axis)?;
                Ok((format!("output_{index}.npy"), npy::format(&array)?))
            };
            let outputs = program.outputs.iter().enumerate().map(file);
            files::write_all(folder, &outputs.collect::<Result<Vec<_>>>()?)?;
        }
        terminal::print(&describe(&program.outputs, &results)?)?;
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

fn describe(ports: &[Port], results: &[Sample]) -> Result<String> {
    let mut text = String::new();
    for (index, port) in ports.iter().enumerate() {
        let tensor = model::tensor(port);
        writeln!(text, "Output {index}: {}", crate::text::describe(&tensor))?;
        for (sample, result) in results.iter().enumerate() {
            let numbers = Vec::from_iter(Encoding::of(port.dtype)?.decode(&result[index]));
            write!(text, "  sample {sample}: {}", list(&numbers, Number::to_string))?;
            let largest = (0..numbers.len())
                .rev()
                .filter(|&position| !numbers[position].real().is_nan())
                .max_by(|&left, &right| numbers[left].real().total_cmp(&numbers[right].real()));
            match largest {
                Some(largest) if numbers.len() > 1 => writeln!(text, ", largest at {largest}")?,
                _ => writeln!(text)?,
            }
            if let Some(affine) = affine(&tensor) {
                let decimals = (1.0 - affine.scale.log10()).clamp(0.0, 12.0) as usize;
                let real = |number: &Number| {
                    format!("{:.decimals$}", affine.dequantize(number.real() as i32))
                };
                writeln!(text, "    real: {}", list(&numbers, real))?;
            }
        }
    }
    Ok(text)
}

fn list(numbers: &[Number], format: impl Fn(&Number) -> String) -> String {
    let mut shown: Vec<_> = numbers.iter().take(SHOWN).map(format).collect();
    if numbers.len() > SHOWN {
        shown.push(format!("and {} more", numbers.len() - SHOWN));
    }
    format!("[{}]", shown.join(", "))
}
