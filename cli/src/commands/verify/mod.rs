//! `dunnock verify`: whether firmware gives the answers that it should.

mod compare;
mod rounding;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use dunnock_cli::harness::{Mode, Sample, host};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Options, Port, Program};
use serde_json::{Value, json};

use self::compare::Gap;
use super::Verdict;
use crate::input::array::Encoding;
use crate::input::{Inputs, transpose};
use crate::model::{self, Model, cpu_parser};
use crate::text::{count, quoted};
use crate::{emulate, json, terminal};

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    model: Model,
    /// The core to emulate
    #[arg(long, value_parser = cpu_parser())]
    cpu: Cpu,
    /// Outputs saved from TFLM or LiteRT for the same inputs; give one file for each output
    #[arg(long, value_name = "FILE", requires = "files")]
    expected: Vec<PathBuf>,
    /// How far a value may be from the expected one [default: 0 for integers, 1e-5 for floats]
    #[arg(long, value_name = "N", requires = "expected", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// How many random samples to run, without --input
    #[arg(long, value_name = "N", default_value_t = 4, conflicts_with = "files")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    samples: u16,
    /// The seed of the random samples
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "files")]
    seed: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&tolerance| tolerance >= 0.0)
        .ok_or("write a number that is 0 or more")
}

struct Findings {
    samples: usize,
    /// The sample and the layer at which QEMU and the host first part.
    layer: Option<(usize, usize)>,
    /// From the plain kernels, with no memory shared and nothing removed.
    from_reference: Vec<Gap>,
    from_expected: Option<Vec<Gap>>,
    /// For each of those, whether rounding could explain it.
    could_be_rounding: Vec<bool>,
}

impl Findings {
    fn passed(&self) -> bool {
        let as_expected = self.from_expected.as_ref().is_none_or(Vec::is_empty);
        self.layer.is_none() && self.from_reference.is_empty() && as_expected
    }
}

impl Verify {
    pub fn execute(&self) -> Result<Verdict> {
        let file = self.model.read()?;
        let program = self.model.compile_file(&file, &self.model.budgets.options(self.cpu))?;
        let tensors = model::tensors(&program.inputs);
        let samples = self.inputs.read_or_seeded(&tensors, self.samples.into(), self.seed)?;
        let expected = self.read_expected(&program, samples.len())?;

        let mut plain = Options::new(Isa::Portable);
        (plain.aliasing, plain.remove_constant_channels) = (false, false);
        let plain = self.model.compile_file(&file, &plain)?;
        let (reference, bands) = terminal::with_progress("Running on this computer", || {
            anyhow::Ok((host::run(&plain, &samples)?, host::record(&program, &samples)?))
        })
        .map_err(|error| self.inputs.explain(error))?;
        let device = emulate::run(&program, self.cpu, Mode::RecordBands, &samples)?;

        let gaps = |other: &[Sample], tolerance: &dyn Fn(&Port) -> f64| {
            compare::gaps(&program.outputs, &device.outputs, other, tolerance)
        };
        let tolerance =
            |port: &Port| self.tolerance.unwrap_or(if is_float(port) { 1e-5 } else { 0.0 });
        let from_expected = expected.map(|expected| gaps(&expected, &tolerance)).transpose()?;
        let could_be_rounding = terminal::with_progress("Trying other roundings", || {
            let gaps = from_expected.as_deref().unwrap_or_default();
            rounding::explains(&plain, &samples, &reference, gaps)
        })?;
        let findings = Findings {
            samples: samples.len(),
            layer: compare::first_difference(&program.layers, &device.bands, &bands),
            from_reference: gaps(&reference, &|_| 0.0)?,
            from_expected,
            could_be_rounding,
        };
        match self.json {
            true => terminal::print_json(&self.json(&program, &findings))?,
            false => terminal::print(&self.describe(&program, &findings)?)?,
        }
        Ok(Verdict::passed_if(findings.passed()))
    }

