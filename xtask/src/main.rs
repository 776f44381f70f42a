//! The project's own commands: `cargo xtask`.

mod bench;
mod fuzz;
mod setup;

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xtask::command::{cargo, run};
use xtask::project::Project;
use xtask::qemu::Qemu;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo                  Classify digits on a Cortex-M4 in QEMU
  test [FILTER]         Build every board and run every test, those in QEMU too
  lint                  Check the formatting, clippy and rustdoc of every project
  fuzz SECONDS          Feed the compiler with mutated models
  bench DIR [CORE ...]  Profile the models in DIR beside TensorFlow Lite Micro, as Markdown,
                        and renew the README's table if DIR has the seven benchmark models
  setup                 Only install QEMU, the Arm C compiler, CMake and the Rust targets
  qemu MACHINE FIRMWARE [QEMU OPTION ...]
                        Run firmware and decode its defmt log; the boards' Cargo runner

Each command first installs what it needs and does not find.";

const STRICT: [&str; 3] = ["--", "--deny", "warnings"];

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo()?,
        ["test", ref filter @ ..] => test(filter)?,
        ["lint"] => lint()?,
        ["bench", folder, ref cores @ ..] => {
            setup::ensure(&[setup::QEMU], &setup::targets())?;
            bench::run(Path::new(folder), cores)?;
        }
        ["fuzz", seconds] => {
            setup::ensure(&[setup::HOST_CXX], &[])?;
            fuzz::for_seconds(seconds.parse().context("SECONDS must be a whole number")?)?;
        }
        ["setup"] => set_up_everything()?,
        ["qemu", machine, firmware, ref options @ ..] => {
            emulate(machine, Path::new(firmware), options)?
        }
        ["help" | "--help" | "-h"] => println!("{USAGE}"),
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn set_up_everything() -> Result<()> {
    setup::ensure(&[setup::QEMU, setup::ARM_GCC, setup::CMAKE], &setup::targets())
}

fn demo() -> Result<()> {
    setup::ensure(&[setup::QEMU], &[setup::CORTEX_M4])?;
    emulate("mps2-an386", &Project::board("mps2-an386").build("digits", &["--release"])?, &[])
}

fn emulate(machine: &str, firmware: &Path, options: &[&str]) -> Result<()> {
    setup::ensure(&[setup::QEMU], &[])?;
    let mut qemu = Qemu::with_defmt(machine, firmware, options)?;
    // A sensor loop is silent for as long as nothing happens.
    qemu.patience = Duration::MAX;
    qemu.finish().map(drop)
}

fn test(filter: &[&str]) -> Result<()> {
    set_up_everything()?;
    if filter.is_empty() {
        side_by_side(|| run(&mut cargo(&["test", "--workspace", "--no-run"])), build_firmware)?;
    }
    run(cargo(&["test", "--workspace", "--no-fail-fast", "--", "--include-ignored"]).args(filter))
}

/// Fails unless all firmware has shared one build of the compiler, which is the slowest of its crates.
fn build_firmware() -> Result<()> {
    let mut compilers = BTreeSet::new();
    for project in Project::boards()?.into_iter().chain([Project::for_tests()]) {
        eprintln!("Building {}", project.folder.display());
        let artifacts = project.artifacts(&["--release"])?.into_iter();
        let builds = artifacts.filter(|artifact| artifact.target.name == "dunnock_compiler");
        compilers.extend(builds.map(|artifact| artifact.filenames));
        ensure!(
            compilers.len() == 1,
            "{} needs another build of the compiler; compare `cargo tree --edges build,features` there \
             with the other boards'",
            project.folder.display()
        );
    }
    Ok(())
}

fn lint() -> Result<()> {
    setup::ensure(&[], &setup::targets())?;
    side_by_side(lint_workspace, lint_firmware)
}

fn lint_workspace() -> Result<()> {
    run(&mut cargo(&["fmt", "--check"]))?;
    run(cargo(&["clippy", "--workspace", "--all-targets", "--all-features"]).args(STRICT))?;
    let mut doc = cargo(&["doc", "--workspace", "--all-features", "--no-deps"]);
    run(doc.env("RUSTDOCFLAGS", "--deny warnings"))?;
    // The assembly and the code around it are compiled only for the cores that run them.
    let mut kernels = cargo(&["clippy", "--package=dunnock-kernels", "--no-default-features"]);
    // A hard-float target has the same code as its soft-float one.
    let targets = setup::targets().into_iter().filter(|target| !target.ends_with("hf"));
    run(kernels.args(targets.flat_map(|target| ["--target", target])).args(STRICT))?;
    let fuzz = ["--manifest-path", "fuzz/Cargo.toml"];
    run(cargo(&["fmt", "--check"]).args(fuzz))?;
    run(cargo(&["clippy", "--no-default-features", "--target-dir", "target"])
        .args(fuzz)
        .args(STRICT))
}

fn lint_firmware() -> Result<()> {
    let check_format = |project: &Project| {
        eprintln!("Checking {}", project.folder.display());
        run(&mut project.cargo(&["fmt", "--check", "--all"]))
    };
    for board in Project::boards()? {
        check_format(&board)?;
        board.lint_build()?;
    }
    for project in [Project::for_tests(), Project::for_loops()] {
        check_format(&project)?;
        run(project.cargo(&["clippy", "--release", "--all-features"]).args(STRICT))?;
    }
    Ok(())
}

/// Firmware has a target folder of its own, and its builds are long chains that leave a core idle.
fn side_by_side(
    workspace: impl FnOnce() -> Result<()> + Send,
    firmware: impl FnOnce() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let workspace = scope.spawn(workspace);
        let firmware = firmware();
        workspace.join().unwrap_or_else(|panic| resume_unwind(panic)).and(firmware)
    })
}
