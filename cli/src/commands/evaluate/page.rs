//! The results as one HTML page.

use std::io::Cursor;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{Markup, html};

use super::Results;
use super::listing::{CLASS_HEADER, LAYER_HEADER, class_row, headlines, layer_row, percent};
use super::reference::Comparison;
use super::score::{Class, Miss, Score};
use crate::page::{
    self,
    plot::{Axis, Plot},
};
use crate::text::{decibels, printable};

/// With more classes, the matrix is too large to read.
const MOST_COLUMNS: usize = 64;
/// The pixels along a picture's longer side.
const THUMBNAIL: u32 = 64;

/// `files` are those of the samples, if each has one.
pub fn render(title: &str, results: &Results, files: &[PathBuf]) -> Markup {
    page::document(
        title,
        "as evaluated",
        html! {
            @for line in headlines(results) { h2 { (line) } }
            @if let Some(Score::Classes { classes, confusion, .. }) = &results.score {
                h2 { "Classes" }
                p { "Each row is a true class. The columns on the right count what its samples were taken for." }
                (matrix(classes, confusion))
            }
            @if let Some(Score::Classes { worst, .. } | Score::Regression { worst, .. }) = &results.score { (misses(worst, files)) }
            @if let Some(comparison) = &results.reference { (layers(comparison)) }
        },
    )
}

fn matrix(classes: &[Class], confusion: &[Vec<usize>]) -> Markup {
    let shown = if classes.len() <= MOST_COLUMNS { classes } else { &[] };
    html! { div.scroll { table {
        thead { tr {
            @for heading in CLASS_HEADER { th.number { (heading) } }
            @for class in shown { th.number.name { (printable(&class.name)) } }
        } }
        tbody { @for (class, row) in classes.iter().zip(confusion) { tr {
            @for cell in class_row(class) { td.number { (cell) } }
            @for &found in &row[..shown.len()] {
                td.number.heat style={ "--share:" (percent(found as f64 / class.samples.max(1) as f64)) } { (found) }
            }
        } } }
    } } }
}

/// A picture's file, small and as a URL.
fn thumbnail(path: &PathBuf) -> Option<String> {
    let mut png = Cursor::new(Vec::new());
    image::open(path)
        .ok()?
        .thumbnail(THUMBNAIL, THUMBNAIL)
        .into_rgba8()
        .write_to(&mut png, image::ImageFormat::Png)
        .ok()?;
    Some(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.into_inner())))
}

fn misses(worst: &[Miss], files: &[PathBuf]) -> Markup {
    html! { @if !worst.is_empty() {
        h2 { "The worst samples" }
        div.scroll { table {
            thead { tr { @for heading in ["Sample", "Truth", "Found"] { th { (heading) } } th.number { "By" } th {} } }
            tbody { @for miss in worst { tr {
                @for text in [&miss.name, &miss.truth, &miss.found] { td { (printable(text)) } }
                td.number { (format!("{:.4}", miss.error)) }
                td { @if let Some(url) = files.get(miss.sample).and_then(thumbnail) { img src=(url) alt=""; } }
            } } }
        } }
    } }
}

fn layers(Comparison { outputs, layers, .. }: &Comparison) -> Markup {
    let ratios = Vec::from_iter(layers.iter().map(|layer| layer.snr_db.unwrap_or(0.0).max(0.0)));
    let across = Axis::slots(layers.iter().map(|layer| layer.position.clone()).collect());
    let plot = Plot {
        width: 1100.0,
        across,
        up: Axis::count(0.0, ratios.iter().copied().fold(0.0, f64::max)),
    };
    let bars = html! { @for (slot, (layer, &ratio)) in layers.iter().zip(&ratios).enumerate() {
        (plot.bar([slot as f64 + 0.1, slot as f64 + 0.9], [0.0, ratio], "cost", &format!("{}: {}", printable(&layer.operator), decibels(layer.noise))))
    } };
    html! {
        h2 { "Signal to noise against the reference, in dB" }
        p { "A layer at which it drops is one that loses precision." }
        (plot.draw("Operator, in the order of running", bars))
        div.scroll { table {
            thead { tr { @for heading in LAYER_HEADER { th.number { (heading) } } th { "Output" } } }
            tbody { @for layer in layers.iter().chain(outputs) { tr {
                @for cell in layer_row(layer) { td.number { (cell) } }
                td.name { (printable(&layer.name)) }
            } } }
        } }
    }
}
