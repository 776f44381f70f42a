//! Models in other forms than a plain `.tflite` file.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Choices, Isa, Options, compile};
use dunnock_core::Fault;
use dunnock_tests::case::Case;
use dunnock_tests::run::{self, bytes, refusal};

/// The definition of an array, with its bytes as `xxd -i` writes them.
pub fn array(declaration: &str, bytes: &[u8]) -> String {
    let line =
        |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|byte| format!("0x{byte:02x}"))).join(", ");
    format!(
        "{declaration} = {{\n  {}\n}};\n",
        Vec::from_iter(bytes.chunks(12).map(line)).join(",\n  ")
    )
}

#[track_caller]
fn assert_passes(case: &Case, file: &[u8], choices: Choices) {
    let program = compile(file, &Options { choices, ..Options::new(Isa::Portable) }).unwrap();
    case.check(&run::on_host(&program, &case.inputs()).unwrap()).unwrap();
}

#[test]
fn an_array_is_read_however_it_is_written() {
    for case in ["ops/abs", "onnx/sklearn_mlp"].map(Case::named) {
        let (model, length) = (&case.model, case.model.len());
        let signed = Vec::from_iter(model.iter().map(|&byte| format!("{},", byte as i8))).concat();
        let sources = [
            array("unsigned char m[]", model) + &format!("unsigned int m_len = {length};"),
            array("\u{feff}#include \"a//b.h\"\n/* x[] = { */ alignas(16) const uint8_t m[]", model).replace('\n', " // }\r\n"),
            array(&format!("int n[2] = {{1, 2}}; const unsigned char m[{length}] __attribute__((aligned(4)))"), model).replace("0x", "0X"),
            format!("namespace a {{ extern const char n[]; const signed char m[]{{{signed}}}; }}"),
        ];
        for source in sources {
            assert_passes(&case, source.as_bytes(), Choices::default());
        }
    }
}

#[test]
fn of_several_arrays_one_must_be_named() {
    let cases = ["ops/abs", "intake/scatter-nd"].map(Case::named);
    let source = array("char first[]", &cases[0].model) + &array("char second[]", &cases[1].model);
    assert!(refusal(source.as_bytes()).contains("several models: first, second"));
    for (case, name) in cases.iter().zip(["first", "second"]) {
        assert_passes(
            case,
            source.as_bytes(),
            Choices { array: Some(name.into()), ..Choices::default() },
        );
    }
}

#[test]
fn a_damaged_array_is_refused_with_its_cause() {
    let model = Case::named("ops/abs").model;
    let whole = array("unsigned char m[]", &model);
    let damaged = [
        (whole[..whole.find("\n}").unwrap()].to_owned(), "cut off"),
        (whole.replace("\n}", ", ...}"), "has `.` on line"),
        (whole.replace("\n}", ", 256}"), "has `256` on line"),
        (array("unsigned char m[99999]", &model), "of its 99999 bytes"),
        ("extern const unsigned char m[];".to_owned(), "defines the array"),
    ];
    for (source, words) in damaged {
        let message = refusal(source.as_bytes());
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_quantized_onnx_model_has_no_slow_layer() {
    let cases = Case::below(&Case::root().join("onnx"));
    let quantized = Vec::from_iter(cases.iter().filter(|case| case.name.ends_with("_qdq")));
    assert!(quantized.len() >= 4);
    for case in quantized {
        let program = compile(&case.model, &case.options(Cpu::CortexM4)).unwrap();
        let slow =
            program.layers.iter().find(|layer| layer.slow).map(|layer| layer.origin.to_string());
        assert_eq!(slow, None, "in {}", case.name);
    }
}

#[test]
fn channels_last_transposes_the_ends_and_nothing_else() {
    let (case, mut options) =
        (Case::named("onnx/unet"), Case::named("onnx/unet").options(Isa::Portable));
    let first = compile(&case.model, &options).unwrap();
    options.choices.channels_last = true;
    let last = compile(&case.model, &options).unwrap();
    let moved = |bytes: &[u8], channels: usize| {
        let (values, pixels) = (run::values::<u32>(bytes), bytes.len() / 4 / channels);
        run::bytes(&Vec::from_iter(
            (0..values.len()).map(|at| values[at % channels * pixels + at / channels]),
        ))
    };
    let [inputs, outputs] = [&first.inputs[0], &first.outputs[0]].map(|port| port.shape[1]);
    assert_eq!([last.inputs[0].shape[3], last.outputs[0].shape[3]], [inputs, outputs]);
    let sample = &case.inputs()[..1];
    let expected = moved(&run::on_host(&first, sample).unwrap()[0][0], outputs);
    assert_eq!(run::on_host(&last, &[vec![moved(&sample[0][0], inputs)]]).unwrap()[0][0], expected);
}

#[test]
fn a_shape_that_contradicts_the_stored_one_is_a_fault() {
    let case = Case::named("ops/transpose-conv-shape-input");
    let mut samples = case.inputs();
    samples[0][0] = bytes(&[1, 5, 4, 2]);
    assert_eq!(
        run::on_host(&run::compile(&case.model, Isa::Portable), &samples),
        Err(Fault::Shape)
    );
}

#[test]
fn hybrid_weights_stay_a_byte_each() {
    let program = run::compile(&Case::named("intake/hybrid-dense").model, Cpu::CortexM4);
    let constants: usize = program.plan.constants.iter().map(|constant| constant.bytes.len()).sum();
    // 24 channels of 64 weights, a bias and a scale.
    assert_eq!(constants, 24 * (64 + 8));
    assert!(program.notes.concat().contains("With int8 throughout it would be about"));
}
