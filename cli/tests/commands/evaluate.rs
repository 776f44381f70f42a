//! `dunnock evaluate`, the ways to give it data, and `run --layers`.

use std::fs;

use dunnock_tests::model::Tensor;
use dunnock_tests::run::bytes;
use serde_json::{Value, json};

use crate::quantize::with_samples;
use crate::support::{Sandbox, identity_model};

/// The scores of five samples, which the model gives back. It takes the last for a 0.
const SCORES: [[f32; 3]; 5] =
    [[0.9, 0.1, 0.0], [0.2, 0.7, 0.1], [0.1, 0.2, 0.6], [0.8, 0.3, 0.2], [0.5, 0.4, 0.1]];
const TRUTH: [u8; 5] = [0, 1, 2, 0, 1];
const NAMES: [&str; 3] = ["jog", "sit down", "walk"];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("m.tflite", identity_model(&[Tensor::float(&[1, 3])]));
    sandbox.write_npy("x.npy", "<f4", "(5, 3)", &bytes(&SCORES));
    sandbox.write_npy("y.npy", "|u1", "(5,)", &TRUTH);
    sandbox
}

fn evaluate(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.run(&format!("dunnock evaluate m.tflite --json {options}")).exits(0).json()
}

#[test]
fn classes_get_a_matrix_with_precision_and_recall() {
    let (sandbox, options) = (sandbox(), "-i x.npy --truth y.npy");
    let found = evaluate(&sandbox, options);
    assert_eq!(
        (&found["accuracy"], &found["confusion"]),
        (&json!(0.8), &json!([[2, 0, 0], [1, 1, 0], [0, 0, 1]]))
    );
    assert_eq!(
        found["classes"][1],
        json!({"name": "1", "samples": 2, "precision": 1.0, "recall": 0.5})
    );
    assert_eq!(found["worst"][0]["sample"], 4);
    sandbox
        .run(&format!("dunnock evaluate m.tflite {options} --min-accuracy 0.8"))
        .exits(0)
        .says("80.00%");
    sandbox
        .run(&format!("dunnock evaluate m.tflite {options} --min-accuracy 0.81"))
        .exits(1)
        .says("below 0.81");
}

#[test]
fn the_truth_may_be_kept_in_many_ways() {
    let sandbox = sandbox();
    let rows = |row: &dyn Fn([f32; 3], usize) -> String| {
        SCORES.into_iter().zip(TRUTH).map(|(x, y)| row(x, y.into()) + "\r\n").collect::<String>()
    };
    sandbox.write(
        "a.csv",
        "Label,a,b,c\n".to_owned() + &rows(&|[a, b, c], y| format!("{},{a},{b},{c}", NAMES[y])),
    );
    sandbox.write(
        "b.CSV",
        "\u{feff}Test set\n\np;kind;q;r\n".to_owned()
            + &rows(&|[a, b, c], y| format!("{a};{y};{b};{c}\n")).replace('.', ","),
    );
    sandbox.write("names.txt", "activity\n".to_owned() + &rows(&|_, y| NAMES[y].to_uppercase()));
    sandbox.write("hot.csv", rows(&|_, y| ["1,0,0", "0,1,0", "0,0,1"][y].into()));
    sandbox.write("labels.txt", NAMES.join("\n"));
    for (index, (scores, truth)) in SCORES.into_iter().zip(TRUTH).enumerate() {
        fs::create_dir_all(sandbox.path("set").join(NAMES[usize::from(truth)])).unwrap();
        sandbox.write_npy(
            &format!("set/{}/{index}.npy", NAMES[usize::from(truth)]),
            "<f4",
            "(3,)",
            &bytes(&scores),
        );
    }
    sandbox.write("set/jog/._0.npy", "what a Mac leaves");
    let expected = evaluate(&sandbox, "-i x.npy --truth y.npy")["confusion"].take();
    for options in [
        "-i a.csv",
        "-i b.CSV --truth Kind",
        "-i x.npy --truth names.txt --labels labels.txt",
        "-i x.npy --truth hot.csv",
        "-i set",
    ] {
        assert_eq!(evaluate(&sandbox, options)["confusion"], expected, "{options}");
    }
}

