//! A detector's outputs as boxes, by the decoders that firmware has.

use std::cmp::Reverse;
use std::fmt::Write;

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock::boxes::{self, Detection, Head, Layout, Yolo};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{Port, Program};
use dunnock_core::{DType, TensorInfo, View};

use crate::input::{self, reals};
use crate::model::tensor;
use crate::text::{count, describe, quoted};

/// The most boxes of one sample.
const MOST_BOXES: usize = 300;
/// A box that reaches this many times past the picture is in other units than was assumed.
const FARTHEST_EDGE: f32 = 3.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Boxes")]
pub struct Boxes {
    /// Decode the outputs of this kind of detector, and print its boxes
    #[arg(long = "boxes", value_name = "KIND", ignore_case = true)]
    pub kind: Option<Kind>,
    /// The width and height of each anchor in pixels, those of the finest grid first: 10,13,16,30,...
    #[arg(long, value_name = "SIZES", value_delimiter = ',', requires = "kind", value_parser = parse_side)]
    anchors: Vec<f32>,
    /// The least score of a box [default: 0.5 for FOMO, 0.25 for YOLO]
    #[arg(long, value_name = "SCORE", requires = "kind", value_parser = parse_fraction)]
    min_score: Option<f32>,
    /// The most that a YOLO's box may overlap a better one of its class [default: 0.45]
    #[arg(long, value_name = "FRACTION", requires = "kind", value_parser = parse_fraction)]
    max_overlap: Option<f32>,
    /// Take a list of boxes to be in pixels, as in ONNX exports, and not in fractions
    #[arg(long, requires = "kind")]
    in_pixels: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    Fomo,
    V3Grid,
    V5Grid,
    XGrid,
    V5List,
    V8List,
}

fn parse_side(text: &str) -> Result<f32, &'static str> {
    let side = text.trim().parse().ok().filter(|side: &f32| side.is_normal() && *side > 0.0);
    side.ok_or("write sizes in pixels, with commas between them")
}

fn parse_fraction(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("write a number from 0 to 1")
}

impl Boxes {
    /// The boxes of one sample. Outputs of any type give what their real values do.
    pub fn decode(
        &self,
        kind: Kind,
        program: &Program,
        outputs: &Sample,
    ) -> Result<Vec<Detection>> {
        let real = |(port, bytes): (&Port, &Vec<u8>)| {
            Ok(reals(port, bytes)?.into_iter().map(|value| value as f32).collect())
        };
        let values: Vec<Vec<f32>> =
            program.outputs.iter().zip(outputs).map(real).collect::<Result<_>>()?;
        let info = |port| TensorInfo::new("", DType::Float32, tensor(port).shape);
        let infos = Vec::from_iter(program.outputs.iter().map(info));
        let views = infos.iter().zip(&values).map(|(info, values)| View::new(info, values));
        let mut heads: Vec<_> =
            views.collect::<Result<Vec<_>, _>>()?.into_iter().zip(&program.outputs).collect();
        let misfit = |port: &Port, shape: &str| {
            anyhow!("the output {} is not {shape}; check `--boxes`", describe(&tensor(port)))
        };
        let has_anchors = matches!(kind, Kind::V3Grid | Kind::V5Grid);
        ensure!(
            has_anchors || self.anchors.is_empty(),
            "only v3-grid and v5-grid take `--anchors`"
        );
        let is_list = matches!(kind, Kind::V5List | Kind::V8List);
        ensure!(is_list || !self.in_pixels, "only v5-list and v8-list take `--in-pixels`");
        if kind == Kind::Fomo {
            ensure!(self.max_overlap.is_none(), "FOMO's boxes take no `--max-overlap`");
            let [(grid, port)] = heads[..] else {
                bail!("FOMO has one output, and this model has {}", heads.len())
            };
            let found = boxes::fomo::<MOST_BOXES, _>(grid, self.min_score.unwrap_or(0.5));
            return Ok(found.map_err(|_| misfit(port, "[1, rows, columns, classes]"))?.to_vec());
        }

        heads.sort_by_key(|(_, port)| Reverse(port.shape.iter().take(3).product::<usize>()));
        let (anchors, odd) = self.anchors.as_chunks::<2>();
        let each = anchors.len() / heads.len().max(1);
        ensure!(
            !has_anchors || each > 0 && odd.is_empty() && each * heads.len() == anchors.len(),
            "give `--anchors` a width and a height for each anchor, and as many for each of the model's {}",
            count(heads.len(), "output")
        );
        let head = |index: usize| {
            let ((view, port), own) = (heads[index], &anchors[index * each..][..each]);
            let (layout, shape) = match kind {
                Kind::V3Grid => {
                    (Layout::V3Grid(own), "[1, rows, columns, anchors * (5 + classes)]")
                }
                Kind::V5Grid => {
                    (Layout::V5Grid(own), "[1, rows, columns, anchors * (5 + classes)]")
                }
                Kind::V5List => (Layout::V5List, "[1, boxes, 5 + classes]"),
                Kind::V8List => (Layout::V8List, "[1, 4 + classes, boxes]"),
                _ => (Layout::XGrid, "[1, rows, columns, 5 + classes]"),
            };
            Head::new(view, layout).map_err(|_| misfit(port, shape))
        };
        let heads: Vec<_> = (0..heads.len()).map(head).collect::<Result<_>>()?;
        let found = self.yolo(program)?.decode::<MOST_BOXES, _>(&heads).to_vec();
        ensure!(
            !is_list
                || self.in_pixels
                || found.iter().all(|it| it.right.max(it.bottom) < FARTHEST_EDGE),
            "boxes lie far outside the picture; add `--in-pixels` if the model gives pixels"
        );
        Ok(found)
    }

    fn yolo(&self, program: &Program) -> Result<Yolo> {
        let [width, height] = picture_size(program)?;
        let mut yolo = Yolo::new(width, height);
        yolo = self.min_score.map_or(yolo, |score| yolo.min_score(score));
        yolo = self.max_overlap.map_or(yolo, |overlap| yolo.max_overlap(overlap));
        Ok(if self.in_pixels { yolo.in_pixels() } else { yolo })
    }
}

/// The width and the height of the model's picture.
pub fn picture_size(program: &Program) -> Result<[usize; 2]> {
    let layout = program.inputs.iter().find_map(|port| input::Layout::of(&port.shape));
    layout.map(|it| [it.width, it.height]).context("`--boxes` needs an input that is a picture")
}

/// The boxes of a sample, in the pixels of an input of this `size`.
pub fn describe_boxes(
    sample: usize,
    found: &[Detection],
    size: [usize; 2],
    names: &[String],
) -> Result<String> {
    let [width, height] = size;
    let amount = match found.len() {
        1 => "1 box".into(),
        other => format!("{other} boxes"),
    };
    let mut text = format!("Sample {sample}: {amount}, in the input's {width}x{height} pixels\n");
    for &Detection { class, score, left, top, right, bottom } in found {
        let name = names.get(class).map(|name| format!(" ({})", quoted(name))).unwrap_or_default();
        let ([left, right], [top, bottom]) =
            ([left, right].map(|x| x * width as f32), [top, bottom].map(|y| y * height as f32));
        writeln!(
            text,
            "  class {class}{name}, score {score:.3}, from ({left:.1}, {top:.1}) to ({right:.1}, {bottom:.1})"
        )?;
    }
    Ok(text)
}
