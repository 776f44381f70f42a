//! `dunnock verify`: whether firmware gives the answers that it should.

mod compare;
mod evidence;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use dunnock_cli::harness::{Mode, Sample, host};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Port, Program, Stream, Target};

use self::compare::Gap;
use self::evidence::Evidence;
use super::Verdict;
use crate::feed::Feed;
use crate::input::array::Encoding;
use crate::input::{Inputs, transpose};
use crate::model::{DEFAULT_CPU, Model, cpu_parser};
use crate::text::{count, quoted};
use crate::{emulate, json, terminal};

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    model: Model,
    /// The core to emulate
    #[arg(long, default_value_t = DEFAULT_CPU, value_parser = cpu_parser())]
    cpu: Cpu,
    /// Outputs saved from TFLM for the same inputs; give one file for each, by name or in order
    #[arg(long, value_name = "[NAME=]FILE", requires = "files")]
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
    /// Whether an audio front end gives the same features in QEMU as on the host.
    front_end: Option<bool>,
    /// The sample and the layer at which QEMU and the host first part.
    layer: Option<(usize, usize)>,
    /// From the plain kernels, with no memory shared and nothing removed.
    from_reference: Vec<Gap>,
    from_expected: Option<Vec<(Gap, Evidence)>>,
}

impl Findings {
    fn passed(&self) -> bool {
        let as_expected = self.from_expected.as_ref().is_none_or(Vec::is_empty);
        self.is_consistent() && as_expected
    }

    fn is_consistent(&self) -> bool {
        self.layer.is_none() && self.from_reference.is_empty() && self.front_end != Some(false)
    }
}

impl Verify {
    pub fn execute(&self) -> Result<Verdict> {
        let file = self.model.read()?;
        let program = self.model.compile_file(&file, &self.model.options(self.cpu)?)?;
        let Feed { samples, recording, .. } =
            Feed::read_or_seeded(&self.inputs, &program, self.samples.into(), self.seed)?;
        let results = samples.len() - program.warm_ups();
        let expected = (!self.expected.is_empty())
            .then(|| self.inputs.read_outputs(&self.expected, &program.outputs, results))
            .transpose()?;

        if expected.is_some() && samples.len() > 1 {
            crate::model::expect_lstm_state(&program)?;
        }

        let mut plain = self.model.options(Target::HOST)?;
        (plain.ram_budget, plain.flash_budget) = (None, None);
        (plain.aliasing, plain.remove_constant_channels) = (false, false);
        (plain.stream, plain.input_by_rows) = (None, false);
        let plain = self.model.compile_file(&file, &plain)?;
        let windows =
            program.stream.as_ref().map_or(samples.clone(), |stream| windows(stream, &samples));
        let (reference, bands) = terminal::with_progress("Running on this computer", || {
            anyhow::Ok((host::run(&plain, &windows)?, host::record(&program, &samples)?))
        })
        .map_err(|error| self.inputs.explain(error))?;
        let device = emulate::run(&program, self.cpu, Mode::RecordBands, &samples)?;

        let gaps = |other: &[Sample], tolerance: &dyn Fn(&Port) -> f64| {
            compare::gaps(&program.outputs, &device.outputs, other, tolerance)
        };
        let tolerance =
            |port: &Port| self.tolerance.unwrap_or(if is_float(port) { 1e-5 } else { 0.0 });
        let from_expected = expected.map(|expected| {
            let gaps = gaps(&transpose(&expected, results), &tolerance)?;
            terminal::with_progress("Comparing", || {
                evidence::gather(&plain, &windows, &reference, &expected, gaps)
            })
        });
        let findings = Findings {
            samples: results,
            front_end: recording
                .map(|it| anyhow::Ok(it.features(Some(self.cpu))? == it.features(None)?))
                .transpose()?,
            layer: compare::first_difference(&program.layers, &device.bands, &bands),
            from_reference: gaps(&reference, &|_| 0.0)?,
            from_expected: from_expected.transpose()?,
        };
        match self.json {
            true => terminal::print_json(&self.json(&program, &findings))?,
            false => terminal::print(&self.describe(&program, &findings)?)?,
        }
        Ok(Verdict::passed_if(findings.passed()))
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
        if findings.from_reference.is_empty() {
            writeln!(text, "The outputs match those of the reference kernels.")?;
        }
        for gap in &findings.from_reference {
            describe_gap(&mut text, program, gap, "that of the reference kernels")?;
        }
        if let Some(agree) = findings.front_end {
            writeln!(
                text,
                "The audio front end's features {} the host's.",
                if agree { "match" } else { "differ from" }
            )?;
        }
        if !findings.is_consistent() {
            writeln!(text, "That is a fault in dunnock. Please report it, with the model.")?;
        }
        match findings.from_expected.as_deref() {
            None => {}
            Some([]) => writeln!(text, "The outputs match the expected ones.")?,
            Some(gaps) => {
                for (gap, evidence) in gaps {
                    describe_gap(&mut text, program, gap, "the expected one")?;
                    writeln!(text, "{evidence}")?;
                }
                text += WHAT_TO_CHECK;
            }
        }
        Ok(text)
    }

    fn json<'a>(&self, program: &'a Program, findings: &Findings) -> json::Verify<'a> {
        let gap = |gap: &Gap, could_be_rounding| json::Gap {
            output: gap.output,
            values: gap.values,
            differing_values: gap.differing,
            largest_difference: gap.largest,
            first_sample: gap.sample,
            first_position: gap.position,
            could_be_rounding,
        };
        let difference = |(sample, layer): (_, usize)| json::Difference {
            sample,
            layer: (&program.layers[layer]).into(),
        };
        json::Verify {
            passed: findings.passed(),
            cpu: self.cpu.name(),
            samples: findings.samples,
            layers: program.layers.len(),
            first_difference: findings.layer.map(difference),
            reference_gaps: findings.from_reference.iter().map(|found| gap(found, false)).collect(),
            expected_gaps: findings.from_expected.as_ref().map(|gaps| {
                gaps.iter()
                    .map(|(found, evidence)| gap(found, evidence.could_be_rounding()))
                    .collect()
            }),
        }
    }
}

/// The whole window behind each result of a stream's `runs`.
fn windows(stream: &Stream, runs: &[Sample]) -> Vec<Sample> {
    let Some(run) = runs.first().filter(|_| stream.taken < stream.window) else {
        return runs.to_vec();
    };
    let frame = run[0].len() / stream.taken;
    let frames = Vec::from_iter(
        runs.iter().flat_map(|run| &run[0][(stream.taken - stream.hop) * frame..]).copied(),
    );
    let ends = (stream.warm_ups() + 1..=runs.len()).map(|runs| runs * stream.hop * frame);
    ends.map(|end| vec![frames[end - stream.window * frame..end].to_vec()]).collect()
}

const WHAT_TO_CHECK: &str = "\
For an exact comparison, save the outputs of this model file on these inputs from a fresh TFLM
interpreter. To accept a gap, give `--tolerance`.";

fn is_float(port: &Port) -> bool {
    Encoding::of(port.dtype).is_ok_and(Encoding::is_float)
}

fn describe_gap(text: &mut String, program: &Program, gap: &Gap, other: &str) -> Result<()> {
    let Gap { output, values, differing, largest, sample, position, found, expected } = gap;
    let (name, largest) = (quoted(&program.outputs[*output].name), *largest as f32);
    Ok(writeln!(
        text,
        "Output {output} {name} differs from {other} in {differing} of {values} values, by at most \
         {largest}.\nThe first is value {position} of sample {sample}: {found} instead of {expected}."
    )?)
}