#[test]
fn a_truth_that_does_not_fit_is_refused() {
    let sandbox = sandbox();
    let truths = [
        ("0\n1\n2\n0", "4 rows"),
        ("0\n0\n1\n2\n0\n1", "6 rows"),
        ("1\n2\n3\n1\n2", "count from 0"),
        ("a\nb\na\nb\na", "`--labels`"),
    ];
    for (truth, message) in truths {
        sandbox.write("y.csv", truth);
        sandbox.run("dunnock evaluate m.tflite -i x.npy --truth y.csv").exits(1).says(message);
    }
    sandbox.run("dunnock evaluate m.tflite -i x.npy").exits(1).says("give `--truth`");
}

#[test]
fn targets_get_errors_over_every_piece_of_a_large_array() {
    let sandbox = sandbox();
    let inputs = Vec::from_iter((0..900).map(|at| at as f32));
    let targets =
        Vec::from_iter(inputs.iter().map(|&value| if value == 800.0 { 830.0 } else { value }));
    sandbox.write_npy("x.npy", "<f4", "(300, 3)", &bytes(&inputs));
    sandbox.write_npy("y.npy", "<f4", "(300, 3)", &bytes(&targets));
    let found = evaluate(&sandbox, "-i x.npy --truth y.npy");
    assert_eq!(
        [&found["largest_error"], &found["root_mean_square_error"], &found["worst"][0]["sample"]],
        [&json!(30.0), &json!(1.0), &json!(266)]
    );
}

#[test]
fn folders_of_pictures_and_of_recordings_are_read() {
    let sandbox = Sandbox::new();
    for (path, file) in
        [("digits/seven", "seven.png"), ("digits/ONE", "seven.png"), ("words/0", "wake.wav")]
    {
        fs::create_dir_all(sandbox.path(path)).unwrap();
        sandbox.write(&format!("{path}/{file}"), sandbox.read(file));
    }
    let digits =
        "dunnock evaluate digits.tflite -i digits --labels digits_labels.txt --report page.html";
    sandbox.run(digits).exits(0).says("Accuracy 50.00%");
    assert!(String::from_utf8(sandbox.read("page.html")).unwrap().contains("data:image/png"));
    sandbox.write("words.txt", "other\ndunnock");
    sandbox
        .run("dunnock evaluate wake.tflite -i words --audio wake.toml --labels words.txt")
        .exits(0)
        .says("Accuracy 100.00%");
}

#[test]
fn a_reference_gives_each_layers_noise() {
    let (sandbox, _) = with_samples("types/float-net", 30);
    sandbox.run("dunnock quantize model.tflite -c samples.npy -o m.tflite").exits(0);
    let found = evaluate(&sandbox, "-i samples.npy --reference model.tflite")["reference"].take();
    let ratios = Vec::from_iter(
        found["layers"].as_array().unwrap().iter().map(|layer| layer["snr_db"].as_f64().unwrap()),
    );
    assert!(
        ratios.len() >= 3 && ratios.iter().all(|ratio| (20.0..60.0).contains(ratio)),
        "{found}"
    );
    assert!(found["agreement"].as_f64() > Some(0.8), "{found}");
}

#[test]
fn run_writes_each_layers_output() {
    let sandbox = Sandbox::new();
    sandbox.run("dunnock run digits.tflite -i digits_samples.npy -o out --layers").exits(0);
    let count =
        String::from_utf8(sandbox.read("out/layers/index.csv")).unwrap().lines().count() - 1;
    assert_eq!(count, 5);
    assert_eq!(sandbox.read_npy("out/layers/layer_4.npy"), sandbox.read_npy("out/output_0.npy"));
}
