//! Detection, as one task whose time depends on the scores.

use std::marker::PhantomData;

use dunnock_core::DType;
use dunnock_kernels::general::detection::{Detector, Fast, Real, Regular, Suppress};

use crate::base::Problem;
use crate::ir::detection::{Detection, Suppression};
use crate::ir::{Check, Site, Tensor};
use crate::task::{Cost, Lowering, Task, TypePath, literal};

literal!(general::detection::Suppress { overlap_threshold, score_threshold, decay, gives_scores });
literal!(general::detection::Fast<T> { detector, slots });
literal!(general::detection::Regular<T> { detector, detections });
literal!(general::detection::Detector<T> {
    coordinates, classes, background, scales, quantization, score_threshold, overlap_threshold,
    limit, ..element
});

pub fn lower(op: &Detection, site: Site<'_>, lowering: &mut Lowering) -> Check {
    match site.input(0).dtype {
        DType::Int8 => push::<i8>(op, site, lowering),
        DType::Uint8 => push::<u8>(op, site, lowering),
        _ => push::<f32>(op, site, lowering),
    }
}

fn push<T: Real + TypePath>(op: &Detection, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let Detection { max_detections, classes, scales, score_threshold, overlap_threshold, .. } = *op;
    let [_, anchors, coordinates] = site.input(0).dimensions()?;
    let detector = Detector {
        coordinates,
        classes,
        background: site.input(1).shape[2] - classes,
        scales,
        quantization: [Detection::affine(site.input(0))?, Detection::affine(site.input(1))?],
        score_threshold,
        overlap_threshold,
        limit: op.per_class.unwrap_or(max_detections).min(max_detections).min(anchors),
        element: PhantomData::<T>,
    };
    // The time depends on the scores; this guesses that twice the limit are decoded.
    let pass = |scores: usize| {
        Cost::per_unit((anchors * (40 + 8 * scores)) as f64 + 12_000.0 * detector.limit as f64)
    };
    let mut task = match op.per_class {
        Some(_) => Task::new(Regular { detector, detections: max_detections }, classes, pass(1)),
        None => Task::new(Fast { detector, slots: op.classes_per_detection }, 1, pass(classes)),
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

fn dequantized(anchors: &Tensor) -> Result<Vec<f32>, Problem> {
    let (affine, signed) = (anchors.affine()?, anchors.dtype == DType::Int8);
    let real = |&byte: &u8| if signed { (byte as i8).real(affine) } else { byte.real(affine) };
    Ok(anchors.constant()?.iter().map(real).collect())
}

pub fn suppress(op: &Suppression, site: Site<'_>, lowering: &mut Lowering) {
    let Suppression { count, overlap_threshold, score_threshold, sigma } = *op;
    let decay = sigma.filter(|&sigma| sigma > 0.0).map_or(0.0, |sigma| -0.5 / sigma);
    let kernel =
        Suppress { overlap_threshold, score_threshold, decay, gives_scores: sigma.is_some() };
    let mut task =
        Task::new(kernel, 1, Cost::per_unit(100.0 * (count * site.input(1).elements()) as f64));
    task.inputs.extend(site.inputs().map(|input| lowering.view(input).whole()));
    task.outputs.extend(site.outputs().map(|output| lowering.view(output).whole()));
    task.outputs.rotate_right(1);
    task.outputs.insert(0, lowering.scratch(site.input(1).bytes()).whole());
    lowering.push(task.ordered());
}
