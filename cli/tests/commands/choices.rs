//! The options for what a file leaves open, and what `check` says of a model.

use dunnock_tests::model::{Graph, Tensor};

use crate::support::Sandbox;

#[test]
fn several_samples_through_an_lstm_need_its_state_chosen() {
    let sandbox = Sandbox::of_case("state/lstm-int8-clip");
    let run = "dunnock run model.tflite --input input_0.npy";
    sandbox.run(run).exits(1).says("--lstm-state reset").says("--lstm-state keep");
    sandbox.run("dunnock check model.tflite").exits(0).says("--lstm-state reset");
    assert_eq!(
        sandbox.run("dunnock check model.tflite --json").exits(0).json()["needs_lstm_state"],
        true
    );
    let outputs = ["keep", "reset"].map(|state| {
        sandbox.run(&format!("{run} --lstm-state {state} --output-dir {state}")).exits(0);
        sandbox.read_npy(&format!("{state}/output_0.npy")).1
    });
    assert_eq!(outputs[0], sandbox.read_npy("output_0.npy").1);
    assert_ne!(outputs[0], outputs[1]);
}

#[test]
fn the_signature_and_the_shape_are_options() {
    let sandbox = Sandbox::of_case("faults/signature-default-not-first");
    let operators = |option| {
        sandbox.run(&format!("dunnock check model.tflite --json {option}")).json()["layers"][0]["subgraph"]
            .clone()
    };
    assert_eq!([operators(""), operators("--signature embed")], [1, 0]);

    let sandbox = Sandbox::of_case("refuse/unknown-image-size");
    sandbox.run("dunnock check model.tflite").exits(1).says("axes 1 and 2 is unknown");
    sandbox
        .run("dunnock check model.tflite --input-shape 1x20x30x3")
        .exits(0)
        .says("[1, 18, 28, 4]");
}

#[test]
fn check_names_the_layers_that_differ_from_tflm() {
    let sandbox = Sandbox::of_case("faults/div-small-quotient");
    sandbox.run("dunnock check model.tflite").exits(0).says("Differs from TFLM: DIV");
    sandbox.run("dunnock check model.tflite --graph").exits(0).says("Arithmetic(Divide, None)");
}

#[test]
fn an_accelerator_s_operator_is_not_taken_for_the_user_s_own() {
    let mut graph = Graph::default();
    let (x, y) = (graph.input(Tensor::float(&[1])), graph.tensor(Tensor::float(&[1])));
    graph.custom("NeutronGraph", &[x], &[y], &[]);
    let sandbox = Sandbox::new();
    sandbox.write("model.tflite", graph.returning(&[y]).to_model());
    sandbox.run("dunnock check model.tflite").exits(1).says("compiled for an accelerator");
}
