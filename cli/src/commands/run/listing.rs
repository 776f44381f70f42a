//! A run's results, for people to read.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{Labels, Port, Program};

use crate::input::array::{Encoding, Number};
use crate::model::tensor;
use crate::text::{count, describe, quoted};

/// The most values of one output that are printed.
const SHOWN_VALUES: usize = 32;

pub struct Listing<'a> {
    pub program: &'a Program,
    pub labels: Option<&'a Labels>,
    /// The most samples that are printed.
    pub shown: usize,
}

impl Listing<'_> {
    pub fn describe(&self, results: &[Sample]) -> Result<String> {
        let mut text = String::new();
        for (index, port) in self.program.outputs.iter().enumerate() {
            writeln!(text, "Output {index}: {}", describe(&tensor(port)))?;
            for (sample, result) in results.iter().enumerate().take(self.shown) {
                let numbers = Vec::from_iter(Encoding::of(port.dtype)?.decode(&result[index]));
                let (values, largest) =
                    (list(&numbers, Number::to_string), self.largest(port, &numbers));
                writeln!(text, "  sample {sample}: {values}{}", largest.unwrap_or_default())?;
                if let Some(affine) = port.quantization {
                    let decimals = (1.0 - affine.scale.log10()).clamp(0.0, 12.0) as usize;
                    let real = |number: &Number| {
                        format!("{:.decimals$}", affine.dequantize(number.real() as i32))
                    };
                    writeln!(text, "    real: {}", list(&numbers, real))?;
                }
            }
        }
        Ok(text + &self.rest(results.len()))
    }

    /// Where the samples are that were not shown, if there are any.
    pub fn rest(&self, samples: usize) -> String {
        let (shown, all) = (self.shown, count(samples, "sample"));
        if samples <= shown {
            return String::new();
        }
        format!(
            "Showed {shown} of {all}; `--show all` prints the rest, and `--output-dir` saves them.\n"
        )
    }

    /// The position of the largest in a row of scores. Elsewhere it means nothing.
    fn largest(&self, port: &Port, numbers: &[Number]) -> Option<String> {
        let is_row = port.shape.iter().filter(|&&length| length > 1).count() == 1;
        let largest = (0..numbers.len())
            .rev()
            .filter(|&position| !numbers[position].real().is_nan())
            .max_by(|&left, &right| numbers[left].real().total_cmp(&numbers[right].real()))
            .filter(|_| is_row && Labels::could_score(port, self.program))?;
        let names = self.labels.map(Labels::names).filter(|names| names.len() == numbers.len());
        let name = names.map(|names| format!(" ({})", quoted(&names[largest])));
        Some(format!(", largest at {largest}{}", name.unwrap_or_default()))
    }
}

fn list(numbers: &[Number], format: impl Fn(&Number) -> String) -> String {
    let mut shown: Vec<_> = numbers.iter().take(SHOWN_VALUES).map(format).collect();
    if numbers.len() > SHOWN_VALUES {
        shown.push(format!("and {} more", numbers.len() - SHOWN_VALUES));
    }
    format!("[{}]", shown.join(", "))
}
