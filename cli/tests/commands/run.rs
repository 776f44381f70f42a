//! `dunnock run`, and the files that it reads.

use std::path::Path;
use std::{fs, thread};

use dunnock_core::DType;
use dunnock_tests::model::{Graph, Tensor, op};

use crate::support::{Sandbox, identity_model};

/// The scores that `digits.tflite` gives for a file.
fn scores(sandbox: &Sandbox, input: &str) -> (Vec<u64>, Vec<u8>) {
    sandbox.run(&format!("dunnock run digits.tflite --output-dir out --input {input}")).exits(0);
    sandbox.read_npy("out/output_0.npy")
}

#[test]
fn samples_run_in_order_on_one_model() {
    let sandbox = Sandbox::of_case("state/svdf-int8-state");
    sandbox.run("dunnock run model.tflite --input input_0.npy --output-dir out").exits(0);
    assert_eq!(sandbox.read_npy("out/output_0.npy"), sandbox.read_npy("output_0.npy"));
}

#[test]
fn every_kind_of_file_gives_the_same_scores() {
    let sandbox = Sandbox::new();
    let stored = sandbox.read("digits_samples.bin").into_iter().map(u8::cast_signed);
    let reals = stored.clone().flat_map(|value| ((f64::from(value) + 128.0) / 255.0).to_be_bytes());
    sandbox.write_npy("real.npy", ">f8", "(10, 64)", &Vec::from_iter(reals));
    let wide = stored.flat_map(|value| i64::from(value).to_le_bytes());
    sandbox.write_npy("batch.npy", "<i8", "(10, 8, 8, 1)", &Vec::from_iter(wide));

    let (shape, expected) = scores(&sandbox, "digits_samples.bin");
    assert_eq!(shape, [10, 1, 10]);
    for file in ["digits_samples.npy", "digits_samples.csv", "real.npy"] {
        assert_eq!(scores(&sandbox, file).1, expected, "{file}");
    }
    assert_eq!(scores(&sandbox, "batch.npy --values quantized"), (vec![10, 10], expected.clone()));
    assert_eq!(scores(&sandbox, "seven.png"), (vec![1, 10], expected[70..80].to_vec()));
}

#[test]
fn an_output_without_the_batch_axis_gets_a_leading_one() {
    let sandbox = Sandbox::new();
    let mut graph = Graph::default();
    let (row, column) = (graph.input(Tensor::float(&[1, 3])), Tensor::float(&[3, 1]));
    let output = graph.op(op::RESHAPE, &[row], column, &[]);
    sandbox.write("stand.tflite", graph.returning(&[output]).to_model());
    sandbox.write_npy("rows.npy", "<f4", "(2, 3)", &[0; 24]);
    sandbox.run("dunnock run stand.tflite -i rows.npy -o out").exits(0);
    assert_eq!(sandbox.read_npy("out/output_0.npy").0, [2, 3, 1]);
}

#[test]
fn quantizing_resizing_and_scaling_are_stated() {
    let sandbox = Sandbox::new();
    let seven = image::open(sandbox.path("seven.png")).unwrap();
    let large = seven.resize_exact(64, 48, image::imageops::FilterType::Nearest).into_rgb8();
    large.save(sandbox.path("large.JPG")).unwrap();
    let outcome = sandbox.run("dunnock run digits.tflite --input large.JPG").exits(0);
    let outcome = outcome.says("resized 64x48 to 8x8").says("0..255 to 0..1");
    outcome.says("quantized real values to int8").says("largest at 7");
    sandbox.run("dunnock run digits.tflite --input seven.png --pixel-range -1..1").says("clipped");
    sandbox.run("dunnock run digits.tflite --input digits_samples.bin").says("10 samples of int8");
}

#[test]
fn a_wrong_input_says_what_was_expected_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("short.bin", [0; 63]);
    sandbox.write("short.csv", "0.5,0.25\n");
    sandbox.write_npy("wrong.npy", "|i1", "(4, 16)", &[0; 64]);
    sandbox.write_npy("pixels.npy", "|u1", "(8, 8)", &[200; 64]);
    let refusals = [
        ("short.bin", "expected 64 bytes or a multiple of that, found 63"),
        ("short.csv", "expected 64 values on line 1, found 2"),
        ("wrong.npy", "found [4, 16]"),
        ("pixels.npy --values quantized", "is 200, which int8 cannot hold"),
        ("digits.tflite", "must end in .npy"),
        ("seven.png --input seven.png", "has 1 input, but got 2 files"),
    ];
    for (file, cause) in refusals {
        sandbox
            .run(&format!("dunnock run digits.tflite -o out --input {file}"))
            .exits(1)
            .says(cause);
    }
    assert!(!sandbox.path("out").exists());
}

/// Writes a model that gives `x` and `x / x`.
fn write_divider(sandbox: &Sandbox) {
    let tensor = || Tensor::new(DType::Int32, &[1]);
    let mut graph = Graph::default();
    let input = graph.input(tensor());
    let quotient = graph.op(op::DIV, &[input, input], tensor(), &[]);
    sandbox.write("divide.tflite", graph.returning(&[input, quotient]).to_model());
}

