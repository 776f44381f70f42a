//! What the compiler makes of a custom operator. `tests/firmware` runs the generated call.

use dunnock_compiler::Error;
use dunnock_compiler::tooling::{Isa, Markers, Options, Program, compile};
use dunnock_core::DType;
use dunnock_tests::model::{ABSENT, Graph, Tensor};

fn compile_mapped(graph: &Graph, function: &str) -> Result<Program, Error> {
    let mut options = Options::new(Isa::Portable);
    options.choices.custom_ops.push(("Acme \"gate\"".into(), function.into()));
    compile(&graph.to_model(), &options)
}

fn gate(inputs: impl FnOnce(&mut Graph) -> Vec<i32>) -> Graph {
    let mut graph = Graph::default();
    let (inputs, output) = (inputs(&mut graph), graph.tensor(Tensor::new(DType::Bool, &[2])));
    graph.custom("Acme \"gate\"", &inputs, &[output], &[7, 8]);
    graph.returning(&[output])
}

#[test]
fn a_call_on_constants_is_kept_and_typed_and_skips_absent_inputs() {
    let weights = Tensor::new(DType::Int8, &[2]).per_axis(0, &[0.5, 0.25]);
    let graph = gate(|graph| vec![ABSENT, graph.constant(weights, &[1i8, 2]), graph.ints(&[3])]);
    let program = compile_mapped(&graph, "crate::gate").unwrap();
    let source = program.plan.steps().next().unwrap().kernel.literal(&mut Markers::default());
    let call = "crate::gate(tensors.input::<i8>(0)?, tensors.input::<i32>(1)?, \
        tensors.output::<bool>(0)?, &[7, 8])";
    assert!(source.contains(call) && source.contains("PerAxis { axis: 0"), "{source}");
}

#[test]
fn a_bad_path_and_too_many_operands_are_refused() {
    let refusal = |inputs: usize, function| {
        let graph = gate(|graph| vec![graph.input(Tensor::float(&[1])); inputs]);
        compile_mapped(&graph, function).err().map(|error| error.to_string())
    };
    assert_eq!(refusal(8, "crate::gate"), None);
    assert!(refusal(9, "crate::gate").unwrap().contains("it has 9 inputs"));
    assert!(refusal(1, "crate::gate(); exit").unwrap().contains("not the path of a Rust function"));
}

#[test]
fn operators_that_no_function_could_replace_have_remedies_of_their_own() {
    for (name, words) in [("ethos-u", "accelerator"), ("FlexTensorListStack", "fixed batch size")] {
        let mut graph = Graph::default();
        let (input, output) = (graph.input(Tensor::float(&[1])), graph.tensor(Tensor::float(&[1])));
        graph.custom(name, &[input], &[output], &[]);
        let message = dunnock_tests::run::refusal(&graph.returning(&[output]).to_model());
        assert!(message.contains(words) && !message.contains("custom_op"), "{message}");
    }
}

#[test]
fn without_a_mapping_the_message_says_that_the_command_line_cannot_run_it() {
    let graph = gate(|graph| vec![graph.input(Tensor::float(&[1]))]);
    let message = dunnock_tests::run::refusal(&graph.to_model());
    assert!(message.contains("Build::custom_op") && message.contains("command line cannot"));
}
