//! The project's own commands: `cargo xtask`.

mod bench;
mod setup;

use std::panic::resume_unwind;
use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use xtask::command::{cargo, run};
use xtask::project::Project;
use xtask::qemu::Qemu;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo                  Classify digits on a Cortex-M4 in QEMU
  test [FILTER]         Build every board and run every test, those in QEMU too
  lint                  Check the formatting, clippy and rustdoc of every project
  bench DIR [CORE ...]  Profile the models in DIR beside TensorFlow Lite Micro, as Markdown
  setup                 Only install QEMU, the Arm C compiler and the Rust targets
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
            setup::ensure(&[setup::QEMU], &setup::TARGETS)?;
            bench::run(Path::new(folder), cores)?;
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
    setup::ensure(&[setup::QEMU, setup::ARM_GCC], &setup::TARGETS)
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
        let build = |board: &Project| {
            eprintln!("Building {}", board.folder.display());
            run(&mut board.cargo(&["build", "--release"]))
        };
        side_by_side(
            || run(&mut cargo(&["test", "--workspace", "--no-run"])),
            || Project::boards()?.iter().try_for_each(build),
        )?;
    }
    run(cargo(&["test", "--workspace", "--no-fail-fast", "--", "--include-ignored"]).args(filter))
}

fn lint() -> Result<()> {
    setup::ensure(&[], &setup::TARGETS)?;
    side_by_side(lint_workspace, lint_firmware)
}

fn lint_workspace() -> Result<()> {
    run(&mut cargo(&["fmt", "--check"]))?;
    run(cargo(&["clippy", "--workspace", "--all-targets", "--all-features"]).args(STRICT))?;
    let mut doc = cargo(&["doc", "--workspace", "--all-features", "--no-deps"]);
    run(doc.env("RUSTDOCFLAGS", "--deny warnings"))?;
    // The assembly and the code around it are compiled only for the cores that run them.
    for target in setup::TARGETS {
        run(cargo(&["clippy", "--package", "dunnock-kernels", "--target", target]).args(STRICT))?;
    }
    let fuzz = ["--manifest-path", "fuzz/Cargo.toml"];
    run(cargo(&["fmt", "--check"]).args(fuzz))?;
    run(cargo(&["clippy", "--no-default-features", "--target-dir", "target"])
        .args(fuzz)
        .args(STRICT))
}

fn lint_firmware() -> Result<()> {
    for project in
        Project::boards()?.into_iter().chain([Project::for_tests(), Project::for_loops()])
    {
        eprintln!("Checking {}", project.folder.display());
        run(&mut project.cargo(&["fmt", "--check", "--all"]))?;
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
