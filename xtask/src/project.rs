//! Firmware projects, which lie outside the workspace because their targets and chips conflict.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};

use crate::command::{cargo, read, root};

/// A Cargo project that sets its own target.
pub struct Project {
    /// Its folder, from the root of the repository.
    pub folder: PathBuf,
}

impl Project {
    /// The board example in the folder `name`.
    pub fn board(name: &str) -> Self {
        Self { folder: ["board-examples", name].iter().collect() }
    }

    /// Every board example, in order of name.
    pub fn boards() -> Result<Vec<Self>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(root().join("board-examples"))? {
            let entry = entry?;
            if entry.path().join("memory.x").exists() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names.iter().map(|name| Self::board(name)).collect())
    }

    /// The firmware that only the tests run.
    pub fn for_tests() -> Self {
        Self { folder: "tests/firmware/device".into() }
    }

    /// The firmware that runs the cases of the tuned loops.
    pub fn for_loops() -> Self {
        Self { folder: "tests/loops/device".into() }
    }

    /// Cargo, in the project's folder. All projects share one target folder.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = cargo(arguments);
        command.current_dir(root().join(&self.folder));
        command.env("CARGO_TARGET_DIR", root().join("board-examples/target"));
        // Each of these would replace what the project's own configuration says.
        for name in ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_TARGET", "DEFMT_LOG"] {
            command.env_remove(name);
        }
        command
    }

    /// Builds one binary with any further Cargo `options`, and gives the path of its ELF file.
    pub fn build(&self, binary: &str, options: &[&str]) -> Result<PathBuf> {
        let artifacts = self.artifacts(&[&["--bin", binary], options].concat())?;
        let executable = artifacts.into_iter().find_map(|artifact| artifact.executable);
        Ok(executable.context("Cargo named no executable")?.into())
    }

    /// Fails if clippy warns of anything. It lints during a build, which reuses the builds of the
    /// dependencies, where `cargo clippy` would go through every HAL again.
    pub fn lint_build(&self) -> Result<()> {
        let mut build = self.cargo(&["build", "--release", "--message-format=json"]);
        let output = build
            .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
            .stderr(Stdio::inherit())
            .output()?;
        let mut findings = String::new();
        for message in Message::parse_stream(output.stdout.as_slice()) {
            if let Message::CompilerMessage(finding) = message? {
                findings += &finding.to_string();
            }
        }
        ensure!(
            output.status.success() && findings.is_empty(),
            "{} fails clippy:\n{findings}",
            self.folder.display()
        );
        Ok(())
    }

    /// Builds with Cargo `options`, and gives what came of each crate.
    pub fn artifacts(&self, options: &[&str]) -> Result<Vec<Artifact>> {
        let build = ["build", "--message-format=json-render-diagnostics"];
        let mut artifacts = Vec::new();
        for message in Message::parse_stream(read(self.cargo(&build).args(options))?.as_bytes()) {
            if let Message::CompilerArtifact(artifact) = message? {
                artifacts.push(artifact);
            }
        }
        Ok(artifacts)
    }
}
