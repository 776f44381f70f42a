//! `dunnock quantize`

use dunnock_tests::run::{bytes, values};

use crate::support::Sandbox;

/// A case, with so many samples in `samples.npy`, drawn from its own values. Returns its model's name too.
pub fn with_samples(case: &str, count: usize) -> (Sandbox, &'static str) {
    let (sandbox, mut random) = (Sandbox::of_case(case), fastrand::Rng::with_seed(1));
    let (shape, own) = sandbox.read_npy("input_0.npy");
    let (length, own) = (shape[1..].iter().product::<u64>() as usize, values::<f32>(&own));
    let samples = Vec::from_iter((0..count * length).map(|_| own[random.usize(..own.len())]));
    sandbox.write_npy("samples.npy", "<f4", &format!("({count}, {length})"), &bytes(&samples));
    (sandbox, if case.starts_with("onnx") { "model.onnx" } else { "model.tflite" })
}

/// Quantizes a case, and gives the ratio of its output to its noise against the float model's, in decibels.
fn decibels(sandbox: &Sandbox, model: &str, options: &str, state: &str) -> f64 {
    sandbox
        .run(&format!(
            "dunnock quantize {model} --calibration samples.npy -o q.tflite {options} {state}"
        ))
        .exits(0);
    sandbox.run(&format!("dunnock run {model} -i samples.npy -o float {state}")).exits(0);
    sandbox.run(&format!("dunnock run q.tflite -i samples.npy -o q {state}")).exits(0);
    let output = sandbox.run("dunnock check q.tflite --json").exits(0).json()["outputs"][0].take();
    let (scale, zero_point) =
        (output["scale"].as_f64().unwrap(), output["zero_point"].as_f64().unwrap());
    let found = match sandbox.read_npy("q/output_0.npy").1 {
        found if output["dtype"] == "int16" => values::<i16>(&found),
        found => found.into_iter().map(|byte| byte.cast_signed().into()).collect(),
    };
    let pairs = values::<f32>(&sandbox.read_npy("float/output_0.npy").1)
        .into_iter()
        .map(f64::from)
        .zip(found);
    let [power, noise] = pairs.fold([0.0; 2], |[power, noise], (exact, found)| {
        [power + exact * exact, noise + ((f64::from(found) - zero_point) * scale - exact).powi(2)]
    });
    10.0 * (power / noise).log10()
}

#[test]
fn networks_of_each_kind_keep_their_answers() {
    for case in [
        "onnx/grouped",
        "onnx/gru",
        "onnx/lstm",
        "onnx/tcn",
        "onnx/transformer",
        "onnx/unet",
        "types/float-net",
        "intake/hybrid-dense",
    ] {
        let (sandbox, model) = with_samples(case, 12);
        let ratio = decibels(&sandbox, model, "", "");
        assert!(ratio > 20.0, "{ratio} dB for {case}");
    }
}

#[test]
fn more_bits_give_less_noise_and_the_same_inputs_the_same_file() {
    let (sandbox, model) = with_samples("types/float-net", 40);
    let ratios = ["--activations int16", "--weights int4", ""]
        .map(|options| decibels(&sandbox, model, options, ""));
    assert!(ratios[0] > ratios[2] + 3.0 && ratios[2] > ratios[1] && ratios[1] > 15.0, "{ratios:?}");
    sandbox
        .run("dunnock quantize model.tflite -c samples.npy -o again.tflite")
        .exits(0)
        .says("Estimated cycles");
    assert!(sandbox.read("again.tflite") == sandbox.read("q.tflite"));
}

#[test]
fn state_behaves_as_in_the_source() {
    for state in ["--lstm-state keep", "--lstm-state reset"] {
        let (sandbox, model) = with_samples("state/lstm-float", 20);
        assert!(decibels(&sandbox, model, "", state) > 20.0, "{state}");
    }
    let (sandbox, _) = with_samples("types/float-fc", 20);
    sandbox.write("model.tflite", peak_holder(sandbox.read_npy("samples.npy").0[1] as usize));
    assert!(decibels(&sandbox, "model.tflite", "", "") > 20.0);
}

/// Gives the greater of each input and the one before, which a variable holds.
fn peak_holder(length: usize) -> Vec<u8> {
    use dunnock_tests::model::{Field, Graph, Tensor, op};
    let (mut graph, tensor) = (Graph::default(), || Tensor::float(&[1, length]));
    let (input, last) = (
        graph.input(tensor()),
        graph.op(op::VAR_HANDLE, &[], Tensor::resource(), &[(1, Field::Text("last".into()))]),
    );
    let before = graph.op(op::READ_VARIABLE, &[last], tensor(), &[]);
    let peak = graph.op(op::MAXIMUM, &[input, before], tensor(), &[]);
    graph.operator(op::ASSIGN_VARIABLE, &[last, input], &[], &[]);
    graph.returning(&[peak]).to_model()
}

#[test]
fn an_operator_that_stays_float_is_named_and_integer_outputs_stay() {
    let (sandbox, _) = with_samples("onnx/sklearn_logistic", 20);
    sandbox
        .run("dunnock quantize model.onnx -c samples.npy -o q.tflite")
        .exits(0)
        .says("stay float32: Normalizer");
    let about = sandbox.run("dunnock check q.tflite --json").exits(0).json();
    assert_eq!(
        [
            &about["inputs"][0]["dtype"],
            &about["outputs"][0]["dtype"],
            &about["outputs"][1]["dtype"]
        ],
        ["int8", "int64", "int8"]
    );
}

#[test]
fn what_cannot_calibrate_is_refused_and_nothing_is_written() {
    let (sandbox, _) = with_samples("types/float-fc", 20);
    let (shape, data) = sandbox.read_npy("samples.npy");
    let (mut broken, shape) = (values::<f32>(&data), format!("({}, {})", shape[0], shape[1]));
    sandbox.write_npy("same.npy", "<f4", &shape, &data[..data.len() / 20].repeat(20));
    *broken.last_mut().unwrap() = f32::NAN;
    sandbox.write_npy("nan.npy", "<f4", &shape, &bytes(&broken));
    let refusals = [
        ("-c same.npy -o q.tflite", "too little variety"),
        ("-c nan.npy -o q.tflite", "sample 19 has NaN"),
        ("-c samples.npy -o q.tflite --weights int4 --activations int16", "int4 weights need int8"),
        ("-c samples.npy -o model.tflite", "would replace"),
    ];
    for (options, message) in refusals {
        sandbox.run(&format!("dunnock quantize model.tflite {options}")).exits(1).says(message);
        assert!(!sandbox.path("q.tflite").exists());
    }
    Sandbox::new()
        .run("dunnock quantize digits.tflite -c digits_samples.npy -o q.tflite")
        .exits(1)
        .says("no float32 layers");
}
