//! `dunnock new`

use std::fs;

use dunnock_tests::model::Tensor;

use crate::support::{Outcome, Sandbox, choose_in_open_model, identity_model, repository};

/// Runs Cargo in the sandbox's project. It shares the board examples' target folder.
fn cargo(sandbox: &Sandbox, folder: &str, words: &str) -> Outcome {
    let mut cargo = sandbox.command(&format!("cargo {words}"));
    cargo.current_dir(sandbox.path(folder)).env_remove("RUSTFLAGS");
    cargo.env("CARGO_TARGET_DIR", repository().join("board-examples/target"));
    let outcome = Outcome::of(&mut cargo);
    let warns = |line: &&str| line.starts_with("warning") && !line.contains("general kernel");
    assert_eq!(outcome.stderr.lines().find(warns), None, "{}", outcome.stderr);
    outcome
}

fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    let text = String::from_utf8(sandbox.read(file)).unwrap();
    assert!(text.contains(from), "{file} lacks {from}");
    sandbox.write(file, text.replace(from, to));
}

/// Has a project use this repository's crates instead of its copies, and so the boards' builds of them.
fn share_builds(sandbox: &Sandbox, folder: &str) {
    let crates = format!("\"{}/", repository().display()).replace('\\', "/");
    edit(sandbox, &format!("{folder}/Cargo.toml"), "\"dunnock/", &crates);
    let lock = repository().join("board-examples/microbit/Cargo.lock");
    fs::copy(lock, sandbox.path(&format!("{folder}/Cargo.lock"))).unwrap();
}

/// What the firmware prints for the int8 samples in a `.npy` file.
fn printed(sandbox: &Sandbox, file: &str) -> String {
    let (shape, bytes) = sandbox.read_npy(file);
    let values = Vec::from_iter(bytes.into_iter().map(u8::cast_signed));
    let samples = values.chunks(values.len() / shape[0] as usize);
    samples.map(|sample| format!("output: {sample:?}\n")).collect()
}

#[test]
#[ignore = "needs QEMU"]
fn a_new_project_prints_the_hosts_answer_and_its_label() {
    let sandbox = Sandbox::new();
    sandbox.run("dunnock run digits.tflite --input seven.png -o out").exits(0);
    let options = "--input seven.png --labels digits_labels.txt";
    sandbox
        .run(&format!("dunnock new test --board mps2-an386 --model digits.tflite {options}"))
        .exits(0);
    share_builds(&sandbox, "test");
    let expected = printed(&sandbox, "out/output_0.npy") + "label: seven\n";
    assert_eq!(cargo(&sandbox, "test", "run --release").exits(0).stdout, expected);
}

#[test]
#[ignore = "needs QEMU"]
fn the_dev_profile_runs_a_model_that_fills_the_ram_and_an_overflow_faults() {
    let sandbox = Sandbox::of_case("faults/debug-stack-microbit");
    sandbox
        .run("dunnock new full --board microbit --model model.tflite --input input_0.npy --ram-budget 13KB")
        .exits(0);
    share_builds(&sandbox, "full");
    assert_eq!(cargo(&sandbox, "full", "run").exits(0).stdout, printed(&sandbox, "output_0.npy"));

    let waste = "core::hint::black_box(&mut [0u8; 4096]);\n    for sample";
    edit(&sandbox, "full/src/main.rs", "for sample", waste);
    let outcome = cargo(&sandbox, "full", "run").says("Lockup");
    assert!(outcome.code != Some(0) && outcome.stdout.is_empty(), "{}", outcome.stdout);
}

#[test]
#[ignore = "builds the compiler"]
fn cargo_test_runs_a_stream_on_the_host_from_the_projects_own_copies() {
    let sandbox = Sandbox::of_case("state/svdf-int8-state");
    sandbox
        .run("dunnock new stream --board microbit --model model.tflite --input input_0.npy")
        .exits(0);
    let recorded =
        printed(&sandbox, "output_0.npy").replace("output: ", "Ok(").replace('\n', ")\n");
    assert_eq!(sandbox.read("stream/host-tests/expected.txt"), recorded.as_bytes());
    cargo(&sandbox, "stream", "test").exits(0).says("1 passed");

    edit(&sandbox, "stream/src/model.rs", "[sample]", "[sample / 2]");
    cargo(&sandbox, "stream", "test").exits(101).says("1 failed");
}

#[test]
#[ignore = "needs QEMU"]
fn a_project_is_built_with_the_choices_that_new_was_given() {
    let sandbox = Sandbox::new();
    let choices = choose_in_open_model(&sandbox);
    sandbox.write("x.csv", "1,2,3,4,5,0.5");
    let mut new = sandbox.command("dunnock new open --board microbit --model open.tflite -i x.csv");
    Outcome::of(new.args(choices)).exits(0);
    share_builds(&sandbox, "open");
    cargo(&sandbox, "open", "run").exits(0).says("output: [1.0, 4.0, 9.0, 16.0, 25.0, 0.25]");
}

#[test]
#[ignore = "needs QEMU"]
fn a_project_pushes_rows_after_its_other_inputs() {
    let sandbox = Sandbox::of_case("nets/two-inputs-two-outputs");
    let options = "--model model.tflite -i 0=input_0.npy -i 1=input_1.npy --input-by-rows";
    sandbox.run(&format!("dunnock new rows --board microbit {options}")).exits(0);
    share_builds(&sandbox, "rows");
    let outcome = cargo(&sandbox, "rows", "run").exits(0);
    for line in printed(&sandbox, "output_0.npy").lines() {
        assert!(outcome.stdout.contains(line.trim_start_matches("output: ")), "{}", outcome.stdout);
    }
}

