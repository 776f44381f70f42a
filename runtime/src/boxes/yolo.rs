//! YOLO's outputs: raw grids with anchors or without, and lists of boxes that the model has decoded.

use dunnock_core::{Affine, Fault, View};
use heapless::Vec;

use super::Detection;
use super::select::{Candidates, select};
use super::values::{Score, affine};

/// How an output holds its boxes. An anchor is a width and a height in the input's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Layout<'a> {
    /// `[1, rows, columns, anchors * (5 + classes)]`, all logits, as in YOLOv3, v4 and MCUNet. A centre
    /// is its cell's corner plus `sigmoid(t)`, and a size is its anchor's times `exp(t)`.
    V3Grid(&'a [[f32; 2]]),
    /// The same shape from YOLOv5 and v7 without their last layer: `2 sigmoid(t) - 0.5` and `(2 sigmoid(t))²`.
    V5Grid(&'a [[f32; 2]]),
    /// `[1, rows, columns, 5 + classes]` from YOLOX, with no anchors: a centre is its cell's corner plus
    /// `t`, and a size is `exp(t)` cells. The rest are logits.
    XGrid,
    /// `[1, boxes, 5 + classes]`, as YOLOv5 exports it: centre, size, objectness and classes.
    V5List,
    /// `[1, 4 + classes, boxes]`, as YOLOv8 and its successors export it: centre, size and classes.
    V8List,
}

/// One output of a model.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Head<'a, T> {
    values: &'a [T],
    affine: Affine,
    layout: Layout<'a>,
    /// A list has one row, and a column for each box.
    rows: usize,
    columns: usize,
    /// The numbers of one box.
    fields: usize,
}

impl<'a, T: Score> Head<'a, T> {
    /// Checks that the output has the layout's shape.
    pub fn new(output: View<'a, T>, layout: Layout<'a>) -> Result<Self, Fault> {
        let (rows, columns, fields) = match (layout, output.info().shape) {
            (Layout::V5List, &[1, boxes, fields]) => (1, boxes, Some(fields)),
            (Layout::V8List, &[1, fields, boxes]) if fields <= boxes => (1, boxes, Some(fields)),
            (Layout::XGrid, &[1, rows, columns, fields]) => (rows, columns, Some(fields)),
            (Layout::V3Grid(anchors) | Layout::V5Grid(anchors), &[1, rows, columns, all]) => (
                rows,
                columns,
                all.checked_div(anchors.len()).filter(|it| it * anchors.len() == all),
            ),
            _ => return Err(Fault::Shape),
        };
        let fields = fields.filter(|&fields| fields >= 5).ok_or(Fault::Shape)?;
        Ok(Self {
            values: output.values(),
            affine: affine(&output)?,
            layout,
            rows,
            columns,
            fields,
        })
    }
}

/// What to keep of a YOLO's boxes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Yolo {
    size: [f32; 2],
    min_score: f32,
    max_overlap: f32,
    lists_are_in_pixels: bool,
}

impl Yolo {
    /// For an input of so many pixels, with a `min_score` of 0.25 and a `max_overlap` of 0.45.
    pub const fn new(width: usize, height: usize) -> Self {
        let size = [width as f32, height as f32];
        Self { size, min_score: 0.25, max_overlap: 0.45, lists_are_in_pixels: false }
    }

    /// Drops a box whose objectness times its best class is less.
    pub const fn min_score(self, min_score: f32) -> Self {
        Self { min_score, ..self }
    }

    /// Drops a box that [overlaps](Detection::overlap) a better one of its class by more.
    pub const fn max_overlap(self, max_overlap: f32) -> Self {
        Self { max_overlap, ..self }
    }

    /// Says that a list's boxes are in pixels, as in ONNX exports. Those to TFLite have fractions.
    pub const fn in_pixels(self) -> Self {
        Self { lists_are_in_pixels: true, ..self }
    }

    /// The best `N` boxes of all `heads`, the best first. `N` limits the result, and not the
    /// candidates for it.
    pub fn decode<const N: usize, T: Score>(&self, heads: &[Head<'_, T>]) -> Vec<Detection, N> {
        let mut list = Vec::new();
        select(&Decoder { yolo: self, heads }, &mut list);
        list
    }
}

struct Decoder<'a, T> {
    yolo: &'a Yolo,
    heads: &'a [Head<'a, T>],
}

