//! Damaged and absurd files are refused with their cause, and never make the compiler panic.

use std::panic::catch_unwind;

use dunnock_compiler::tooling::{Cause, Isa, Options, compile};
use dunnock_core::DType;
use dunnock_tests::case::Case;
use dunnock_tests::model::{Field, Graph, Tensor, model, op};
use dunnock_tests::run::refusal;
use fastrand::Rng;

fn mutate(file: &mut Vec<u8>, rng: &mut Rng) {
    if rng.u8(..8) == 0 {
        return file.truncate(rng.usize(..file.len()));
    }
    for _ in 0..rng.usize(1..4) {
        // Fields are mostly small aligned numbers, and their edge values find the most.
        let at = rng.usize(..file.len() / 4) * 4;
        let word =
            [0, 1, 2, -1, i32::MAX, i32::MIN, 1 << 16, rng.i32(0..40), rng.i32(..)][rng.usize(..9)];
        let length = if rng.bool() { 4 } else { 1 };
        file[at..at + length].copy_from_slice(&word.to_le_bytes()[..length]);
    }
}

#[test]
fn a_mutated_model_compiles_or_is_refused() {
    let rounds = std::env::var("SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let mut failures = Vec::new();
    let is_onnx = |case: &Case| case.name.starts_with("onnx/");
    for case in
        Case::below(&Case::root()).iter().filter(|case| case.model.len() < 6000 || is_onnx(case))
    {
        for seed in 0..rounds * if is_onnx(case) { 5 } else { 1 } {
            let (mut file, mut rng) = (case.model.clone(), Rng::with_seed(seed));
            if seed % 6 == 5 && !is_onnx(case) {
                file = crate::intake::array("unsigned char model[]", &file).into_bytes();
            }
            mutate(&mut file, &mut rng);
            let isa = Isa::ALL[rng.usize(..Isa::ALL.len())];
            let is_sound = catch_unwind(|| {
                !compile(&file, &Options::new(isa))
                    .is_err_and(|error| matches!(error.cause(), Cause::Internal(_)))
            });
            if !is_sound.unwrap_or(false) {
                failures.push(format!("{} with seed {seed}", case.name));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[track_caller]
fn assert_mentions(model: &[u8], words: &[&str]) {
    let message = refusal(model);
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn every_problem_is_reported_at_once_with_operator_index_and_tensor() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[1, 4], 0.1, 300).named("features"));
    let y = graph.op(op::LOGISTIC, &[x], Tensor::int8(&[1, 4], 1.0 / 256.0, -128), &[]);
    let odd = graph.tensor(Tensor::int8(&[1, 4], 0.1, 0));
    graph.custom("Odd\nOne", &[y], &[odd], &[]);
    let scores = graph.op(
        op::SOFTMAX,
        &[odd],
        Tensor::int8(&[1, 4], 0.5, 0).named("scores"),
        &[(0, Field::Float(1.0))],
    );
    let minute = Tensor::int8(&[1, 4], 1e-12, 0).named("minute");
    graph.op(op::ADD, &[odd, odd], minute, &[]);
    let places = [
        "LOGISTIC (operator 0), tensor \"features\"",
        "Odd\\nOne (operator 1)",
        "SOFTMAX (operator 2), tensor \"scores\"",
        "ADD (operator 3), tensor \"minute\"",
    ];
    assert_mentions(&graph.returning(&[scores]).to_model(), &places);
}

#[test]
fn a_cycle_of_operators_is_refused() {
    let mut graph = Graph::default();
    let a = graph.tensor(Tensor::float(&[2]));
    let b = graph.op(op::NEG, &[a], Tensor::float(&[2]), &[]);
    graph.operator(op::NEG, &[b], &[a], &[]);
    assert_mentions(&graph.returning(&[b]).to_model(), &["cycle"]);
}

#[test]
fn a_subgraph_that_calls_itself_is_refused() {
    let mut graph = Graph::default();
    let truth = graph.input(Tensor::new(DType::Bool, &[]));
    let result = graph.op(op::IF, &[truth, truth], Tensor::new(DType::Bool, &[]), &[]);
    assert_mentions(&graph.returning(&[result]).to_model(), &["cycle"]);
}

#[test]
fn a_loop_without_end_is_refused() {
    let mut graphs = [(); 3].map(|()| Graph::default());
    let [x, _, passed] = graphs.each_mut().map(|graph| graph.input(Tensor::float(&[1])));
    let [mut main, mut test, body] = graphs;
    let y =
        main.op(op::WHILE, &[x], Tensor::float(&[1]), &[(0, Field::Int(1)), (1, Field::Int(2))]);
    let truth = test.constant(Tensor::new(DType::Bool, &[]), &[true]);
    let graphs = [main.returning(&[y]), test.returning(&[truth]), body.returning(&[passed])];
    assert_mentions(&model(&graphs), &["unrolled", "limit is 50000"]);
}

#[test]
fn absurd_shapes_are_refused() {
    for (shape, words) in
        [(&[1 << 30, 1 << 30, 1 << 30][..], "bytes in the tensor"), (&[1; 9], "9 axes")]
    {
        let mut graph = Graph::default();
        let x = graph.input(Tensor::float(shape));
        assert_mentions(&graph.returning(&[x]).to_model(), &[words, "limit"]);
    }
}