#[test]
fn a_project_needs_to_know_what_an_lstm_starts_from() {
    let sandbox = Sandbox::of_case("state/lstm-sequence");
    let new = "dunnock new lstm --board pico --model model.tflite";
    sandbox.run(new).exits(1).says("--lstm-state reset").says("--lstm-state keep");
    assert!(!sandbox.path("lstm").exists());
    sandbox.run(&format!("{new} --lstm-state keep")).exits(0);
    assert!(String::from_utf8(sandbox.read("lstm/build.rs")).unwrap().contains("LstmState::Keep)"));
}

#[test]
fn nothing_is_written_to_a_folder_that_has_one_of_the_files() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("mine/src")).unwrap();
    sandbox.write("mine/src/main.rs", "// Mine");
    sandbox
        .run("dunnock new mine --board pico --model digits.tflite")
        .exits(1)
        .says("main.rs exists");
    assert_eq!(sandbox.read("mine/src/main.rs"), b"// Mine");
    assert_eq!(fs::read_dir(sandbox.path("mine")).unwrap().count(), 1);
}

#[test]
fn a_refusal_leaves_no_folder() {
    let sandbox = Sandbox::new();
    for option in ["--ram-budget 16", "--labels thermal_labels.txt", "--input digits_labels.txt"] {
        sandbox
            .run(&format!("dunnock new small --board pico --model digits.tflite {option}"))
            .exits(1);
        assert!(!sandbox.path("small").exists(), "{option}");
    }
}

#[test]
fn every_example_board_is_offered_with_the_examples_settings() {
    let sandbox = Sandbox::new();
    let examples = fs::read_dir(repository().join("board-examples")).unwrap();
    let examples = examples.map(|entry| entry.unwrap().path());
    let boards: Vec<_> = examples.filter(|folder| folder.join("memory.x").exists()).collect();
    assert!(!boards.is_empty());
    for example in boards {
        let board = example.file_name().unwrap().to_str().unwrap();
        sandbox.run(&format!("dunnock new {board} --board {board} --model digits.tflite")).exits(0);
        let lines = |folder: &std::path::Path, file| fs::read_to_string(folder.join(file)).unwrap();
        assert!(lines(&sandbox.path(board), "memory.x").ends_with(&lines(&example, "../stack.x")));
        assert!(lines(&example, "memory.x").contains("INCLUDE ../stack.x"), "{board}");
        let shared = [
            ("memory.x", "RAM   :"),
            ("Cargo.toml", "opt-level"),
            (".cargo/config.toml", "target ="),
            // Cargo ignores a quoted target that has a dot in it.
            (".cargo/config.toml", "[target"),
            ("Cargo.toml", "-hal"),
            ("Cargo.toml", "embassy"),
            ("Cargo.toml", "metapac"),
            (".cargo/config.toml", "picotool"),
            ("memory.x", "start_block"),
        ];
        for (ours, theirs) in
            [("src/console.rs", "../console.rs"), ("src/clocks.rs", "src/clocks.rs")]
        {
            if sandbox.path(board).join(ours).exists() {
                assert_eq!(lines(&sandbox.path(board), ours), lines(&example, theirs));
            }
        }
        for (file, word) in shared {
            let (ours, theirs) = (lines(&sandbox.path(board), file), lines(&example, file));
            for line in ours.lines().filter(|line| line.contains(word)) {
                let line = line.split(", features").next().unwrap();
                assert!(theirs.contains(line), "{board}/{file} lacks {line}");
            }
        }
    }
}

#[test]
fn a_model_too_large_for_the_dtcm_goes_in_the_axi_sram() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.tflite", identity_model(&[Tensor::int8(&[1, 200_000], 0.1, 0)]));
    sandbox.run("dunnock new small --board stm32h743 --model digits.tflite").exits(0);
    sandbox
        .run("dunnock new large --board stm32h743 --model wide.tflite")
        .exits(0)
        .says("slower RAM");
    for (folder, ram) in
        [("small", "0x20000000, LENGTH = 128K"), ("large", "0x24000000, LENGTH = 512K")]
    {
        let script = String::from_utf8(sandbox.read(&format!("{folder}/memory.x"))).unwrap();
        assert!(script.contains(ram), "{script}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn a_project_listens_to_its_recording() {
    let (sandbox, wake) = (Sandbox::new(), crate::streams::WAKE);
    sandbox.run(&format!("dunnock run {wake} --input wake.wav -o out")).exits(0);
    sandbox
        .run(&format!("dunnock new ear --board mps2-an386 --model {wake} --input wake.wav"))
        .exits(0);
    share_builds(&sandbox, "ear");
    let lines = cargo(&sandbox, "ear", "run --release").exits(0).stdout;
    assert!(
        lines.lines().count() > 20 && printed(&sandbox, "out/output_0.npy").starts_with(&lines),
        "{lines}"
    );
}

#[test]
fn a_project_gets_every_file_of_an_onnx_model() {
    let sandbox = Sandbox::of_case("onnx/unet");
    sandbox.run("dunnock new net --board mps2-an386 --model model.onnx --channels-last").exits(0);
    assert_eq!(sandbox.read("net/models/model.onnx.data"), sandbox.read("model.onnx.data"));
    let script = String::from_utf8(sandbox.read("net/build.rs")).unwrap();
    assert!(
        script.contains("models/model.onnx") && script.contains(".channels_last()"),
        "{script}"
    );
}
