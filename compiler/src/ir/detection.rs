//! The end of an SSD: decoding boxes, and suppressing those that overlap.

use std::ops::RangeInclusive;

use dunnock_core::{Affine, DType};

use super::{Check, Rules, Shape, Site, Tensor};
use crate::base::Problem;

/// Its inputs are the encoded boxes, the scores and the anchors. Its outputs are the boxes, their
/// classes, their scores and their number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    pub max_detections: usize,
    pub classes_per_detection: usize,
    /// The most detections of one class, for regular suppression.
    pub per_class: Option<usize>,
    /// The length of the outputs.
    pub slots: usize,
    pub classes: usize,
    /// What y, x, the height and the width were multiplied by.
    pub scales: [f32; 4],
    pub score_threshold: f32,
    pub overlap_threshold: f32,
}

impl Detection {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Uint8, DType::Float32];

    /// The quantization of an input, which for floats changes nothing.
    pub fn affine(tensor: &Tensor) -> Result<Affine, Problem> {
        if tensor.dtype == DType::Float32 { Ok(Affine::new(1.0, 0)) } else { tensor.affine() }
    }
}

impl Rules for Detection {
    fn inputs(&self) -> RangeInclusive<usize> {
        3..=3
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [_, anchors, coordinates] = site.input(0).dimensions()?;
        let [.., scores] = site.input(1).dimensions::<3>()?;
        site.input(0).expect_shape(&[1, anchors, coordinates.max(4)])?;
        site.input(1).expect_shape(&[1, anchors, scores.clamp(self.classes, self.classes + 1)])?;
        site.input(2).expect_shape(&[anchors, 4])?;
        Ok(vec![vec![1, self.slots, 4], vec![1, self.slots], vec![1, self.slots], vec![1]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let anchors = site.input(2);
        let usable =
            |input: &Tensor| input.expect_type(Self::TYPES).and(Self::affine(input).map(drop));
        let mut checks = vec![site.input(1).expect_type(&[site.input(0).dtype])];
        checks.extend(site.inputs().map(usable));
        checks.extend((anchors.dtype != DType::Float32).then(|| anchors.constant().map(drop)));
        checks.extend(site.outputs().map(|output| output.expect_type(&[DType::Float32])));
        checks
    }
}

/// Non-maximum suppression of the boxes that are input 0, by the scores that are input 1. Its outputs are the
/// indices of those that stay, with a `sigma` their scores, and their number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suppression {
    pub count: usize,
    pub overlap_threshold: f32,
    pub score_threshold: f32,
    /// Above 0, an overlap below the threshold lowers a score.
    pub sigma: Option<f32>,
}

impl Suppression {
    pub const TYPES: &[DType] = &[DType::Float32];
}

impl Rules for Suppression {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [boxes] = site.input(1).dimensions()?;
        site.input(0).expect_shape(&[boxes, 4])?;
        let lists = vec![vec![self.count]; 1 + usize::from(self.sigma.is_some())];
        Ok([lists, vec![Vec::new()]].concat())
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let dtype =
            |index| if index == 1 && self.sigma.is_some() { DType::Float32 } else { DType::Int32 };
        let mut checks = Vec::from_iter(
            site.outputs().enumerate().map(|(index, output)| output.expect_type(&[dtype(index)])),
        );
        checks.push(site.input(1).expect_type(Self::TYPES));
        if self.count == 0
            || site.input(1).elements() == 0
            || self.sigma.is_some_and(|sigma| sigma < 0.0)
        {
            checks.push(Err(Problem::malformed(
                "it has no boxes, keeps none, or has a negative sigma",
            )));
        }
        checks
    }
}
