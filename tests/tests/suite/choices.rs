//! What a file leaves open is asked for, and what is newer than we know is refused.

use dunnock_compiler::tooling::schema::options;
use dunnock_compiler::tooling::{Choices, Isa, Options, Program, compile, schema};
use dunnock_compiler::{InputShape, LstmState};
use dunnock_tests::case::Case;
use dunnock_tests::model::{self, Field, Graph, Op, Tensor, op};
use dunnock_tests::run::{self, bytes};

fn with(model: &[u8], choices: Choices) -> Result<Program, String> {
    compile(model, &Options { choices, ..Options::new(Isa::Portable) })
        .map_err(|error| error.to_string())
}

fn unary(op: Op, signature: Option<&str>) -> Graph {
    let mut graph = Graph { signature: signature.map(From::from), ..Graph::default() };
    let x = graph.input(Tensor::float(&[1]));
    let y = graph.op(op, &[x], Tensor::float(&[1]), &[]);
    graph.returning(&[y])
}

#[test]
fn the_signature_is_the_one_named_or_the_default_or_the_only_one() {
    let of_three = |keys: [Option<&str>; 2], signature: Option<&str>| {
        let model = model::model(&[unary(op::NEG, keys[0]), unary(op::SQUARE, keys[1])]);
        let program =
            with(&model, Choices { signature: signature.map(From::from), ..Choices::default() })?;
        Ok::<_, String>(
            run::values::<f32>(&run::on_host(&program, &[vec![bytes(&[3f32])]]).unwrap()[0][0])[0],
        )
    };
    let (usual, unusual) =
        ([Some("embed"), Some("serving_default")], [Some("encode"), Some("decode")]);
    assert_eq!(of_three(usual, None), Ok(9.0));
    assert_eq!(of_three(usual, Some("embed")), Ok(-3.0));
    assert_eq!(of_three([None, Some("only")], None), Ok(9.0));
    assert_eq!(of_three([None, None], None), Ok(-3.0));
    assert_eq!(of_three(unusual, Some("decode")), Ok(9.0));
    for message in [None, Some("other")].map(|key| of_three(unusual, key).unwrap_err()) {
        assert!(
            message.contains(r#""encode", "decode""#) && message.contains("--signature"),
            "{message}"
        );
    }
    assert!(of_three([None, None], Some("other")).unwrap_err().contains("no signatures"));
}

/// The shapes of the outputs of a model that negates inputs of these signatures.
fn shapes(signatures: &[&[i32]], input_shapes: &[InputShape]) -> Result<Vec<Vec<usize>>, String> {
    let mut graph = Graph::default();
    for (signature, name) in signatures.iter().zip(["a", "b"]) {
        let saved = Vec::from_iter(signature.iter().map(|length| length.unsigned_abs() as usize));
        let tensor = Tensor { shape_signature: signature.to_vec(), ..Tensor::float(&saved) };
        let x = graph.input(tensor.clone().named(name));
        let y = graph.op(op::NEG, &[x], tensor, &[]);
        graph.outputs.push(y);
    }
    let program = with(
        &graph.to_model(),
        Choices { input_shapes: input_shapes.to_vec(), ..Choices::default() },
    )?;
    Ok(program.outputs.into_iter().map(|port| port.shape).collect())
}

#[test]
fn an_unknown_batch_is_one_and_any_other_unknown_axis_is_asked_for() {
    assert_eq!(shapes(&[&[-1, 4]], &[]).unwrap(), [[1, 4]]);
    assert_eq!(shapes(&[&[-1, 4]], &[[3, 4].into()]).unwrap(), [[3, 4]]);
    let message = shapes(&[&[-1, -1, -1, 3]], &[]).unwrap_err();
    assert!(message.contains("[?, ?, ?, 3]: the length of axes 1 and 2 is unknown"), "{message}");
    assert!(message.contains("--input-shape") && message.contains("1 problem"), "{message}");
    assert_eq!(shapes(&[&[-1, -1, -1, 3]], &[[1, 5, 6, 3].into()]).unwrap(), [[1, 5, 6, 3]]);
}

#[test]
fn shapes_go_to_the_inputs_that_they_name_or_that_need_them() {
    let (one, both): (&[&[i32]], &[&[i32]]) = (&[&[1, 2], &[1, -1]], &[&[1, -1], &[1, -1]]);
    assert_eq!(shapes(one, &[[1, 7].into()]).unwrap(), [[1, 2], [1, 7]]);
    assert_eq!(shapes(one, &[[1, 2].into(), [1, 7].into()]).unwrap(), [[1, 2], [1, 7]]);
    assert_eq!(shapes(both, &[("b", [1, 3]).into(), [1, 4].into()]).unwrap(), [[1, 4], [1, 3]]);
    for (signatures, given, words) in [
        (both, vec![[1, 3].into()], "not clear which"),
        (both, vec![("c", [1, 3]).into()], r#"no input "c""#),
        (both, vec![("a", [1, 3]).into(); 2], "two shapes"),
        (one, vec![[2, 3].into()], "does not fit"),
        (one, vec![[3].into()], "does not fit"),
        (one, vec![[1, 0].into()], "does not fit"),
        (one, vec![[1, 1 << 40].into()], "limit"),
    ] {
        let message = shapes(signatures, &given).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_network_runs_at_the_size_that_it_is_given() {
    let model = Case::named("refuse/unknown-image-size").model;
    let program =
        with(&model, Choices { input_shapes: vec![[1, 24, 32, 3].into()], ..Choices::default() })
            .unwrap();
    assert_eq!(program.inputs[0].shape, [1, 24, 32, 3]);
    assert_eq!(
        run::on_host(&program, &[vec![vec![0; program.inputs[0].span.len()]]]).unwrap().len(),
        1
    );
}

#[test]
fn newer_versions_and_options_are_refused_by_name() {
    let dense = |version, options: &[(u16, Field)]| {
        let mut graph = Graph::default();
        let inputs =
            [graph.input(Tensor::float(&[1, 1])), graph.constant(Tensor::float(&[1, 1]), &[1f32])];
        let y = graph.op(op::FULLY_CONNECTED, &inputs, Tensor::float(&[1, 1]), options);
        graph.operators[0].version = version;
        with(&graph.returning(&[y]).to_model(), Choices::default()).err().unwrap_or_default()
    };
    let (newest, spec) = (op::FULLY_CONNECTED.version, options::fully_connected::QUANT_SPEC.0);
    assert_eq!(dense(newest, &[(spec, Field::Text(String::new()))]), "");
    assert!(
        dense(newest + 1, &[])
            .contains(&format!("FULLY_CONNECTED (operator 0): version {}", newest + 1))
    );
    assert!(dense(1, &[(spec, Field::Text("fp4".into()))]).contains("quant_spec"));
    for op in op::ALL.iter().filter(|op| op.options_type != 0) {
        let (mut graph, unknown) = (unary(*op, None), op.option_fields as u16);
        graph.operators[0].options = vec![(unknown, Field::Int(1))];
        assert!(
            run::refusal(&graph.to_model()).contains(&format!("field {unknown} of its options")),
            "{}",
            op.name
        );
    }
    let mut graph = unary(Op { options_type: schema::LAST_OPTIONS_TYPE + 1, ..op::RELU }, None);
    graph.operators[0].options = vec![(0, Field::Int(1))];
    assert!(run::refusal(&graph.to_model()).contains("its table of options is newer"));
}

#[test]
fn an_lstm_that_is_reset_gives_what_a_fresh_model_does() {
    let mut undecided = 0;
    for case in Case::below(&Case::root().join("state")) {
        let (samples, open) = (case.inputs(), with(&case.model, Choices::default()).unwrap());
        let chosen = |state, isa| {
            let choices = Choices { lstm_state: Some(state), ..Choices::default() };
            let program = compile(&case.model, &Options { choices, ..Options::new(isa) }).unwrap();
            assert_eq!(program.undecided_lstm, None, "{}", case.name);
            (run::on_host(&program, &samples).unwrap(), program.plan.state.len())
        };
        let (kept, _) = chosen(LstmState::Keep, Isa::Portable);
        assert_eq!(kept, run::on_host(&open, &samples).unwrap(), "{}", case.name);
        if !open.operators.contains_key("UNIDIRECTIONAL_SEQUENCE_LSTM") {
            assert_eq!(
                (chosen(LstmState::Reset, Isa::Portable).0, &open.undecided_lstm),
                (kept, &None),
                "{}",
                case.name
            );
            continue;
        }
        let fresh =
            Vec::from_iter(samples.chunks(1).flat_map(|one| run::on_host(&open, one).unwrap()));
        for isa in Isa::ALL {
            assert_eq!(
                chosen(LstmState::Reset, isa),
                (fresh.clone(), 0),
                "{} on {isa:?}",
                case.name
            );
        }
        undecided += usize::from(open.undecided_lstm.is_some() && fresh != kept);
    }
    assert!(undecided >= 3, "{undecided}");
}
