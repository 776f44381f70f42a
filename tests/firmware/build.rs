//! Compiles the models that the tests include, as a user's build script would.

mod ears;
#[allow(dead_code)]
#[path = "../src/model/mod.rs"]
mod model;
mod written;

use std::error::Error;

use dunnock_compiler::{Build, Cpu};
use dunnock_core::DType;
use model::{Graph, Tensor, op};
use written::written;

fn main() -> Result<(), Box<dyn Error>> {
    let example = |name: &str| {
        let path = format!("../../board-examples/models/{name}");
        Build::new(format!("{path}.tflite")).labels(format!("{path}_labels.txt"))
    };
    example("digits").compile()?;
    example("thermal").compile()?;

    let case = |name: &str| Build::new(format!("../conformance/{name}/model.tflite"));
    case("nets/two-inputs-two-outputs").name("pair").compile()?;
    case("nets/mobilenet-v2").name("fused").cpu(Cpu::CortexM4).ram_budget(5 * 1024).compile()?;
    case("nets/mobilenet-v2").name("rows").cpu(Cpu::CortexM4).input_by_rows().compile()?;
    case("nets/two-inputs-two-outputs").name("pair_rows").input_by_rows().compile()?;
    example("shapes").input_by_rows().compile()?;
    case("state/streaming-conv1d").name("streaming").compile()?;
    case("state/variable-initial-value").name("preset").compile()?;
    case("control/while-with-if").name("guarded").compile()?;

    let temporal = Build::new("../streams/dilated-residual/model.tflite");
    temporal.clone().name("windows").compile()?;
    temporal.name("hops").stream(3).compile()?;
    let wake = "../../board-examples/models/wake";
    Build::new(format!("{wake}.tflite")).audio(format!("{wake}.toml")).stream(2).compile()?;

    let labels = "self\nA L L\n猫\nyes\nYes\n\"*/ \\ \u{202E}{}";
    let labels = written("awkward.txt", labels.as_bytes())?;
    Build::new(written("awkward names.tflite", &awkward_names())?).labels(labels).compile()?;
    Build::new(written("lookup.tflite", &lookup())?).compile()?;
    Build::new(written("custom.tflite", &custom())?)
        .custom_op("Offset", "crate::offset")
        .compile()?;
    let [_, mel] = ears::builds("../audio")?;
    mel.name("mel_ear_m0").cpu(Cpu::CortexM0).compile()?;
    Ok(ears::builds("../audio")?.iter().try_for_each(Build::compile)?)
}

/// Casts to float from inputs of many types, under names that are no identifiers.
fn awkward_names() -> Vec<u8> {
    let inputs = [
        ("type", DType::Bool),
        ("\"*/\n#[cfg(any())] \u{202E}<script>\\", DType::Int16),
        ("温度", DType::Int32),
        ("x", DType::Uint8),
        ("x", DType::Int64),
        ("x_units", DType::Float16),
    ];
    let mut graph = Graph::default();
    let outputs = inputs.map(|(name, dtype)| {
        let input = graph.input(Tensor::new(dtype, &[2]).named(name));
        graph.op(op::CAST, &[input], Tensor::float(&[2]).named("Self"), &[])
    });
    graph.returning(&outputs).to_model()
}

/// Looks an index up in a table of three, so that an input can make it fault.
fn lookup() -> Vec<u8> {
    let mut graph = Graph::default();
    let index = graph.input(Tensor::new(DType::Int32, &[1]));
    let table = graph.constant(Tensor::float(&[3]), &[10f32, 20.0, 30.0]);
    let value = graph.op(op::GATHER, &[table, index], Tensor::float(&[1]), &[]);
    graph.returning(&[value]).to_model()
}

/// One custom operator, with a byte of options.
fn custom() -> Vec<u8> {
    let mut graph = Graph::default();
    let (input, output) =
        (graph.input(Tensor::int8(&[2], 0.5, 0)), graph.tensor(Tensor::float(&[2])));
    graph.custom("Offset", &[input], &[output], &[100]);
    graph.returning(&[output]).to_model()
}
