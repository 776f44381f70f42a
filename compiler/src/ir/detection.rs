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
