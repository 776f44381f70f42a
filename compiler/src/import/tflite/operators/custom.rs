//! Custom operators: those that dunnock knows, and those that the user maps to Rust functions.

use dunnock_core::DType;

use super::{MANY, Read, Reader, Reading, Source};
use crate::base::{Problem, limits};
use crate::import::Choices;
use crate::import::tflite::file::{Code, NumberMap};
use crate::import::tflite::schema::{Builtin, builtin};
use crate::ir::ANY_TYPE;
use crate::ir::control::Custom;
use crate::ir::detection::Detection;

/// Options are printed as an array in the source, so they stay small.
const OPTION_BYTES: usize = 1 << 16;
/// The most detections or classes: more than any model has, and exact as a float32.
const MOST: f64 = 1_000_000.0;

pub const READERS: &[Reader] = &[
    Reader::new(
        Builtin { name: "TFLite_Detection_PostProcess", ..builtin::CUSTOM },
        Detection::TYPES,
        detection,
    )
    .inputs(3, 3)
    .outputs(4, 4)
    .note("Fast and regular suppression; unused slots are zero"),
    Reader::new(
        Builtin { name: "CIRCULAR_BUFFER", ..builtin::CUSTOM },
        &[DType::Int8],
        circular_buffer,
    )
    .keeping_output()
    .note("With `cycles_max` 1"),
];

/// Takes any operands, as the graph explains its own limits. Below `MANY`, inputs are optional.
pub static MAPPED: Reader =
    Reader::new(builtin::CUSTOM, ANY_TYPE, mapped).inputs(0, MANY - 1).outputs(0, MANY);

/// The path of the user's function for an operator. Of two mappings, the later counts.
pub fn function<'a>(code: &Code, choices: &'a Choices) -> Option<&'a str> {
    // The code's name has been escaped.
    let mapped =
        choices.custom_ops.iter().rfind(|(name, _)| name.escape_debug().eq(code.name.chars()));
    mapped.filter(|_| code.is_custom()).map(|(_, function)| function.as_str())
}

fn mapped(source: &Source<'_>) -> Read {
    let (operator, options) = (source.operator, source.operator.custom_options()?);
    limits::check(options.len(), OPTION_BYTES, "bytes of options")?;
    // The file's shapes were saved for other inputs than those that the user has chosen.
    for (&index, output) in operator.outputs.iter().zip(source.outputs) {
        if !source.choices.input_shapes.is_empty()
            && source.subgraph.tensor(index)?.known_lengths()?.contains(&None)
        {
            let what = "its shape depends on the model's input, and no rule gives that of a custom operator's output";
            return Err(
                Problem::new(what, "Convert the model with a fixed input shape.").on(output)
            );
        }
    }
    let function = function(operator.code, source.choices).unwrap_or_default().to_owned();
    let shapes = source.outputs.iter().map(|output| output.shape.clone()).collect();
    source.as_is(Custom {
        function,
        untyped: source.choices.untyped_custom_ops,
        options: options.to_vec(),
        shapes,
    })
}

fn circular_buffer(source: &Source<'_>) -> Read {
    let (input, output, options) =
        (source.input(0), &source.outputs[0], source.operator.custom_options()?);
    if options.is_empty() || NumberMap::read(options)?.get("cycles_max")? != Some(1.0) {
        return Err(Problem::new(
            "its option cycles_max is not 1, so it would end some runs without an output",
            "Convert the model over a whole window, and stream that with `Build::stream`.",
        ));
    }
    let [_, rows, columns, channels] = output.dimensions()?;
    output.expect_shape(&[1, rows.max(1), columns, channels])?;
    input.expect_shape(&[1, 1, columns, channels])?;
    output.expect_like(input).map(|()| Reading::Circular(input.id))
}

fn detection(source: &Source<'_>) -> Read {
    let options = NumberMap::read(source.operator.custom_options()?)?;
    let number = |name: &str, default: Option<f64>, valid: fn(f64) -> bool| match options
        .get(name)?
        .or(default)
    {
        Some(value) if valid(value) => Ok(value),
        Some(value) => Err(Problem::malformed(format!("its option {name} is {value}"))),
        None => Err(Problem::malformed(format!("its option {name} is missing"))),
    };
    let count =
        |name, default| number(name, default, |n| (1.0..=MOST).contains(&n)).map(|n| n as usize);
    let scale =
        |name| number(name, None, |scale| (scale as f32).is_normal()).map(|scale| scale as f32);
    let regular = number("use_regular_nms", Some(0.0), f64::is_finite)? != 0.0;
    let per_class = regular.then(|| count("detections_per_class", Some(100.0))).transpose()?;
    let scales = [scale("y_scale")?, scale("x_scale")?, scale("h_scale")?, scale("w_scale")?];
    let overlap_threshold =
        number("nms_iou_threshold", None, |iou| iou > 0.0 && iou <= 1.0)? as f32;
    let (max_detections, classes_per_detection) =
        (count("max_detections", None)?, count("max_classes_per_detection", Some(1.0))?);
    // Regular suppression fills one slot for each detection, and some files declare no more.
    let slots = match source.outputs[1].shape[..] {
        [1, slots] if regular && slots == max_detections => slots,
        _ => max_detections.saturating_mul(classes_per_detection),
    };
    source.as_is(Detection {
        max_detections,
        classes_per_detection,
        per_class,
        slots,
        classes: count("num_classes", None)?,
        scales,
        score_threshold: number("nms_score_threshold", Some(0.0), |n| !n.is_nan())? as f32,
        overlap_threshold,
    })
}
