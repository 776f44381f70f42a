//! What scikit-learn's scalers, linear models and perceptrons are exported with.

use dunnock_core::DType;

use super::{Operator, one, several};
use crate::base::Problem;
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::value::{Outcome, Value};
use crate::ir::elementwise::Arithmetic::{Multiply, Subtract};
use crate::ir::elementwise::{Binary, Comparison, Unary};
use crate::ir::normalize::Normalize;
use crate::ir::reduce::Combine;

pub const OPERATORS: &[Operator] = &[
    one("Scaler", "offset scale", scaler),
    one("Normalizer", "norm", normalizer),
    one("Binarizer", "threshold", binarizer),
    one("LinearRegressor", "coefficients intercepts post_transform targets", regressor),
    // How the classes were trained has no effect on their scores.
    several(
        "LinearClassifier",
        "classlabels_ints classlabels_strings coefficients intercepts multi_class post_transform",
        classifier,
    ),
    one("ArrayFeatureExtractor", "", extractor),
    one("ZipMap", "classlabels_int64s classlabels_strings", |it| {
        it.notes.push(format!(
            "The map {:?} is a tensor of scores, in the order of its classes.",
            it.net.name
        ));
        it.input(0)
    }),
];

fn real(call: &mut Call<'_>) -> Outcome {
    call.input(0).and_then(|value| call.net.cast(&value, DType::Float32))
}

fn list(call: &mut Call<'_>, name: &str) -> Outcome<Option<Value>> {
    call.floats(name)?.map(|values| call.net.constant(&[values.len()], &values)).transpose()
}

fn scaler(call: &mut Call<'_>) -> Outcome {
    [("offset", Subtract), ("scale", Multiply)].into_iter().try_fold(
        real(call)?,
        |value, (name, op)| {
            list(call, name)?
                .map_or(Ok(value.clone()), |terms| call.net.compute(&value, op, &terms))
        },
    )
}

fn normalizer(call: &mut Call<'_>) -> Outcome {
    let value = real(call)?;
    let (each, combine, root) = match call.choice("norm", &["MAX", "L1", "L2"])? {
        "MAX" => (None, Combine::Greatest, false),
        "L1" => (Some(Unary::Abs), Combine::Sum, false),
        _ => (Some(Unary::Square), Combine::Sum, true),
    };
    call.net.unit_size(&value, value.axis(-1)?, each, combine, root)
}

fn binarizer(call: &mut Call<'_>) -> Outcome {
    let (value, threshold) = (call.input(0)?, call.net.scalar(call.float("threshold", 0.0)?)?);
    let flags = call.net.binary(Binary::Compare(Comparison::Greater), &value, &threshold)?;
    call.net.cast(&flags, call.net.dtype(&value))
}

/// So many scores for each row, before and after their transform.
fn linear(call: &mut Call<'_>, scores: usize) -> Outcome<[Value; 2]> {
    let (value, weights) = (real(call)?.raised(2), list(call, "coefficients")?);
    let weights = weights.ok_or_else(|| Problem::malformed("it has no coefficients"))?;
    let (weights, bias) = (
        call.net.reshape(&weights, vec![scores, value.shape[value.rank() - 1]])?,
        list(call, "intercepts")?,
    );
    let raw = call.net.dense(&value, &weights, bias.as_ref())?;
    let transformed = match call.choice("post_transform", &["NONE", "SOFTMAX", "LOGISTIC"])? {
        "SOFTMAX" => call.net.normalize(Normalize::Softmax { beta: 1.0 }, &raw, raw.rank() - 1)?,
        "LOGISTIC" => call.net.unary(Unary::Logistic, &raw)?,
        _ => raw.clone(),
    };
    Ok([raw, transformed])
}

fn regressor(call: &mut Call<'_>) -> Outcome {
    linear(call, call.int("targets", 1)?.try_into().unwrap_or(0)).map(|[_, scores]| scores)
}

fn classifier(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    let labels = match (call.ints("classlabels_ints")?, call.texts("classlabels_strings")?) {
        (_, Some(names)) => {
            call.notes
                .push(format!("The label {:?} is a class's place in {names:?}.", call.net.name));
            (0..names.len() as i64).collect()
        }
        (labels, None) => labels.unwrap_or_default(),
    };
    if call.floats("intercepts")?.is_some_and(|it| it.len() != labels.len()) {
        return Err(unsupported(
            "one score for two classes, intercepts",
            call.floats("intercepts")?,
        ));
    }
    let ([raw, scores], labels) =
        (linear(call, labels.len())?, call.net.constant(&[labels.len()], &labels)?);
    let best = call.net.arg(&raw, raw.rank() - 1, true)?;
    let best = call.net.reshape(&best, raw.shape[..raw.rank() - 1].to_vec())?;
    Ok(vec![call.net.gather(&labels, 0, &best)?, scores])
}

fn extractor(call: &mut Call<'_>) -> Outcome {
    let (value, indices) = (call.input(0)?.raised(2), call.input(1)?);
    let indices = call.net.reshape(&indices, vec![indices.shape.iter().product()])?;
    call.net.gather(&value, value.rank() - 1, &indices)
}
