use std::time::SystemTime;

use tempfile::{TempDir, tempdir};

use super::*;

const THERMAL: &str = "../board-examples/models/thermal.tflite";
const DIGITS: &str = "../board-examples/models/digits.tflite";

/// What a build for `triple` tells Cargo, or its error.
fn run(build: Build, folder: &TempDir, triple: &str) -> Result<Vec<String>, String> {
    let (target, mut told) =
        (Toolchain { triple: triple.into(), ..Toolchain::default() }, Vec::new());
    let result = build.compile_into(folder.path(), &target, &mut |line| told.push(line));
    result.map(|()| told).map_err(|error| error.to_string())
}

fn refusal(build: Build) -> String {
    let folder = tempdir().unwrap();
    let message = run(build, &folder, "").unwrap_err();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "a refusal wrote a file");
    message
}

#[test]
fn cargo_watches_the_model_and_its_labels() {
    let labels = "../board-examples/models/thermal_labels.txt";
    let told = run(Build::new(THERMAL).labels(labels), &tempdir().unwrap(), "").unwrap();
    assert_eq!(told, [THERMAL, labels].map(|path| format!("rerun-if-changed={path}")));
}

#[test]
fn armv8m_warns_until_its_core_is_named() {
    let warnings =
        |build| run(build, &tempdir().unwrap(), "thumbv8m.main-none-eabi").unwrap().split_off(1);
    assert!(
        warnings(Build::new(THERMAL))[0].starts_with("warning=thermal: thumbv8m.main does not say")
    );
    assert_eq!(warnings(Build::new(THERMAL).cpu(Cpu::CortexM33)), [""; 0]);
}

#[test]
fn slow_layers_share_one_warning() {
    let build = Build::new("../tests/conformance/control/keras3-gru/model.tflite");
    let told = run(build, &tempdir().unwrap(), "thumbv7m-none-eabi").unwrap();
    assert_eq!(told.len(), 2);
    assert_eq!(
        told[1].matches("FULLY_CONNECTED (operator 1 of subgraph 2)").count(),
        1,
        "{told:?}"
    );
}

#[test]
fn a_section_for_loops_that_stays_empty_gets_a_warning() {
    let warnings = |bytes, triple| {
        let build = Build::new(DIGITS).loops_section(".itcm", bytes);
        run(build, &tempdir().unwrap(), triple).unwrap().split_off(1).concat()
    };
    assert_eq!(warnings(4096, "thumbv7em-none-eabihf") + &warnings(4096, ""), "");
    assert!(
        warnings(8, "thumbv7em-none-eabihf").contains(".itcm: the model has no loop that fits")
    );
    assert!(warnings(4096, "thumbv6m-none-eabi").contains("all models share their loops"));
}

#[test]
fn a_second_model_needs_a_name_of_its_own() {
    let folder = tempdir().unwrap();
    run(Build::new(THERMAL), &folder, "").unwrap();
    let message = run(Build::new(DIGITS).name("Thermal"), &folder, "").unwrap_err();
    assert!(message.contains(THERMAL) && message.contains("`Build::name`"), "{message}");
    run(Build::new(DIGITS), &folder, "").unwrap();
}

#[test]
fn a_failed_build_leaves_its_name_free_for_another_try() {
    let folder = tempdir().unwrap();
    let message = run(Build::new(DIGITS).ram_budget(16), &folder, "").unwrap_err();
    assert!(message.starts_with(DIGITS) && message.contains("smallest budget"), "{message}");
    run(Build::new(DIGITS), &folder, "").unwrap();
}

#[test]
fn a_budget_that_fails_on_the_host_says_how_to_plan_for_the_core() {
    let tight = || Build::new(DIGITS).flash_budget(16);
    assert!(refusal(tight()).contains("`Build::cpu`"));
    assert!(!refusal(tight().cpu(Cpu::CortexM4)).contains("`Build::cpu`"));
}

#[test]
fn each_refusal_names_its_cause() {
    assert!(refusal(Build::new("absent.tflite")).starts_with("absent.tflite: cannot read this"));
    assert!(refusal(Build::new("a\ncargo::warning=b")).starts_with("Cargo cannot watch the path"));
    assert!(refusal(Build::new(THERMAL).name("../up")).contains("cannot name a module's files"));
    for name in ["", "itcm", ".a b", ".a\"]", &".a".repeat(17)] {
        assert!(refusal(Build::new(THERMAL).weights_section(name)).contains("a link section"));
        assert!(refusal(Build::new(THERMAL).loops_section(name, 99)).contains("a link section"));
    }
    assert!(refusal(Build::new(THERMAL).flash_budget(8)).contains("flash budget of 8 bytes"));
    assert!(refusal(Build::new(THERMAL).labels(DIGITS)).contains("not UTF-8"));
}

#[test]
fn an_unchanged_file_keeps_its_date() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.rs");
    let write = |text: &str| {
        write_if_changed(
            folder.path(),
            &GeneratedFile { name: "model.rs".into(), bytes: text.into() },
        )
        .unwrap();
        fs::metadata(&path).unwrap().modified().unwrap()
    };
    write("one");
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    assert_eq!(write("one"), SystemTime::UNIX_EPOCH);
    assert_ne!(write("two"), SystemTime::UNIX_EPOCH);
}

#[test]
fn an_lstm_over_several_steps_builds_once_its_state_is_chosen() {
    let lstm = || Build::new("../tests/conformance/state/lstm-int8-clip/model.tflite");
    let message = refusal(lstm());
    assert!(
        message.contains("LstmState::Reset") && message.contains("LstmState::Keep"),
        "{message}"
    );
    for build in [
        lstm().lstm_state(LstmState::Reset),
        lstm().lstm_state(LstmState::Keep),
        Build::new(DIGITS).lstm_state(LstmState::Reset),
    ] {
        run(build, &tempdir().unwrap(), "").unwrap();
    }
}

#[test]
fn a_signature_and_a_shape_reach_the_importer() {
    assert!(refusal(Build::new(DIGITS).signature("other")).contains("\"other\""));
    let open = || Build::new("../tests/conformance/refuse/unknown-image-size/model.tflite");
    assert!(refusal(open()).contains("`Build::input_shape`"));
    run(open().input_shape([1, 8, 8, 3]), &tempdir().unwrap(), "").unwrap();
}
