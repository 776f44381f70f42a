//! For build scripts: two models that give back their input, each with an audio front end and a hop of 2.

use std::error::Error;

use dunnock_compiler::Build;

use crate::model::{Graph, Tensor};
use crate::written::written;

/// Takes the folder of the audio cases.
pub fn builds(cases: &str) -> Result<[Build; 2], Box<dyn Error>> {
    let ear = |name: &str, case: &str, tensor| {
        let mut graph = Graph::default();
        let input = graph.input(tensor);
        let model = written(&format!("{name}.tflite"), &graph.returning(&[input]).to_model());
        model
            .map(|model| Build::new(model).audio(format!("{cases}/{case}/frontend.toml")).stream(2))
    };
    Ok([
        ear("micro_ear", "micro-wake-word", Tensor::int8(&[1, 3, 40], 0.102, -128))?,
        ear("mel_ear", "kws", Tensor::int8(&[1, 49, 10, 1], 0.25, 83))?,
    ])
}
