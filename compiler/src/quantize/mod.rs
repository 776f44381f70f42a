//! Makes a `.tflite` file of integers from a float model and samples of its inputs.
//!
//! `prepare` rewrites what integers cannot do as it stands, `equalize` evens out the channels of each tensor, and
//! `ranges` gives each its scale. `convert` then goes through the layers with both models' values in hand, so that
//! `rounding` can fit each layer's weights to the errors that came before it.

mod convert;
mod equalize;
mod patches;
mod prepare;
mod ranges;
mod rounding;
mod rules;
mod scalers;
mod sets;
mod unroll;
mod values;
mod weights;

use dunnock_core::DType;

use crate::base::{Cause, Error, Origin, Problem};
use crate::import::{self, Choices, tflite};
use crate::ir::{Graph, Tensor};
use values::Values;

/// The most bytes of one tensor over all samples. Past that, fewer samples are used.
const TENSOR_BYTES: usize = 128 << 20;

/// The types to quantize to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    /// int8 or int4.
    pub weights: DType,
    /// int8 or int16.
    pub activations: DType,
}

/// A quantized model, with what it has lost on the samples.
pub struct Quantized {
    /// The bytes of its `.tflite` file.
    pub file: Vec<u8>,
    /// How many of the samples were used.
    pub samples: usize,
    /// Each float output's name, and its noise as a share of its power.
    pub outputs: Vec<(String, f64)>,
    /// Each layer that computes in integers.
    pub layers: Vec<LayerLoss>,
    /// The operators that had to stay float32.
    pub floats: Vec<Origin>,
}

/// The noise of a layer's result, as a share of its power.
pub struct LayerLoss {
    /// Where it is in the float model.
    pub origin: Origin,
    /// All of it.
    pub noise: f64,
    /// What its inputs did not have yet.
    pub added: f64,
}

/// Quantizes the model in `file`. A sample has the bytes of each of its inputs.
pub fn quantize(
    file: &[u8],
    choices: &Choices,
    samples: &[Vec<Vec<u8>>],
    precision: Precision,
) -> Result<Quantized, Error> {
    let model = import::import(file, choices)?;
    if !model.graph.sites().any(|site| {
        site.inputs().chain(site.outputs()).all(|it| !it.needs_scale() || it.is_constant())
            && site.inputs().any(is_float)
    }) {
        return Err(Cause::Setup(
            "the model has no float32 layers. Give the one from before it was quantized".into(),
        )
        .into());
    }
    let refuse = |problem| Error::from(model.refuse(vec![problem]));
    let graph = prepare::run(&model.graph).map_err(refuse)?;
    let largest =
        graph.sites().flat_map(|site| site.outputs().map(Tensor::bytes)).max().unwrap_or(0);
    let samples = Vec::from_iter(
        samples.iter().step_by((samples.len() * largest).div_ceil(TENSOR_BYTES).max(1)),
    );
    run(graph, &samples, precision).map_err(refuse)
}

fn run(
    mut graph: Graph,
    samples: &[&Vec<Vec<u8>>],
    precision: Precision,
) -> Result<Quantized, Problem> {
    let inputs = Values::of_inputs(&graph, samples);
    equalize::run(&mut graph, &inputs, precision)?;
    let affines = ranges::choose(&graph, &inputs, precision.activations)?;
    let (integers, report) = convert::run(&graph, &inputs, &affines, precision)?;
    Ok(Quantized { file: tflite::export::file(integers)?, ..report })
}

fn is_float(tensor: &Tensor) -> bool {
    tensor.dtype == DType::Float32
}
