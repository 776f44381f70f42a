//! Builds the fuzz target with libFuzzer's coverage, and runs it from the conformance models.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use xtask::command::{cargo, root, run};

/// What `cargo fuzz --sanitizer none` would pass.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// Fails on the first file that breaks the compiler, and leaves that in `fuzz/artifacts`.
pub fn for_seconds(seconds: u32) -> Result<()> {
    let folder = root().join("fuzz");
    fs::create_dir_all(folder.join("artifacts"))?;
    fs::create_dir_all(folder.join("corpus"))?;
    seed(&root().join("tests/conformance"), &folder.join("corpus"))?;

    // Naming the target keeps the flags from build scripts.
    let mut fuzzer = cargo(&["run", "--target=host-tuple", "--target-dir=../target/fuzz", "--"]);
    fuzzer.current_dir(folder).env("CARGO_ENCODED_RUSTFLAGS", COVERAGE.replace(' ', "\x1f"));
    fuzzer.args(["corpus", "-artifact_prefix=artifacts/", "-max_len=8192", "-timeout=60"]);
    fuzzer.args(["-verbosity=0", "-print_final_stats=1"]);
    run(fuzzer.arg(format!("-max_total_time={seconds}")))
}

/// Copies each model below `cases` into `corpus`, under the name of its case, and small ones as C arrays too.
fn seed(cases: &Path, corpus: &Path) -> Result<()> {
    for entry in fs::read_dir(cases)? {
        let path = entry?.path();
        if path.is_dir() {
            seed(&path, corpus)?;
        } else if path.ends_with("model.tflite") || path.ends_with("model.onnx") {
            let (name, model) = (cases.file_name().context("no name")?, fs::read(path)?);
            fs::write(corpus.join(name), &model)?;
            if model.len() < 600 {
                let bytes = format!("{model:?}").replace('[', "{").replace(']', "}");
                fs::write(
                    corpus.join(name).with_extension("h"),
                    format!("char model[] = {bytes};"),
                )?;
            }
        }
    }
    Ok(())
}
