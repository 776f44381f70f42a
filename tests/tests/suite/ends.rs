//! Integer ends, and input by rows.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Options, Program, compile};
use dunnock_core::{Affine, DType};
use dunnock_tests::case::Case;
use dunnock_tests::model::{Graph, Tensor, op};
use dunnock_tests::networks::Network;
use dunnock_tests::run::{self, bytes, values};

fn with_integer_ends(model: &[u8]) -> Program {
    compile(model, &Options { integer_io: true, ..Options::new(Isa::Portable) }).unwrap()
}

fn by_rows(options: Options) -> Options {
    Options { input_by_rows: true, ..options }
}

#[test]
fn integer_ends_hold_what_the_conversions_did() {
    let case = Case::named("nets/autoencoder");
    let (floats, integers) =
        (run::compile(&case.model, Isa::Portable), with_integer_ends(&case.model));
    let [input, output] =
        [&integers.inputs[0], &integers.outputs[0]].map(|it| it.quantization.unwrap());
    assert_eq!(integers.layers.len(), floats.layers.len() - 2);
    for sample in case.inputs() {
        let quantize = |real: f32| input.quantize(real).clamp(-128, 127) as i8;
        let quantized = Vec::from_iter(values(&sample[0]).into_iter().map(quantize));
        let results = run::on_host(&integers, &[vec![bytes(&quantized)]]).unwrap();
        let reals = values::<i8>(&results[0][0]).into_iter().map(|it| output.dequantize(it.into()));
        assert_eq!(bytes(&Vec::from_iter(reals)), run::on_host(&floats, &[sample]).unwrap()[0][0]);
    }
}

#[test]
fn conversions_go_past_transposes_and_from_a_result_that_others_read() {
    let (mut graph, int8) = (Graph::default(), || Tensor::int8(&[3, 2], 0.5, 1));
    let (input, order) = (graph.input(Tensor::float(&[2, 3])), graph.ints(&[1, 0]));
    let turned = graph.op(op::TRANSPOSE, &[input, order], Tensor::float(&[3, 2]), &[]);
    let quantized = graph.op(op::QUANTIZE, &[turned], int8(), &[]);
    let sum = graph.op(op::ADD, &[quantized, quantized], int8(), &[]);
    let real = graph.op(op::DEQUANTIZE, &[sum], Tensor::float(&[3, 2]), &[]);
    let back = graph.op(op::TRANSPOSE, &[real, order], Tensor::float(&[2, 3]), &[]);
    let negated = graph.op(op::NEG, &[real], Tensor::float(&[3, 2]).named("negated"), &[]);
    let program = with_integer_ends(&graph.returning(&[back, negated]).to_model());

    let results = run::on_host(&program, &[vec![vec![1, 2, 3, 4, 5, 6]]]).unwrap();
    assert_eq!(
        results[0],
        [vec![1, 3, 5, 7, 9, 11], bytes(&[-0f32, -3.0, -1.0, -4.0, -2.0, -5.0])]
    );
    assert!(program.notes.iter().any(|note| note.contains("\"negated\" stays float32")));
}

#[test]
fn a_uint8_end_becomes_int8_with_the_same_real_values() {
    let uint8 = || Tensor::new(DType::Uint8, &[2]).quantized(0.5, 130);
    // Behind the first stand integers, and behind the second floats.
    for (inner, back) in
        [(Tensor::int8(&[2], 0.5, 2), op::QUANTIZE), (Tensor::float(&[2]), op::DEQUANTIZE)]
    {
        let mut graph = Graph::default();
        let input = graph.input(uint8());
        let converted = graph.op(back, &[input], inner.clone(), &[]);
        let sum = graph.op(op::ADD, &[converted, converted], inner, &[]);
        let output = graph.op(op::QUANTIZE, &[sum], uint8(), &[]);
        let program = with_integer_ends(&graph.returning(&[output]).to_model());
        for port in program.inputs.iter().chain(&program.outputs) {
            assert_eq!((port.dtype, port.quantization), (DType::Int8, Some(Affine::new(0.5, 2))));
        }
        assert_eq!(
            run::on_host(&program, &[vec![bytes(&[12i8, -8])]]).unwrap()[0],
            [bytes(&[22i8, -18])]
        );
    }
}

#[test]
fn random_networks_give_the_plain_bytes_by_rows_within_any_budget() {
    let mut passed_on = 0;
    for seed in 0..40 {
        let mut network = Network::new(seed).random(1 + seed as usize % 7);
        let (model, samples) = (network.to_model(), [(); 3].map(|()| network.sample()));
        let expected = run::on_host(&compile(&model, &run::plain()).unwrap(), &samples);
        let options = by_rows(Options::new(Isa::ALL[seed as usize % Isa::ALL.len()]));
        let default = match compile(&model, &options) {
            Err(error) if error.to_string().contains("rows") => continue,
            result => result.unwrap(),
        };
        let least = run::smallest_budget_with(&model, &options);
        for ram_budget in [least, usize::MAX] {
            let program =
                compile(&model, &Options { ram_budget: Some(ram_budget), ..options.clone() });
            assert!(
                run::on_host(&program.unwrap(), &samples) == expected,
                "seed {seed}, {ram_budget}"
            );
        }
        assert!(run::on_host(&default, &samples) == expected, "seed {seed}");
        passed_on += usize::from(!default.notes.iter().any(|note| note.contains("gathered")));
    }
    assert!(passed_on >= 15, "only {passed_on} networks take their rows as they come");
}

#[test]
fn no_budget_is_so_large_that_the_picture_is_held() {
    let case = Case::named("nets/fomo");
    let options = Options { ram_budget: Some(usize::MAX), ..by_rows(Options::new(Cpu::CortexM4)) };
    let program = compile(&case.model, &options).unwrap();
    let receive = program.plan.steps().next().unwrap();
    assert!(receive.receives_rows() && receive.bands.width < receive.bands.units);
    assert!(program.inputs[0].span.is_empty() && program.layers[0].fused);
}

#[test]
fn what_is_no_picture_is_refused_by_name() {
    for (shape, words) in [(&[1, 640][..], "not a picture"), (&[1, 3, 8, 8], "channels last")] {
        let mut graph = Graph::default();
        let input = graph.input(Tensor::float(shape));
        let refusal =
            compile(&graph.returning(&[input]).to_model(), &by_rows(Options::new(Isa::Portable)));
        assert!(refusal.err().unwrap().to_string().contains(words), "{shape:?}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn rows_give_the_recorded_bytes_within_the_bounds_on_flash_and_stack() {
    for (name, cpu) in
        [("nets/fomo", Cpu::CortexM0), ("nets/two-inputs-two-outputs", Cpu::CortexM55)]
    {
        let case = Case::named(name);
        let program = compile(&case.model, &by_rows(Options::new(cpu))).unwrap();
        let expected =
            run::on_host(&run::compile(&case.model, Isa::Portable), &case.inputs()).unwrap();
        assert!(run::in_qemu_within_bounds(&program, cpu, &case.inputs()) == expected, "{name}");
    }
}
