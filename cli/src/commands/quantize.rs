//! `dunnock quantize`: a `.tflite` file of integers from a float model.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{self, Options, Precision, Program, Quantized};
use dunnock_core::DType;

use super::Verdict;
use crate::dataset::Dataset;
use crate::input::{Inputs, LabelColumn, reals};
use crate::model::{DEFAULT_CPU, Model, cpu_parser};
use crate::text::{count, decibels, grouped, quoted};
use crate::{files, terminal};

/// More samples than these change no range much, so an even spread of them is used.
const MOST_SAMPLES: usize = 1000;
/// Fewer different ones cannot show a range.
const FEWEST_SAMPLES: usize = 8;
/// The layers that the summary names.
const NAMED_LAYERS: usize = 3;

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.long("calibration").alias("input").short('c').required(true).help(
    "A few hundred real inputs: an array, a table, or a folder of pictures or WAV files; one for each of the model's inputs"
)))]
pub struct Quantize {
    #[command(flatten)]
    model: Model,
    /// The .tflite file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The type of the weights
    #[arg(long, value_enum, default_value = "int8", ignore_case = true)]
    weights: Weights,
    /// The type of the values between layers, and of the inputs and outputs
    #[arg(long, value_enum, default_value = "int8", ignore_case = true)]
    activations: Activations,
    /// The core for which RAM, flash and cycles are compared
    #[arg(long, value_parser = cpu_parser(), default_value_t = DEFAULT_CPU)]
    cpu: Cpu,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weights {
    Int8,
    Int4,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Activations {
    Int8,
    Int16,
}

impl Quantize {
    pub fn execute(&self) -> Result<Verdict> {
        let (weights, activations) = match (self.weights, self.activations) {
            (Weights::Int8, Activations::Int8) => (DType::Int8, DType::Int8),
            (Weights::Int8, Activations::Int16) => (DType::Int8, DType::Int16),
            (Weights::Int4, Activations::Int8) => (DType::Int4, DType::Int8),
            (Weights::Int4, Activations::Int16) => {
                bail!("int4 weights need int8 activations; choose one of the two")
            }
        };
        let (file, options) =
            (self.model.read()?, Options { target: self.cpu.into(), ..self.model.host_options()? });
        let before = self.model.compile_file(&file, &options)?;
        let mut read = self.inputs.paths(&before.inputs)?;
        read.extend(
            before
                .other_files
                .iter()
                .map(|path| self.model.path.with_file_name(path))
                .chain([self.model.path.clone()]),
        );
        let replaces = read.iter().any(|path| files::are_the_same(path, &self.output));
        ensure!(
            !replaces,
            "the result would replace {}; name another file with `--output`",
            self.output.display()
        );

        let samples = self.samples(&before)?;
        let quantize = || {
            tooling::quantize(&file, &options.choices, &samples, Precision { weights, activations })
        };
        let quantized = terminal::with_progress("Quantizing", quantize)
            .with_context(|| format!("cannot quantize {}", self.model.path.display()))?;
        let after = tooling::compile(&quantized.file, &Options::new(self.cpu))
            .context("the result does not compile")?;
        let text = self.describe(&quantized, [&before, &after])?;
        files::write(&self.output, quantized.file)?;
        terminal::print(&text)?;
        Ok(Verdict::Passed)
    }

    fn samples(&self, program: &Program) -> Result<Vec<Sample>> {
        let mut data = Dataset::open(&self.inputs, program, LabelColumn::Usual)?;
        let (step, bar) =
            (data.samples.div_ceil(MOST_SAMPLES), terminal::progress("Reading", data.samples));
        let (mut samples, mut index) = (Vec::new(), 0);
        while index < data.samples {
            for sample in data.next_batch()? {
                for (port, bytes) in program.inputs.iter().zip(&sample) {
                    let (name, input) = (|| data.name(index), quoted(&port.name));
                    ensure!(
                        reals(port, bytes)?.iter().all(|it| it.is_finite()),
                        "{} has NaN or an infinity in {input}; remove or repair it",
                        name()
                    );
                }
                samples.extend((index % step == 0).then_some(sample));
                index += 1;
                bar.inc(1);
            }
        }
        let different = HashSet::<&Sample>::from_iter(&samples).len();
        ensure!(
            different >= FEWEST_SAMPLES,
            "the data has only {}, which is too little variety to calibrate; give at least {FEWEST_SAMPLES}, and better a few hundred",
            count(different, "different sample")
        );
        Ok(samples)
    }

    fn describe(&self, quantized: &Quantized, programs: [&Program; 2]) -> Result<String> {
        let mut text = format!(
            "Wrote {}, calibrated on {}.\n\n",
            self.output.display(),
            count(quantized.samples, "sample")
        );
        let row = |(name, program): (&str, &Program)| {
            let figures = [
                program.ram_bytes(),
                program.footprint().flash_bytes(),
                program.estimated_cycles as usize,
            ];
            [name.to_owned()].into_iter().chain(figures.map(grouped)).collect()
        };
        let header = [self.cpu.name(), "RAM", "Flash at most", "Estimated cycles"];
        writeln!(
            text,
            "{}\n",
            terminal::table(
                &header,
                ["before", "after"].into_iter().zip(programs).map(row),
                |column| column > 0
            )
        )?;
        for (name, noise) in &quantized.outputs {
            writeln!(
                text,
                "Signal to noise of {} against the float model, on those samples: {}.",
                quoted(name),
                decibels(*noise)
            )?;
        }
        let mut layers = Vec::from_iter(quantized.layers.iter().filter(|layer| layer.added > 0.0));
        layers.sort_by(|a, b| b.added.total_cmp(&a.added));
        let mut seen = HashSet::new();
        let worst =
            layers.into_iter().filter(|layer| seen.insert(&layer.origin)).take(NAMED_LAYERS);
        let worst = Vec::from_iter(
            worst.map(|layer| format!("{}, down to {}", layer.origin, decibels(layer.noise))),
        );
        text.extend(
            (!worst.is_empty()).then(|| format!("Most is lost in {}.\n", worst.join("; "))),
        );
        let floats = Vec::from_iter(quantized.floats.iter().map(ToString::to_string));
        text.extend(
            (!floats.is_empty())
                .then(|| format!("These had to stay float32: {}.\n", floats.join(", "))),
        );
        for difference in &programs[1].differences {
            writeln!(
                text,
                "TFLM may give other bytes, as in the result's {} it {}.",
                difference.origin, difference.fault
            )?;
        }
        Ok(text + "`dunnock evaluate` measures the accuracy that is left.")
    }
}
