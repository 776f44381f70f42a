//! `dunnock run`: a model's outputs for given inputs.

mod boxes;
mod draw;
mod folder;
mod listing;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Labels, Options, Port, Program, Target};
use dunnock_core::Affine;

use self::boxes::{Boxes, Kind, describe_boxes, picture_size};
use self::listing::Listing;
use super::Verdict;
use crate::feed::Feed;
use crate::input::array::{Array, Encoding};
use crate::input::{Inputs, SampleAxis, npy};
use crate::model::{self, DEFAULT_CPU, Model, cpu_parser};
use crate::text::{position, quoted};
use crate::{emulate, files, terminal};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    model: Model,
    /// Build firmware for this core and run it in QEMU [default: run on this computer]
    #[arg(long, value_parser = cpu_parser())]
    cpu: Option<Cpu>,
    /// Write each output to output_<i>.npy in this folder
    #[arg(long, short, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Write each layer's output too, to layer_<i>.npy in the folder `layers` there
    #[arg(long, requires = "output_dir", conflicts_with_all = ["ram_budget", "flash_budget"])]
    layers: bool,
    /// How many samples to print, or `all`
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_shown)]
    show: usize,
    /// A text file with a class a line, to name each sample's largest score
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    boxes: Boxes,
    /// Write the input's picture with the boxes on it to this file
    #[arg(long, value_name = "FILE", requires = "kind", help_heading = "Boxes")]
    draw: Option<PathBuf>,
}

fn parse_shown(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().or(Err("write a number, or `all`")) }
}

impl Run {
    pub fn execute(&self) -> Result<Verdict> {
        // A budget means what it does to `check`, so the host then runs that core's plan.
        let budgeted = self.model.budgets.ram_budget.or(self.model.budgets.flash_budget);
        let planned_for = self.cpu.or(budgeted.map(|_| DEFAULT_CPU));
        let program = self.model.compile(planned_for.map_or(Target::HOST, Target::from))?;
        let labels =
            self.labels.as_ref().map(|path| model::read_labels(path, &program)).transpose()?;
        let Feed { samples, axis, .. } = Feed::read(&self.inputs, &program, self.cpu)?;
        if samples.len() > 1 {
            model::expect_lstm_state(&program)?;
        }
        let results = emulate::outputs(&program, self.cpu, &samples)?;
        let listing = Listing { program: &program, labels: labels.as_ref(), shown: self.show };
        let mut text = match self.boxes.kind {
            Some(kind) => self.find_boxes(kind, &listing, &results)?,
            None => listing.describe(&results)?,
        };
        if let Some(folder) = &self.output_dir {
            let mut files = Vec::new();
            for (index, port) in program.outputs.iter().enumerate() {
                let array = stack(port, results.iter().map(|result| &result[index]), axis)?;
                let (path, name) = (folder.join(folder::file_name(index)), quoted(&port.name));
                writeln!(
                    text,
                    "Wrote {name} to {}, with the shape {:?}.",
                    path.display(),
                    array.shape
                )?;
                files.push(npy::format(&array)?);
            }
            let layers = self.layers.then(|| self.layers(&program, &samples, axis)).transpose()?;
            if let Some(layers) = layers {
                let (folder, count) = (folder.join("layers"), layers.len() - 1);
                folder::write_layers(&folder, &layers)?;
                writeln!(
                    text,
                    "Wrote the outputs of {count} layers to {}, where index.csv lists them.",
                    folder.display()
                )?;
            }
            folder::write(folder, files, &self.inputs.paths(&program.inputs)?)?;
        }
        terminal::print(&text)?;
        Ok(Verdict::Passed)
    }

    /// Lists the boxes of each sample that is shown, and draws those of a picture.
    fn find_boxes(&self, kind: Kind, listing: &Listing<'_>, results: &[Sample]) -> Result<String> {
        let (program, mut text) = (listing.program, String::new());
        let (size, names) = (picture_size(program)?, listing.labels.map_or(&[][..], Labels::names));
        for (sample, outputs) in results.iter().enumerate().take(listing.shown) {
            text +=
                &describe_boxes(sample, &self.boxes.decode(kind, program, outputs)?, size, names)?;
        }
        text += &listing.rest(results.len());
        if let (Some(path), [outputs, ..]) = (&self.draw, results) {
            let scene = self.inputs.scene(&program.inputs)?;
            let scene = scene.context("`--draw` needs a picture file as the input")?;
            let is_input = |input: &PathBuf| files::are_the_same(input, path);
            ensure!(
                !self.inputs.paths(&program.inputs)?.iter().any(is_input),
                "{} is an input, so nothing was drawn; give `--draw` another file",
                path.display()
            );
            let found = self.boxes.decode(kind, program, outputs)?;
            files::write(path, draw::outline(scene, &found, path)?)?;
            writeln!(text, "Drew the boxes in {}.", path.display())?;
        }
        Ok(text)
    }

    /// The name and the bytes of a file for each layer's output, and of their index.
    fn layers(
        &self,
        program: &Program,
        samples: &[Sample],
        axis: SampleAxis,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let tapped = self.model.compile_file(
            &self.model.read()?,
            &Options { taps: true, ..self.model.options(program.target)? },
        )?;
        let (results, first) =
            (emulate::outputs(&tapped, self.cpu, samples)?, program.outputs.len());
        let (mut files, mut index) = (Vec::new(), csv::Writer::from_writer(Vec::new()));
        index.write_record(["file", "position", "operator", "tensor", "scale", "zero_point"])?;
        for (number, (tap, port)) in tapped.taps.iter().zip(&tapped.outputs[first..]).enumerate() {
            let (name, affine) =
                (format!("layer_{number}.npy"), port.quantization.unwrap_or(Affine::new(1.0, 0)));
            // Quotes keep a spreadsheet from taking a name for a formula.
            let cells = [
                name.clone(),
                position(&tap.origin),
                quoted(&tap.origin.operator),
                quoted(&port.name),
            ];
            index.write_record(
                cells.into_iter().chain([affine.scale.to_string(), affine.zero_point.to_string()]),
            )?;
            files.push((
                name,
                npy::format(&stack(
                    port,
                    results.iter().map(|result| &result[first + number]),
                    axis,
                )?)?,
            ));
        }
        files.push(("index.csv".into(), index.into_inner()?));
        Ok(files)
    }
}

/// One output of every sample, with the samples on the axis where the inputs had them. An output
/// without the inputs' batch axis gets a leading one.
fn stack<'a>(
    port: &Port,
    samples: impl ExactSizeIterator<Item = &'a Vec<u8>>,
    axis: SampleAxis,
) -> Result<Array> {
    let mut shape = port.shape.clone();
    match (axis, shape.first_mut()) {
        (SampleAxis::None, _) => {}
        (SampleAxis::Batch(batch), Some(first)) if *first == batch => *first *= samples.len(),
        _ => shape.insert(0, samples.len()),
    }
    let bytes = samples.flatten().copied().collect();
    Ok(Array { encoding: Encoding::of(port.dtype)?, shape, bytes })
}
