//! The right answer for each sample.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::input::array::Number;
use crate::input::{cells, read_array};
use crate::text::{count, quoted};
use crate::{files, terminal};

const TABLE_BYTES: u64 = 256 << 20;

pub enum Truth {
    Names(Vec<String>),
    /// Rows of so many numbers.
    Numbers(usize, Vec<f64>),
}

/// A number, with either decimal mark.
fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

impl Truth {
    /// Reads an array or a table that has a row for each of so many samples.
    pub fn read(path: &Path, samples: usize) -> Result<Self> {
        let read = || match read_array(path) {
            Some(array) => {
                let array = array?;
                let (rows, numbers) = (
                    array.shape.first().copied().unwrap_or(1),
                    Vec::from_iter(array.encoding.decode(&array.bytes).map(Number::real)),
                );
                ensure!(
                    rows == samples && !numbers.is_empty(),
                    "its shape is {:?}, and the input has {}",
                    array.shape,
                    count(samples, "sample")
                );
                ensure!(numbers.iter().all(|it| it.is_finite()), "it has NaN or an infinity");
                Ok(Self::Numbers(numbers.len() / samples, numbers))
            }
            None => Self::of_table(cells(&files::read(path, TABLE_BYTES)?)?, samples),
        };
        read().with_context(|| format!("cannot use {} for the truth", path.display()))
    }

    fn of_table(mut rows: Vec<Vec<String>>, samples: usize) -> Result<Self> {
        let own = rows.split_off(rows.len().saturating_sub(samples));
        // A title or a header is no number, and no class either.
        let is_heading =
            |row: &Vec<String>| !own.contains(row) && row.iter().any(|cell| number(cell).is_none());
        let found = count(rows.len() + own.len(), "row");
        ensure!(
            own.len() == samples && rows.iter().all(is_heading),
            "it has {found}, and the input has {}",
            count(samples, "sample")
        );
        let numbers = own.iter().flatten().map(|cell| number(cell)).collect::<Option<_>>();
        Ok(match numbers.filter(|_| own.iter().all(|row| row.len() == own[0].len())) {
            Some(numbers) => Self::Numbers(own[0].len(), numbers),
            None => Self::Names(own.iter().map(|row| row.join(" ")).collect()),
        })
    }

    /// From the cells of a column.
    pub fn of_cells(cells: Vec<String>) -> Self {
        cells
            .iter()
            .map(|cell| number(cell))
            .collect::<Option<_>>()
            .map_or(Self::Names(cells), |numbers| Self::Numbers(1, numbers))
    }

    /// Each sample's class among so many, if the truth is classes. `names` are those of a labels file.
    pub fn classes(&self, classes: usize, names: Option<&[String]>) -> Result<Option<Vec<usize>>> {
        match self {
            Self::Numbers(1, numbers) if numbers.iter().all(|it| it.fract() == 0.0) => {
                if let Some(stray) =
                    numbers.iter().find(|&number| !(0.0..classes as f64).contains(number))
                {
                    bail!(
                        "the truth has the class {stray}, and the model's are 0 to {}; count from 0, or add `--regression`",
                        classes - 1
                    );
                }
                Ok(Some(numbers.iter().map(|&number| number as usize).collect()))
            }
            &Self::Numbers(width, ref numbers) => {
                let hot = |row: &[f64]| {
                    row.iter()
                        .position(|&it| it == 1.0)
                        .filter(|_| row.iter().filter(|&&it| it != 0.0).count() == 1)
                };
                Ok(numbers
                    .chunks(width)
                    .map(hot)
                    .collect::<Option<_>>()
                    .filter(|_| width == classes))
            }
            Self::Names(own) => {
                let names = names.context("names have no order yet")?;
                let find = |name: &String| {
                    let exact = names.iter().position(|it| it == name);
                    let found = exact.or_else(|| {
                        names.iter().position(|it| it.to_lowercase() == name.to_lowercase())
                    });
                    found
                        .or(name.parse().ok().filter(|&class| class < classes))
                        .with_context(|| format!("the labels have no class {}", quoted(name)))
                };
                own.iter().map(find).collect::<Result<_>>().map(Some)
            }
        }
    }

    /// The names of so many classes, in the order in which Keras, PyTorch and scikit-learn number them.
    pub fn sorted_names(&self, classes: usize) -> Result<Option<Vec<String>>> {
        let Self::Names(own) = self else { return Ok(None) };
        let names = Vec::from_iter(BTreeSet::from_iter(own).into_iter().cloned());
        let listed = Vec::from_iter(names.iter().take(12).map(|name| quoted(name))).join(", ");
        let advice = "give the model's order with `--labels`";
        ensure!(
            names.len() == classes,
            "the data has {} classes ({listed}), and the model has {classes}; {advice}",
            names.len()
        );
        let numbers = names.iter().map(|name| name.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
        ensure!(
            numbers.is_none_or(|it| it.is_sorted()),
            "the classes could be in the order of their numbers or of their names; {advice}"
        );
        terminal::note(&format!(
            "took the classes in alphabetical order ({listed}); if that is wrong, {advice}"
        ));
        Ok(Some(names))
    }
}