impl<T: Score> Candidates for Decoder<'_, T> {
    fn scan(&self, visit: &mut dyn FnMut(Detection)) {
        for head in self.heads {
            let mut report = |index| head.detection(self.yolo, index).map(&mut *visit);
            match head.layout {
                Layout::V8List => head.scan_classes(self.yolo.min_score, &mut report),
                _ => head.scan_objectness(self.yolo.min_score, &mut report),
            }
        }
    }

    fn suppresses(&self, kept: &Detection, other: &Detection) -> bool {
        kept.overlap(other) > self.yolo.max_overlap
    }
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

impl<T: Score> Head<'_, T> {
    fn is_grid(&self) -> bool {
        !matches!(self.layout, Layout::V5List | Layout::V8List)
    }

    /// A score is at most its objectness, so that alone rules most boxes out.
    fn scan_objectness(&self, min_score: f32, report: &mut dyn FnMut(usize) -> Option<()>) {
        // A sigmoid is flat at its ends, where rounding moves its inverse far.
        let least = min_score.min(1.0) - 1e-5;
        let least = match self.is_grid() {
            true if least <= 0.0 => f32::NEG_INFINITY,
            true => libm::logf(least / (1.0 - least)),
            false => least,
        };
        let (bound, mut at, mut index) = (T::bound(least, self.affine), 4, 0);
        while let Some(&objectness) = self.values.get(at) {
            if objectness >= bound {
                report(index);
            }
            (at, index) = (at + self.fields, index + 1);
        }
    }

    fn scan_classes(&self, min_score: f32, report: &mut dyn FnMut(usize) -> Option<()>) {
        let bound = T::bound(min_score, self.affine);
        for index in 0..self.columns {
            let mut at = 4 * self.columns + index;
            while let Some(&score) = self.values.get(at) {
                if score >= bound {
                    report(index);
                    break;
                }
                at += self.columns;
            }
        }
    }

    /// The box with this index, if its score suffices.
    fn detection(&self, yolo: &Yolo, index: usize) -> Option<Detection> {
        let (start, stride, first_class) = match self.layout {
            Layout::V8List => (index, self.columns, 4),
            _ => (index * self.fields, 1, 5),
        };
        let value = |field: usize| self.values.get(start + field * stride).copied();
        let real = |field| Some(value(field)?.real(self.affine));
        let chance = |field| real(field).map(|it| if self.is_grid() { sigmoid(it) } else { it });

        let better = |best, field| if value(field) > value(best) { field } else { best };
        let best = (first_class..self.fields).reduce(better);
        let objectness = if first_class == 5 { chance(4)? } else { 1.0 };
        let score = objectness * best.map_or(Some(1.0), chance)?;
        (score >= yolo.min_score).then_some(())?;

        let [left, right] = self.span(yolo, index, 0, [real(0)?, real(2)?])?;
        let [top, bottom] = self.span(yolo, index, 1, [real(1)?, real(3)?])?;
        let class = best.map_or(0, |best| best - first_class);
        Some(Detection { class, score, left, top, right, bottom })
    }

    /// The two edges along `axis`, from the numbers for the centre and the size.
    fn span(
        &self,
        yolo: &Yolo,
        index: usize,
        axis: usize,
        [centre, size]: [f32; 2],
    ) -> Option<[f32; 2]> {
        let (pixels, anchors) = match self.layout {
            Layout::V3Grid(anchors) | Layout::V5Grid(anchors) => (*yolo.size.get(axis)?, anchors),
            _ => (*yolo.size.get(axis)?, &[[0.0; 2]][..]),
        };
        let cell = index.checked_div(anchors.len())?;
        let anchor = anchors.get(index.checked_rem(anchors.len())?)?.get(axis)? / pixels;
        let (corner, cells) = match axis {
            0 => (cell.checked_rem(self.columns)? as f32, self.columns as f32),
            _ => (cell.checked_div(self.columns)? as f32, self.rows as f32),
        };
        let (centre, size) = match self.layout {
            Layout::V3Grid(_) => ((corner + sigmoid(centre)) / cells, anchor * libm::expf(size)),
            Layout::V5Grid(_) => {
                let factor = 2.0 * sigmoid(size);
                ((corner + 2.0 * sigmoid(centre) - 0.5) / cells, anchor * factor * factor)
            }
            Layout::XGrid => ((corner + centre) / cells, libm::expf(size) / cells),
            _ if yolo.lists_are_in_pixels => (centre / pixels, size / pixels),
            _ => (centre, size),
        };
        (centre + size).is_finite().then_some([centre - 0.5 * size, centre + 0.5 * size])
    }
}
