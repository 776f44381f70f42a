//! The results as text.

use std::fmt::Write;

use anyhow::Result;

use super::Results;
use super::reference::{Comparison, Likeness};
use super::score::{Class, Score};
use crate::terminal;
use crate::text::{count, decibels, printable};

/// With more, the matrix is too wide for a terminal.
const MOST_COLUMNS: usize = 20;

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The cells of a class's row, under [`CLASS_HEADER`].
pub fn class_row(Class { name, samples, precision, recall }: &Class) -> Vec<String> {
    let share = |share: &Option<f64>| share.map_or("-".into(), percent);
    vec![printable(name), samples.to_string(), share(precision), share(recall)]
}

pub const CLASS_HEADER: [&str; 4] = ["Class", "Samples", "Precision", "Recall"];

/// The same for a layer, under [`LAYER_HEADER`].
pub fn layer_row(layer: &Likeness) -> Vec<String> {
    vec![
        layer.position.clone(),
        printable(&layer.operator),
        decibels(layer.noise),
        format!("{:.2}%", 100.0 * layer.clipped),
    ]
}

pub const LAYER_HEADER: [&str; 4] = ["#", "Operator", "Signal to noise", "Clipped"];

/// The main figures, in a sentence each.
pub fn headlines(Results { samples, score, reference }: &Results) -> Vec<String> {
    let samples = count(*samples, "sample");
    let score = score.as_ref().map(|score| match score {
        Score::Classes { accuracy, .. } => format!("Accuracy {:.2}%, on {samples}.", 100.0 * accuracy),
        Score::Regression { mean_absolute_error: mean, root_mean_square_error: root, largest_error: largest, .. } => {
            format!("Errors on {samples}: mean absolute {mean:.5}, root mean square {root:.5}, largest {largest:.5}.")
        }
    });
    let agreement = reference.as_ref().map(|it| {
        format!("It gives the reference's class for {} of {samples}.", percent(it.agreement))
    });
    score.into_iter().chain(agreement).collect()
}

pub fn describe(results: &Results) -> Result<String> {
    let mut text = headlines(results).join("\n") + "\n\n";
    if let Some(Score::Classes { classes, confusion, .. }) = &results.score {
        let shown = if classes.len() <= MOST_COLUMNS { classes.len() } else { 0 };
        let numbers = Vec::from_iter((0..shown).map(|class| format!("as {class}")));
        let header =
            Vec::from_iter(CLASS_HEADER.into_iter().chain(numbers.iter().map(String::as_str)));
        let row = |(class, found): (_, &Vec<usize>)| {
            class_row(class)
                .into_iter()
                .chain(found[..shown].iter().map(usize::to_string))
                .collect()
        };
        writeln!(
            text,
            "{}\n",
            terminal::table(&header, classes.iter().zip(confusion).map(row), |column| column > 0)
        )?;
    }
    if let Some(Comparison { outputs, layers, .. }) = &results.reference {
        writeln!(
            text,
            "{}",
            terminal::table(&LAYER_HEADER, layers.iter().chain(outputs).map(layer_row), |column| {
                column != 1
            })
        )?;
    }
    Ok(text)
}
