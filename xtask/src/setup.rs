//! Finds out what is missing, says so, and installs it.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::command::{line, read, run};

/// A program, and its package under each of [`MANAGERS`].
pub struct Tool {
    program: &'static str,
    packages: [&'static str; 4],
}

pub const QEMU: Tool = Tool {
    program: xtask::launch::QEMU,
    packages: ["qemu-system-arm", "qemu-system-arm", "qemu-system-arm", "qemu"],
};

/// For the test that links an exported model into a C program.
pub const ARM_GCC: Tool = Tool {
    program: "arm-none-eabi-gcc",
    packages: [
        "gcc-arm-none-eabi libnewlib-arm-none-eabi",
        "arm-none-eabi-gcc-cs arm-none-eabi-gcc-cs-c++ arm-none-eabi-newlib",
        "arm-none-eabi-gcc arm-none-eabi-newlib",
        "gcc-arm-embedded",
    ],
};

/// For the tests that build such programs as users do.
pub const CMAKE: Tool = Tool { program: "cmake", packages: ["cmake make"; 4] };

/// For libFuzzer, which the fuzz target builds from source.
pub const HOST_CXX: Tool = Tool { program: "c++", packages: ["g++", "gcc-c++", "gcc", "gcc"] };

const MANAGERS: [(&str, &str); 4] = [
    ("apt-get", "install --yes --no-install-recommends"),
    ("dnf", "install --assumeyes"),
    ("pacman", "--sync --needed --noconfirm"),
    ("brew", "install"),
];

/// The target of the demo.
pub const CORTEX_M4: &str = "thumbv7em-none-eabihf";

/// The targets of all boards and tests.
pub fn targets() -> Vec<&'static str> {
    include_str!("../targets.txt").lines().collect()
}

/// Installs whichever of these are missing.
pub fn ensure(tools: &[Tool], targets: &[&str]) -> Result<()> {
    for tool in tools.iter().filter(|tool| !exists(tool.program)) {
        let program = tool.program;
        install(tool).with_context(|| format!("install {program} yourself, then try again"))?;
    }
    for target in targets {
        // A target can be there without rustup's knowing, and a second copy would clash with it.
        let query = ["--print", "target-libdir", "--target", target];
        if !Path::new(read(Command::new("rustc").args(query))?.trim()).is_dir() {
            let mut add = Command::new("rustup");
            announce(&format!("The Rust target {target}"), add.args(["target", "add", target]))
                .with_context(|| format!("install the Rust target {target}, then try again"))?;
        }
    }
    Ok(())
}

fn exists(program: &str) -> bool {
    Command::new(program).arg("--version").stdin(Stdio::null()).output().is_ok()
}

fn install(Tool { program, packages }: &Tool) -> Result<()> {
    let known = MANAGERS.iter().zip(packages).find(|((manager, _), _)| exists(manager));
    let (&(manager, verb), packages) = known.context("there is no package manager that I know")?;
    let needs_sudo = manager != "brew" && read(Command::new("id").arg("-u"))?.trim() != "0";
    let command = |words: &str| {
        let mut command = Command::new(if needs_sudo { "sudo" } else { manager });
        command.args(needs_sudo.then_some(manager)).args(words.split(' '));
        command
    };
    if manager == "apt-get" {
        // A fresh machine has no package lists.
        announce(program, &mut command("update"))?;
    }
    announce(program, &mut command(&format!("{verb} {packages}")))?;
    ensure!(exists(program), "{program} is still not on the PATH");
    Ok(())
}

fn announce(missing: &str, remedy: &mut Command) -> Result<()> {
    eprintln!("{missing} is missing. Running `{}`", line(remedy));
    run(remedy)
}
