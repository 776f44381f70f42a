//! Finds the picture among a model's inputs.

use dunnock_core::DType;

use super::Options;
use crate::base::{Cause, Problem};
use crate::import::Imported;
use crate::ir::Rows;
use crate::plan::Location;
use crate::program::Program;

/// The rows of the largest input.
pub fn find(model: &Imported, options: &Options) -> Result<Rows, Cause> {
    let refuse = |problem| model.refuse(vec![problem]);
    if options.stream.is_some() || options.audio.is_some() {
        return Err(Cause::Setup(
            "a stream takes frames, and input by rows takes one picture at a time. Choose one"
                .into(),
        ));
    }
    let inputs = model.graph.inputs.iter().map(|input| &model.graph[input.tensor]).enumerate();
    let Some((input, tensor)) = inputs.rev().max_by_key(|(_, tensor)| tensor.bytes()) else {
        return Err(refuse(Problem::new("the model has no input", "Do without input by rows.")));
    };
    let count = match tensor.shape[..] {
        [1, 3, _, columns] if columns > 4 => {
            let what = format!("{} has a plane for each colour, not rows", tensor.describe());
            let remedy = "Give the input its channels last, as `channels_last` does for ONNX.";
            return Err(refuse(Problem::new(what, remedy).on(tensor)));
        }
        [1, 1, count, _] | [1, count, _, ..] | [count, _] | [count, _, _] => count,
        _ => 0,
    };
    if count < 2 || tensor.bytes() == 0 || tensor.dtype == DType::Bool {
        let what = format!("{} is not a picture, so it has no rows", tensor.describe());
        return Err(refuse(Problem::new(what, "Do without input by rows.").on(tensor)));
    }
    Ok(Rows { input, count, bytes: tensor.bytes() / count })
}

/// Says so if the plan has to gather the whole picture.
pub fn note(program: &Program) -> Option<String> {
    let (rows, first) = (program.rows?, program.plan.steps().next()?);
    let passes_on = matches!(first.outputs[0].location, Location::Arena { drift: ..0, .. });
    (!passes_on).then(|| {
        format!(
            "The rows of {:?} are gathered before anything runs, as the model needs all of them at \
             once. Input by rows saves no RAM here.",
            program.inputs[rows.input].name
        )
    })
}
