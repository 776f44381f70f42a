//! `dunnock evaluate`: how often a model is right, on the device's exact outputs.

mod listing;
mod page;
mod reference;
mod score;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{Options, Program};
use serde::Serialize;

use self::reference::{Comparer, Comparison};
use self::score::{Score, Scorer};
use super::Verdict;
use crate::dataset::Dataset;
use crate::dataset::truth::Truth;
use crate::input::{Inputs, LabelColumn};
use crate::model::{Model, read_labels};
use crate::{files, terminal};

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.required(true).help(
    "An array, a table, or a folder of pictures or WAV files with a subfolder for each class; one for each of the model's inputs"
)))]
pub struct Evaluate {
    #[command(flatten)]
    model: Model,
    /// Each sample's class or target: an array, a table, or the name of a column of the input [default: the
    /// subfolders, or a column called label, class or target]
    #[arg(long, value_name = "FILE|COLUMN")]
    truth: Option<PathBuf>,
    /// A text file with a class a line, in the order of the scores
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Take the truth as targets, even if it is whole numbers
    #[arg(long, conflicts_with = "min_accuracy")]
    regression: bool,
    /// Fail below this accuracy, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    min_accuracy: Option<f64>,
    /// The float model, to compare with layer by layer
    #[arg(long, value_name = "MODEL")]
    reference: Option<PathBuf>,
    /// Draw the results on one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a number from 0 to 1, as in 0.95")
}

#[derive(Serialize)]
struct Results {
    samples: usize,
    #[serde(flatten)]
    score: Option<Score>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<Comparison>,
}

/// A program with its samples.
struct Subject<'a> {
    program: &'a Program,
    data: Dataset<'a>,
}

impl Subject<'_> {
    /// The outputs for `samples`, of which the first is the data's `first`.
    fn run(&self, samples: &[Sample], first: usize) -> Result<Vec<Sample>> {
        self.program.run_each(samples).map_err(|(sample, fault)| {
            anyhow!("the model stopped on {}: {fault}", self.data.name(first + sample))
        })
    }
}

impl Evaluate {
    pub fn execute(&self) -> Result<Verdict> {
        let program = self.compile(&self.model)?;
        let float =
            self.reference.as_ref().map(|path| self.compile(&self.model.at(path))).transpose()?;
        let mut subject = self.open(&program)?;
        self.expect_new_report(&subject)?;
        let mut scorer = self
            .truth(&mut subject.data)?
            .map(|truth| {
                let own = Program {
                    outputs: program.outputs[..program.outputs.len() - program.taps.len()].to_vec(),
                    ..program.clone()
                };
                let labels =
                    self.labels.as_ref().map(|path| read_labels(path, &own)).transpose()?;
                Scorer::new(
                    &own.outputs,
                    truth,
                    labels.as_ref().map(|it| it.names()),
                    self.regression,
                )
            })
            .transpose()?;
        let mut comparer =
            float.as_ref().map(|float| Comparer::new(&program, self.open(float)?)).transpose()?;

        let (samples, mut done) = (subject.data.samples, 0);
        let bar = terminal::progress("Evaluating", samples);
        while done < samples {
            let inputs = subject.data.next_batch()?;
            let outputs = subject.run(&inputs, done)?;
            scorer.iter_mut().try_for_each(|scorer| scorer.add(&outputs))?;
            comparer.iter_mut().try_for_each(|comparer| comparer.add(&inputs, &outputs, done))?;
            done += inputs.len();
            bar.set_position(done as u64);
        }
        drop(bar);
        let score = scorer.map(|scorer| scorer.finish(|sample| subject.data.name(sample)));
        self.tell(
            &Results { samples, score, reference: comparer.map(Comparer::finish) },
            &subject.data,
        )
    }

    fn compile(&self, model: &Model) -> Result<Program> {
        model.compile_file(
            &model.read()?,
            &Options { taps: self.reference.is_some(), ..model.host_options()? },
        )
    }

    /// The file of the truth, unless that is a column.
    fn truth_file(&self) -> Option<&Path> {
        let is_table = |path: &PathBuf| {
            path.extension().is_some_and(|it| {
                ["csv", "tsv", "txt"].iter().any(|known| it.eq_ignore_ascii_case(known))
            })
        };
        self.truth.as_deref().filter(|truth| {
            truth.exists() || truth.extension().is_some() || !self.inputs.files.iter().any(is_table)
        })
    }

    fn open<'a>(&'a self, program: &'a Program) -> Result<Subject<'a>> {
        let column =
            self.truth.as_deref().filter(|_| self.truth_file().is_none()).and_then(Path::to_str);
        Ok(Subject {
            program,
            data: Dataset::open(
                &self.inputs,
                program,
                column.map_or(LabelColumn::Usual, LabelColumn::Named),
            )?,
        })
    }

    fn truth(&self, data: &mut Dataset<'_>) -> Result<Option<Truth>> {
        Ok(match (self.truth_file(), std::mem::take(&mut data.labels)) {
            (Some(path), _) => Some(Truth::read(path, data.samples)?),
            (None, labels) if labels.is_empty() => {
                let advice = "give `--truth`, or put every file in the subfolder of its class";
                ensure!(
                    self.reference.is_some() && self.min_accuracy.is_none(),
                    "the samples have no labels; {advice}"
                );
                None
            }
            (None, labels) if data.files().is_empty() => Some(Truth::of_cells(labels)),
            (None, labels) => Some(Truth::Names(labels)),
        })
    }

    fn expect_new_report(&self, subject: &Subject<'_>) -> Result<()> {
        let Some(report) = &self.report else { return Ok(()) };
        let inputs = self.inputs.paths(&subject.program.inputs)?;
        let mut read = inputs
            .iter()
            .chain([&self.model.path])
            .chain(&self.truth)
            .chain(&self.labels)
            .chain(&self.reference);
        ensure!(
            !read.any(|path| files::are_the_same(path, report)),
            "the page would replace {}; name another file with `--report`",
            report.display()
        );
        Ok(())
    }

    fn tell(&self, results: &Results, data: &Dataset<'_>) -> Result<Verdict> {
        let accuracy = match (&results.score, self.min_accuracy) {
            (Some(Score::Classes { accuracy, .. }), _) => Some(*accuracy),
            (_, Some(_)) => {
                bail!("the truth is no classes, so there is no accuracy for `--min-accuracy`")
            }
            _ => None,
        };
        if let Some(path) = &self.report {
            let title =
                self.model.path.file_name().context("the model has no name")?.to_string_lossy();
            files::write(path, page::render(&title, results, data.files()).into_string().into())?;
        }
        if self.json {
            terminal::print_json(results)
        } else {
            terminal::print(&listing::describe(results)?)
        }?;
        let short = accuracy.zip(self.min_accuracy).filter(|(found, least)| found < least);
        short.inspect(|(found, least)| {
            terminal::error(&anyhow!("the accuracy is {found:.4}, which is below {least}"))
        });
        Ok(Verdict::passed_if(short.is_none()))
    }
}
