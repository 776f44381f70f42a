//! `dunnock check`

use crate::support::{AWKWARD_NAME, Sandbox, awkward_model};

#[test]
fn a_good_model_gets_its_operators_and_sizes() {
    let sandbox = Sandbox::new();
    let result = sandbox.run("dunnock check digits.tflite --json").exits(0).json();
    let mut operators = result["operators"].as_array().unwrap().iter();
    assert_eq!(operators.find(|operator| operator["name"] == "CONV_2D").unwrap()["count"], 2);
    assert_eq!(result["inputs"][0]["shape"], serde_json::json!([1, 8, 8, 1]));

    let text = sandbox.run("dunnock check digits.tflite").exits(0).says("is compatible");
    text.says(&format!("RAM     {} bytes", result["ram_bytes"]))
        .says(&format!("Stack   {} bytes at most", result["stack_bytes"]))
        .says(&format!("Flash   {} bytes at most", result["flash_bytes"]));
}

#[test]
fn a_refusal_lists_every_problem() {
    let sandbox = Sandbox::of_case("refuse/two-custom-ops");
    let result = sandbox.run("dunnock check model.tflite --json").exits(1).json();
    let problems = result["problems"].as_array().unwrap();
    assert_eq!((&result["compatible"], problems.len()), (&false.into(), 2));

    let text = sandbox.run("dunnock check model.tflite").exits(1);
    let times = |field: &str| text.stdout.matches(problems[0][field].as_str().unwrap()).count();
    assert_eq!((times("message"), times("remedy")), (problems.len(), 1), "{}", text.stdout);
}

#[test]
fn a_slow_operator_in_a_loop_is_named_once() {
    let said =
        Sandbox::of_case("control/keras3-rnn").run("dunnock check model.tflite").exits(0).stdout;
    let slow = Vec::from_iter(said.lines().filter(|line| line.starts_with("Slow")));
    assert!(slow.iter().any(|line| line.contains("of subgraph")), "{said}");
    assert!(slow.iter().all(|line| said.matches(line).count() == 1), "{said}");
}

#[test]
fn the_smallest_budget_is_named_and_works() {
    let sandbox = Sandbox::new();
    for memory in ["ram", "flash"] {
        let with = |command: &str, budget: u64| {
            sandbox.run(&format!("dunnock {command} digits.tflite --{memory}-budget {budget}"))
        };
        let refusal = with("check --json", 16).exits(1).json();
        let smallest = refusal[format!("smallest_{memory}_budget")].as_u64().unwrap();
        with("check", smallest - 1).exits(1).says(&format!("{smallest} bytes"));
        with("run --input seven.png", smallest).exits(0).says("largest at 7");
    }
}

#[test]
fn a_file_that_is_no_model_is_named() {
    let sandbox = Sandbox::new();
    for file in ["missing.tflite", "seven.png", "."] {
        sandbox.run(&format!("dunnock check {file}")).exits(1).says(file);
        let result = sandbox.run(&format!("dunnock check {file} --json")).exits(1).json();
        assert_eq!(result["compatible"], false);
    }
}

#[test]
fn names_stay_text_on_a_terminal_and_in_json() {
    let sandbox = Sandbox::new();
    sandbox.write("awkward.tflite", awkward_model());
    let text = sandbox.run("dunnock check awkward.tflite").exits(0).says("??/\\n</style>").stdout;
    assert!(!text.contains('\u{1b}'));
    let result = sandbox.run("dunnock check awkward.tflite --json").json();
    assert_eq!(result["inputs"][0]["name"], AWKWARD_NAME);
}