    fn read_expected(&self, program: &Program, samples: usize) -> Result<Option<Vec<Sample>>> {
        if self.expected.is_empty() {
            return Ok(None);
        }
        let tensors = model::tensors(&program.outputs);
        let series = self.inputs.read_outputs(&self.expected, &tensors)?;
        for (series, path) in series.iter().zip(&self.expected) {
            let (path, found) = (path.display(), count(series.samples, "sample"));
            ensure!(series.samples == samples, "{path} has {found}, but the inputs have {samples}");
        }
        Ok(Some(transpose(&series, samples)))
    }

    fn describe(&self, program: &Program, findings: &Findings) -> Result<String> {
        let (cpu, mut text) = (self.cpu, String::new());
        if let Some((sample, layer)) = findings.layer {
            let layer = &program.layers[layer];
            let (origin, name, kernels) =
                (&layer.origin, quoted(&layer.name), layer.kernels.join(", "));
            writeln!(text, "{cpu} and the host differ, first on sample {sample} in {origin},")?;
            writeln!(text, "output {name}, computed by {kernels}.")?;
        } else {
            let (layers, samples) =
                (count(program.layers.len(), "layer"), count(findings.samples, "sample"));
            writeln!(text, "{cpu} and the host agree after every layer ({layers}, {samples}).")?;
        }
        describe_gaps(&mut text, program, &findings.from_reference, "the reference kernels'")?;
        if findings.layer.is_some() || !findings.from_reference.is_empty() {
            writeln!(text, "That is a fault in dunnock. Please report it, with the model.")?;
        }
        if let Some(gaps) = &findings.from_expected {
            describe_gaps(&mut text, program, gaps, "the expected ones")?;
            match findings.could_be_rounding.contains(&false) {
                _ if gaps.is_empty() => {}
                true => text += NOT_ROUNDING,
                false => text += ROUNDING,
            }
        }
        Ok(text)
    }

    fn json(&self, program: &Program, findings: &Findings) -> Value {
        let gaps = |gaps: &[Gap], could_be_rounding: &[bool]| {
            Vec::from_iter(gaps.iter().enumerate().map(|(index, gap)| {
                json!({
                    "output": gap.output,
                    "values": gap.values,
                    "differing_values": gap.differing,
                    "largest_difference": gap.largest,
                    "first_sample": gap.sample,
                    "first_position": gap.position,
                    "could_be_rounding": could_be_rounding.get(index) == Some(&true),
                })
            }))
        };
        let difference = findings.layer.map(|(sample, layer)| {
            json!({ "sample": sample, "layer": json::layer(&program.layers[layer]) })
        });
        let expected = findings.from_expected.as_ref();
        json!({
            "passed": findings.passed(),
            "cpu": self.cpu.name(),
            "samples": findings.samples,
            "layers": program.layers.len(),
            "first_difference": difference,
            "reference_gaps": gaps(&findings.from_reference, &[]),
            "expected_gaps": expected.map(|found| gaps(found, &findings.could_be_rounding)),
        })
    }
}

const ROUNDING: &str = "\
A gap this small is what different rounding gives in this model. dunnock rounds as TFLM does, twice
in each rescaling. LiteRT's default kernels round once and sum floats in another order, and later
layers widen that. Save the outputs from TFLM to compare exactly, or allow the gap with `--tolerance`.";

const NOT_ROUNDING: &str = "\
That is more than rounding usually gives. Check that the expected outputs come from this model file
and these inputs, and from a fresh interpreter if the model keeps state.";

fn is_float(port: &Port) -> bool {
    Encoding::of(port.dtype).is_ok_and(Encoding::is_float)
}

fn describe_gaps(text: &mut String, program: &Program, gaps: &[Gap], other: &str) -> Result<()> {
    if gaps.is_empty() {
        writeln!(text, "The outputs match {other}.")?;
    }
    for Gap { output, values, differing, largest, sample, position, found, expected } in gaps {
        let (name, largest) = (quoted(&program.outputs[*output].name), *largest as f32);
        writeln!(
            text,
            "Output {output} {name} differs from {other} in {differing} of {values} values, by at \
             most {largest}.\nThe first is value {position} of sample {sample}: {found} for {expected}."
        )?;
    }
    Ok(())
}
