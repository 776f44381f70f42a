//! Holds a model's outputs against the truth.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::Port;
use serde::Serialize;

use crate::dataset::truth::Truth;
use crate::input::reals;

/// The samples that are kept as the worst.
const WORST: usize = 12;
/// The confusion matrix grows with the square of this.
const MOST_CLASSES: usize = 4096;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Score {
    Classes {
        accuracy: f64,
        classes: Vec<Class>,
        /// A row for each true class.
        confusion: Vec<Vec<usize>>,
        worst: Vec<Miss>,
    },
    Regression {
        mean_absolute_error: f64,
        root_mean_square_error: f64,
        largest_error: f64,
        worst: Vec<Miss>,
    },
}

#[derive(Serialize)]
pub struct Class {
    pub name: String,
    pub samples: usize,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
}

#[derive(Serialize)]
pub struct Miss {
    pub sample: usize,
    pub name: String,
    pub truth: String,
    pub found: String,
    /// By how much the wrong class won, or the largest error.
    pub error: f64,
}

enum Tally {
    Classes {
        truths: Vec<usize>,
        names: Vec<String>,
        confusion: Vec<Vec<usize>>,
    },
    /// With the sums of the errors' magnitudes and of their squares.
    Regression {
        targets: Vec<f64>,
        sums: [f64; 2],
    },
}

pub struct Scorer {
    /// The output that is judged.
    output: (usize, Port),
    tally: Tally,
    done: usize,
    worst: Vec<Miss>,
}

fn length(port: &Port) -> usize {
    port.shape.iter().product()
}

/// Whether an output is a class itself, and not a score.
fn is_class(port: &Port) -> bool {
    length(port) == 1 && port.quantization.is_none() && port.dtype.integer_range().is_some()
}

/// The class that an output's values stand for. A single score counts above a half.
pub fn class(port: &Port, values: &[f64]) -> usize {
    match *values {
        [value] if is_class(port) => value as usize,
        [value] => usize::from(value > 0.5),
        _ => {
            (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
        }
    }
}

impl Scorer {
    pub fn new(
        outputs: &[Port],
        truth: Truth,
        labels: Option<&[String]>,
        regression: bool,
    ) -> Result<Self> {
        let width = if let Truth::Numbers(width, _) = truth { width } else { 1 };
        let scores = outputs.iter().position(|port| length(port) > 1 && width == 1 && !regression);
        let index = scores.or(outputs.iter().position(|port| length(port) == width));
        let lengths = Vec::from_iter(outputs.iter().map(length));
        let index = index.with_context(|| {
            format!(
                "the truth has {width} values for each sample, and the outputs have {lengths:?}"
            )
        })?;
        let port = &outputs[index];
        let classes = match &truth {
            Truth::Numbers(_, numbers) if is_class(port) => {
                numbers.iter().fold(1.0, |most, &it| it.max(most)) as usize + 1
            }
            Truth::Names(names) if is_class(port) => {
                labels.map_or(BTreeSet::from_iter(names).len(), <[_]>::len)
            }
            _ => length(port).max(2),
        };
        let could_classify = !regression && classes <= MOST_CLASSES;
        let names = match labels {
            None if could_classify => truth.sorted_names(classes)?,
            labels => labels.map(<[_]>::to_vec),
        };
        let truths = if could_classify { truth.classes(classes, names.as_deref())? } else { None };
        let tally = match (truths, truth) {
            (Some(truths), _) => {
                let names = names
                    .filter(|names| names.len() == classes)
                    .unwrap_or_else(|| (0..classes).map(|class| class.to_string()).collect());
                Tally::Classes { truths, names, confusion: vec![vec![0; classes]; classes] }
            }
            (None, Truth::Numbers(_, targets)) if length(port) == width => {
                Tally::Regression { targets, sums: [0.0; 2] }
            }
            _ => bail!(
                "the truth is neither one of at most {MOST_CLASSES} classes, nor a number for each of the output's {}",
                length(port)
            ),
        };
        Ok(Self { output: (index, port.clone()), tally, done: 0, worst: Vec::new() })
    }

    /// Takes the outputs of the next samples.
    pub fn add(&mut self, outputs: &[Sample]) -> Result<()> {
        for (sample, outputs) in (self.done..).zip(outputs) {
            let (port, values) = (&self.output.1, reals(&self.output.1, &outputs[self.output.0])?);
            ensure!(
                !values.iter().any(|value| value.is_nan()),
                "the model gives NaN for sample {sample}; check that sample for NaN"
            );
            let miss =
                |truth, found, error| Miss { sample, name: String::new(), truth, found, error };
            self.worst.extend(match &mut self.tally {
                Tally::Classes { truths, names, confusion } => {
                    let (truth, found) = (truths[sample], class(port, &values));
                    *confusion[truth].get_mut(found).with_context(|| {
                        format!("the model gives the class {found}, which the truth lacks")
                    })? += 1;
                    let lead = if values.len() > 1 {
                        values[found] - values[truth]
                    } else {
                        (values[0] - truth as f64).abs()
                    };
                    (truth != found).then(|| miss(names[truth].clone(), names[found].clone(), lead))
                }
                Tally::Regression { targets, sums } => {
                    let pairs = || {
                        targets[sample * values.len()..]
                            .iter()
                            .zip(&values)
                            .map(|(target, value)| ((target - value).abs(), target, value))
                    };
                    *sums = pairs().fold(*sums, |[sum, squares], (error, ..)| {
                        [sum + error, squares + error * error]
                    });
                    pairs().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(error, target, value)| {
                        miss(format!("{target:.4}"), format!("{value:.4}"), error)
                    })
                }
            });
        }
        self.done += outputs.len();
        self.worst.sort_by(|a, b| b.error.total_cmp(&a.error));
        self.worst.truncate(WORST);
        Ok(())
    }

    pub fn finish(self, name: impl Fn(usize) -> String) -> Score {
        let worst = Vec::from_iter(
            self.worst.into_iter().map(|miss| Miss { name: name(miss.sample), ..miss }),
        );
        match self.tally {
            Tally::Classes { names, confusion, .. } => {
                let class = |(class, name): (usize, String)| {
                    let (samples, found) = (
                        confusion[class].iter().sum(),
                        confusion.iter().map(|row| row[class]).sum(),
                    );
                    let share =
                        |all: usize| (all > 0).then(|| confusion[class][class] as f64 / all as f64);
                    Class { name, samples, precision: share(found), recall: share(samples) }
                };
                let right: usize =
                    confusion.iter().enumerate().map(|(class, row)| row[class]).sum();
                Score::Classes {
                    accuracy: right as f64 / self.done as f64,
                    classes: names.into_iter().enumerate().map(class).collect(),
                    confusion,
                    worst,
                }
            }
            Tally::Regression { targets, sums } => {
                let [mean_absolute_error, square] = sums.map(|sum| sum / targets.len() as f64);
                let largest_error = worst.first().map_or(0.0, |miss| miss.error);
                Score::Regression {
                    mean_absolute_error,
                    root_mean_square_error: square.sqrt(),
                    largest_error,
                    worst,
                }
            }
        }
    }
}
