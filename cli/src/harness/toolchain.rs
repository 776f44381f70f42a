//! Compiles generated code against the runtime.
//!
//! Cargo builds the runtime once for each core, into a cache that all runs share. A model then takes
//! one call of `rustc` in a folder of its own, so runs neither wait for nor disturb each other.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use dunnock_compiler::Cpu;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::{Machine, sources};

/// The package through which Cargo builds the runtime.
const MANIFEST: &str = r#"[package]
name = "dunnock-harness"
edition = "2024"

[lib]
path = "lib.rs"

[dependencies]
dunnock = { path = "../crates/runtime", default-features = false, features = ["slot"] }

[workspace]

# A profile of its own, so that a user's settings for "release" do not replace these.
[profile.shipped]
inherits = "release"
opt-level = 3
lto = true
codegen-units = 1
panic = "abort"
"#;

/// How floats are passed and computed, as GCC's `-mfloat-abi` says it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum FloatAbi {
    /// Uses no FPU, and so no Helium; also links with softfp
    Soft,
    /// Uses the FPU, and passes floats as soft does
    Softfp,
    /// Uses the FPU
    Hard,
}

/// What to compile for. Firmware and exported libraries get their flags from here alone, so that a
/// library holds the code that `profile` measured.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Toolchain {
    /// The core with its Rust target, unless it is for this computer.
    core: Option<(Cpu, &'static str)>,
    abi: FloatAbi,
    strict_align: bool,
}

/// The built runtime.
#[derive(Default, Serialize, Deserialize)]
struct Libraries {
    runtime: PathBuf,
    /// Where its dependencies lie.
    folders: BTreeSet<PathBuf>,
}

impl Toolchain {
    /// For this computer.
    pub const HOST: Self = Self { core: None, abi: FloatAbi::Hard, strict_align: false };

    /// Without an `abi`, it is hard for a core that can have an FPU.
    pub fn new(cpu: Cpu, abi: Option<FloatAbi>, strict_align: bool) -> Result<Self> {
        let target = Machine::of(cpu)?.target;
        let (target, abi) = match (target.strip_suffix("hf"), abi) {
            // GCC too takes softfp for soft on these cores.
            (None, None | Some(FloatAbi::Soft | FloatAbi::Softfp)) => (target, FloatAbi::Soft),
            (None, Some(FloatAbi::Hard)) => bail!("{cpu} has no FPU; use `--float-abi soft`"),
            (Some(_), None | Some(FloatAbi::Hard)) => (target, FloatAbi::Hard),
            (Some(soft_target), Some(abi)) => (soft_target, abi),
        };
        Ok(Self { core: Some((cpu, target)), abi, strict_align })
    }

    /// How the code passes and computes floats.
    pub fn abi(&self) -> FloatAbi {
        self.abi
    }