#[test]
fn outputs_are_written_all_or_not_at_all() {
    let sandbox = Sandbox::new();
    write_divider(&sandbox);
    sandbox.write("good.csv", "5\n");
    fs::create_dir_all(sandbox.path("out/output_1.npy")).unwrap();
    sandbox.run("dunnock run divide.tflite -i good.csv -o out").exits(1).says("output_1.npy");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

/// The names in the folder `out`.
fn results(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path("out")).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn an_earlier_models_further_outputs_are_removed() {
    let sandbox = Sandbox::new();
    write_divider(&sandbox);
    sandbox.write("good.csv", "5\n");
    sandbox.run("dunnock run divide.tflite -i good.csv -o out").exits(0);
    sandbox.write("out/output_01.npy", "mine");
    sandbox.write("out/output_1.npy.old", "mine");
    scores(&sandbox, "seven.png");
    assert_eq!(results(&sandbox), ["output_0.npy", "output_01.npy", "output_1.npy.old"]);
}

#[test]
fn a_users_file_that_would_pass_for_a_result_stops_the_run() {
    let sandbox = Sandbox::new();
    write_divider(&sandbox);
    sandbox.write("good.csv", "5\n");
    sandbox.run("dunnock run divide.tflite -i good.csv -o out").exits(0);
    let before = sandbox.read("out/output_0.npy");
    sandbox.write("same.tflite", identity_model(&[Tensor::new(DType::Int32, &[1])]));
    sandbox
        .run("dunnock run same.tflite -i out/output_1.npy -o out")
        .exits(1)
        .says("It is an input");
    sandbox.write("out/output_1.npy", "mine");
    sandbox.run("dunnock run digits.tflite -i seven.png -o out").exits(1).says("output_1.npy");
    assert_eq!(
        [sandbox.read("out/output_0.npy"), sandbox.read("out/output_1.npy")],
        [before, "mine".into()]
    );
}

#[test]
fn each_file_is_named_with_the_tensor_that_it_holds() {
    let sandbox = Sandbox::of_case("faults/output-names-out-of-order");
    let outcome = sandbox.run("dunnock run model.tflite -i input_0.npy -o .").exits(0);
    let file = |index: usize| Path::new(".").join(format!("output_{index}.npy"));
    let wrote = |name: &str, index| format!("Wrote \"{name}\" to {}", file(index).display());
    outcome.says(&wrote("output_1", 0)).says(&wrote("output_0", 1)).says(&wrote("output_2", 2));
}

#[test]
fn a_long_run_prints_its_first_samples() {
    let sandbox = Sandbox::new();
    sandbox.write("many.bin", sandbox.read("digits_samples.bin").repeat(3));
    let run =
        |options: &str| sandbox.run(&format!("dunnock run digits.tflite -i many.bin {options}"));
    assert_eq!(run("").says("Showed 10 of 30 samples").stdout.matches("largest at").count(), 10);
    assert_eq!(run("--show all").stdout.matches("largest at").count(), 30);
}

#[test]
fn only_a_row_of_scores_has_a_largest() {
    let detector = Sandbox::of_case("ops/detection-fast-nms");
    let said =
        detector.run("dunnock run model.tflite -i input_0.npy -i input_1.npy").exits(0).stdout;
    assert!(!said.contains("largest"), "{said}");

    detector.write("grid.tflite", identity_model(&[Tensor::float(&[1, 2, 2])]));
    detector.write("grid.csv", "5,6,7,9\n");
    assert!(
        !detector.run("dunnock run grid.tflite -i grid.csv").exits(0).stdout.contains("largest")
    );
}

#[test]
fn labels_name_the_largest_score_and_must_fit_the_classes() {
    let sandbox = Sandbox::new();
    let run = |labels: &str| {
        sandbox.write("labels.txt", labels);
        sandbox.run("dunnock run digits.tflite -i seven.png --labels labels.txt")
    };
    run("7 lucky\n0 nothing\n").exits(0).says("largest at 7 (\"lucky\")");
    run("digit\n").exits(1).says("1 label, but the model gives 10 scores");
}

fn assert_fault_is_reported(options: &str) {
    let sandbox = Sandbox::new();
    write_divider(&sandbox);
    sandbox.write("zero.csv", "5\n0\n");
    let outcome = sandbox.run(&format!("dunnock run divide.tflite -i zero.csv {options}"));
    outcome.exits(1).says("stopped on sample 1: an integer was divided by zero");
}

#[test]
fn a_fault_names_its_sample() {
    assert_fault_is_reported("");
}

#[test]
#[ignore = "needs QEMU"]
fn a_fault_in_firmware_names_its_sample() {
    assert_fault_is_reported("--cpu cortex-m4");
}

#[test]
#[ignore = "needs QEMU"]
fn parallel_runs_each_give_the_hosts_scores() {
    let sandbox = &Sandbox::new();
    let expected = &scores(sandbox, "digits_samples.npy");
    thread::scope(|scope| {
        // Each further core costs a build of the runtime; the `tests` crate runs the others.
        for (run, core) in ["m4", "m4", "m7", "m7"].into_iter().enumerate() {
            scope.spawn(move || {
                let options = format!("-i digits_samples.npy -o {run} --cpu cortex-{core}");
                let outcome = sandbox.run(&format!("dunnock run digits.tflite {options}")).exits(0);
                assert_eq!(outcome.stderr, "", "a pipe gets no progress");
                assert_eq!(&sandbox.read_npy(&format!("{run}/output_0.npy")), expected);
            });
        }
    });
}
