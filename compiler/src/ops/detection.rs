//! `TFLite_Detection_PostProcess`, the custom operator that ends an SSD.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::{Affine, DType};
use dunnock_kernels::general::detection::{Detector, Fast, Real, Regular};

use super::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::task::{Cost, Task, TypePath, literal};
use crate::tflite::{FileOperator, NumberMap};

literal!(general::detection::Fast<T> { detector, slots });
literal!(general::detection::Regular<T> { detector, detections });
literal!(general::detection::Detector<T> {
    coordinates, classes, background, scales, quantization, score_threshold, overlap_threshold,
    limit, ..element
});

const TYPES: &[DType] = &[DType::Int8, DType::Uint8, DType::Float32];

pub const OPERATORS: &[Registration] =
    &[Registration::new("TFLite_Detection_PostProcess", TYPES, Detection::import)
        .custom()
        .inputs(3, 3)
        .outputs(4, 4)
        .note("Fast and regular suppression; unused slots are zero")];

/// The most detections or classes: more than any model has, and exact as a float32.
const MOST: f64 = 1_000_000.0;

pub struct Detection {
    max_detections: usize,
    classes_per_detection: usize,
    /// The most detections of one class, for regular suppression.
    per_class: Option<usize>,
    classes: usize,
    scales: [f32; 4],
    score_threshold: f32,
    overlap_threshold: f32,
}

impl Detection {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = NumberMap::read(source.custom_options()?)?;
        let number = |name: &str, default: Option<f64>, valid: fn(f64) -> bool| match options
            .get(name)?
            .or(default)
        {
            Some(value) if valid(value) => Ok(value),
            Some(value) => Err(Problem::malformed(format!("its option {name} is {value}"))),
            None => Err(Problem::malformed(format!("its option {name} is missing"))),
        };
        let count = |name, default| number(name, default, |n| (1.0..=MOST).contains(&n));
        let scale = |name| number(name, None, |scale| (scale as f32).is_normal());
        let regular = number("use_regular_nms", Some(0.0), f64::is_finite)? != 0.0;
        let per_class = regular.then(|| count("detections_per_class", Some(100.0))).transpose()?;
        let scales = [scale("y_scale")?, scale("x_scale")?, scale("h_scale")?, scale("w_scale")?];
        let overlap = number("nms_iou_threshold", None, |iou| iou > 0.0 && iou <= 1.0)?;
        Ok(Rc::new(Self {
            max_detections: count("max_detections", None)? as usize,
            classes_per_detection: count("max_classes_per_detection", Some(1.0))? as usize,
            per_class: per_class.map(|count| count as usize),
            classes: count("num_classes", None)? as usize,
            scales: scales.map(|scale| scale as f32),
            score_threshold: number("nms_score_threshold", Some(0.0), |n| !n.is_nan())? as f32,
            overlap_threshold: overlap as f32,
        }))
    }

    fn push<T: Real + TypePath>(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let Self { max_detections, classes, scales, score_threshold, overlap_threshold, .. } =
            *self;
        let [_, anchors, coordinates] = site.input(0).dimensions()?;
        let detector = Detector {
            coordinates,
            classes,
            background: site.input(1).shape[2] - classes,
            scales,
            quantization: [affine(site.input(0))?, affine(site.input(1))?],
            score_threshold,
            overlap_threshold,
            limit: self.per_class.unwrap_or(max_detections).min(max_detections).min(anchors),
            element: PhantomData::<T>,
        };
        // The time depends on the scores; this guesses that twice the limit are decoded.
        let pass = |scores: usize| {
            Cost::per_unit((anchors * (40 + 8 * scores)) as f64 + 12_000.0 * detector.limit as f64)
        };
        let mut task = match self.per_class {
            Some(_) => {
                Task::new(Regular { detector, detections: max_detections }, classes, pass(1))
            }
            None => {
                Task::new(Fast { detector, slots: self.classes_per_detection }, 1, pass(classes))
            }
        };
        let [encodings, scores] = [0, 1].map(|index| lowering.view(site.input(index)));
        let decoded_anchors = match site.input(2) {
            tensor if tensor.dtype == DType::Float32 => lowering.view(tensor),
            tensor => lowering.constant(&dequantized(tensor)?),
        };
        task.inputs.extend([encodings, scores, decoded_anchors].map(|view| view.whole()));
        task.outputs.extend(site.outputs().map(|output| lowering.view(output).whole()));
        task.outputs.push(lowering.scratch(detector.scratch_bytes(anchors)).whole());
        lowering.push(task.ordered());
        Ok(())
    }
}

fn affine(tensor: &Tensor) -> Result<Affine, Problem> {
    if tensor.dtype == DType::Float32 { Ok(Affine::new(1.0, 0)) } else { tensor.affine() }
}

fn dequantized(anchors: &Tensor) -> Result<Vec<f32>, Problem> {
    let (affine, signed) = (anchors.affine()?, anchors.dtype == DType::Int8);
    let real = |&byte: &u8| if signed { (byte as i8).real(affine) } else { byte.real(affine) };
    Ok(anchors.constant()?.iter().map(real).collect())
}

impl Operator for Detection {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [_, anchors, coordinates] = site.input(0).dimensions()?;
        let [.., scores] = site.input(1).dimensions::<3>()?;
        site.input(0).expect_shape(&[1, anchors, coordinates.max(4)])?;
        site.input(1).expect_shape(&[1, anchors, scores.clamp(self.classes, self.classes + 1)])?;
        site.input(2).expect_shape(&[anchors, 4])?;
        // Regular suppression fills one slot for each detection, and some files declare no more.
        let slots = match site.output(1).shape[..] {
            [1, slots] if self.per_class.is_some() && slots == self.max_detections => slots,
            _ => self.max_detections.saturating_mul(self.classes_per_detection),
        };
        Ok(vec![vec![1, slots, 4], vec![1, slots], vec![1, slots], vec![1]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let anchors = site.input(2);
        let mut checks = vec![site.input(1).expect_type(&[site.input(0).dtype])];
        checks.extend(
            site.inputs().map(|input| input.expect_type(TYPES).and(affine(input).map(drop))),
        );
        checks.extend((anchors.dtype != DType::Float32).then(|| anchors.constant().map(drop)));
        checks.extend(site.outputs().map(|output| output.expect_type(&[DType::Float32])));
        checks
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        match site.input(0).dtype {
            DType::Int8 => self.push::<i8>(site, lowering),
            DType::Uint8 => self.push::<u8>(site, lowering),
            _ => self.push::<f32>(site, lowering),
        }
    }
}