    /// Compiles `main.rs` in `folder` and returns what the linker made of it, or for this computer a
    /// static library.
    pub fn compile(&self, folder: &Path, linker_arguments: &[String]) -> Result<Vec<u8>> {
        let output = folder.join("linked");
        let cache = cache_folder()?;
        let libraries = self.libraries(&cache)?;
        let mut rustc = tool("rustc", &cache);
        rustc.arg(folder.join("main.rs")).arg("-o").arg(&output);
        rustc.arg("--crate-name=dunnock_firmware");
        rustc.args(["--edition=2024", "--cap-lints=allow", "-Cpanic=abort", "-Ccodegen-units=1"]);
        rustc.args(self.target()).args(self.flags());
        rustc.args(self.core.is_none().then_some("--crate-type=staticlib"));
        rustc.args(linker_arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
        // As for release firmware, so that a fault which only the optimiser brings out shows too.
        rustc.args(["-Copt-level=3", "-Clto"]);
        rustc.arg(format!("--remap-path-prefix={}=", folder.display()));
        rustc.arg("-L").arg(folder).env("OUT_DIR", folder);
        rustc.arg(format!("--extern=dunnock={}", libraries.runtime.display()));
        rustc.args(libraries.folders.iter().map(|path| format!("-Ldependency={}", path.display())));
        output_of(&mut rustc).context("cannot build the model's firmware")?;
        Ok(fs::read(output)?)
    }

    fn target(&self) -> impl Iterator<Item = String> {
        self.core.map(|(_, target)| format!("--target={target}")).into_iter()
    }

    /// A core's name stands for all its options, whatever the target: an FPU, and on the larger
    /// cores one with double precision, which many chips leave out.
    fn flags(&self) -> Vec<String> {
        let Some((cpu, _)) = self.core else { return Vec::new() };
        let fpu = if self.abi == FloatAbi::Soft { "-fpregs" } else { "-fp64" };
        let alignment = if self.strict_align { ",+strict-align" } else { "" };
        vec![format!("-Ctarget-cpu={cpu}"), format!("-Ctarget-feature={fpu}{alignment}")]
    }

    fn libraries(&self, cache: &Path) -> Result<Libraries> {
        let version = output_of(tool("rustc", cache).arg("-vV"))?;
        self.require_target(cache)?;
        let mut hasher = DefaultHasher::new();
        (self, version).hash(&mut hasher);
        let root = cache.join(sources::fingerprint(MANIFEST));
        let record = root.join(format!("{:016x}.json", hasher.finish()));
        let recorded = || {
            let libraries: Libraries = serde_json::from_slice(&fs::read(&record).ok()?).ok()?;
            libraries.runtime.exists().then_some(libraries)
        };
        if let Some(libraries) = recorded() {
            return Ok(libraries);
        }

        let lock = File::create(cache.join("lock"))?;
        lock.lock()?;
        if let Some(libraries) = recorded() {
            return Ok(libraries);
        }
        if !root.exists() {
            unpack(cache, &root).with_context(|| format!("cannot write {}", root.display()))?;
        }
        let libraries =
            self.build_runtime(cache, &root).context("cannot build dunnock's runtime")?;
        fs::write(record, serde_json::to_vec(&libraries)?)?;
        Ok(libraries)
    }

    fn require_target(&self, cache: &Path) -> Result<()> {
        let Some((_, target)) = self.core else { return Ok(()) };
        let folder =
            output_of(tool("rustc", cache).args(["--print=target-libdir", "--target", target]))?;
        ensure!(
            fs::read_dir(folder.trim_end()).is_ok_and(|mut files| files.next().is_some()),
            "the Rust target {target} is not installed; install it with `rustup target add {target}`"
        );
        Ok(())
    }

    fn build_runtime(&self, cache: &Path, root: &Path) -> Result<Libraries> {
        let mut cargo = tool("cargo", &root.join("harness"));
        cargo.args([
            "build",
            "--profile=shipped",
            "--quiet",
            "--message-format=json-render-diagnostics",
        ]);
        cargo.args(self.target()).arg("--target-dir").arg(cache.join("target"));
        // This variable outranks every other source of flags, so the user's cannot get in.
        cargo.env("CARGO_ENCODED_RUSTFLAGS", self.flags().join("\x1f"));
        cargo.env_remove("CARGO_BUILD_TARGET");
        // The libraries must come from the compiler that will link them.
        cargo.env("RUSTC", "rustc");

        let mut libraries = Libraries::default();
        for message in Message::parse_stream(output_of(&mut cargo)?.as_bytes()) {
            let Message::CompilerArtifact(artifact) = message? else { continue };
            let Some(file) = artifact.filenames.first() else { continue };
            if artifact.target.name == "dunnock" {
                libraries.runtime = file.into();
            }
            libraries.folders.extend(file.parent().map(PathBuf::from));
        }
        Ok(libraries)
    }
}

/// The crates lie outside the harness's workspace, so that Cargo tells versions apart by their
/// full paths and they can share one target folder.
fn unpack(cache: &Path, root: &Path) -> io::Result<()> {
    let staging = tempfile::tempdir_in(cache)?;
    sources::write(&staging.path().join("crates"), sources::device_crates())?;
    let package = [
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", sources::lock_file()),
        ("lib.rs", "#![no_std]\n"),
    ];
    sources::write(&staging.path().join("harness"), &package)?;
    fs::rename(staging.path(), root)
}

fn cache_folder() -> Result<PathBuf> {
    let folder = match env::var_os("DUNNOCK_CACHE_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => std::path::absolute(folder)?,
        None => etcetera::choose_base_strategy()?.cache_dir().join("dunnock"),
    };
    fs::create_dir_all(&folder).with_context(|| {
        format!("cannot create the cache {}; name another in DUNNOCK_CACHE_DIR", folder.display())
    })?;
    Ok(folder)
}

/// Tools run in the cache, where no project's toolchain file or Cargo configuration applies.
fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).stdin(Stdio::null());
    command
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = match command.output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("building firmware needs `{name}`; install Rust from https://rustup.rs")
        }
        output => output.with_context(|| format!("cannot start `{name}`"))?,
    };
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{name}` failed:\n{}", messages.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}
