//! Everything that reaches the user's terminal. Results go to standard output, and the rest to
//! standard error.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::styling::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text::printable;

/// Prints lines of results. A reader that has left, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", printable(text.trim_end())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&crate::text::json(value)?)
}

pub fn note(text: &str) {
    labelled("note", AnsiColor::Cyan, text);
}

pub fn error(error: &anyhow::Error) {
    labelled("error", AnsiColor::Red, &format!("{error:#}"));
}

fn labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().fg_color(Some(colour.into())).bold();
    // With standard error gone, there is nowhere to report that.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(text));
}

/// Shows a spinner during `work`, if standard error is a terminal.
pub fn with_progress<T>(message: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    let spinner = ProgressBar::new_spinner().with_message(message.into());
    spinner.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.enable_steady_tick(Duration::from_millis(120));
    let result = work();
    spinner.finish_and_clear();
    result
}

/// A bar for so many samples, which shows if standard error is a terminal.
pub fn progress(message: &'static str, samples: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} ({eta} left)");
    let bar = ProgressBar::new(samples as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_message(message).with_finish(ProgressFinish::AndClear)
}

/// Lines up `rows`, to the right in the columns for which `is_number` holds.
pub fn table(
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    is_number: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if is_number(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
