//! `dunnock export`: a static library and a header for C and C++.

mod archive;
mod header;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use dunnock_cli::harness::{Machine, Toolchain, sources, write_model};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Port, Program};

use super::Verdict;
use crate::model::{Model, cpu_parser};
use crate::text::identifier;
use crate::{files, terminal};

/// Joins the model with every library routine that it calls, into one relocatable object.
const LINKER_SCRIPT: &str = "SECTIONS {
  .text.NAME : { *(.text .text.*) }
  .rodata.NAME : { *(.rodata .rodata.*) }
  .data.NAME : { *(.data .data.*) }
  .bss.NAME : { *(.bss .bss.*) }
  /DISCARD/ : { *(.ARM.exidx*) *(.llvm*) *(.comment) *(.note.GNU-stack) }
}
";

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    model: Model,
    /// The core to build for
    #[arg(long, value_parser = cpu_parser())]
    cpu: Cpu,
    /// Write lib<name>.a and <name>.h to this folder
    #[arg(long, short, value_name = "DIR")]
    output_dir: PathBuf,
    /// The -mfloat-abi of your firmware [default: hard if the core can have an FPU]
    #[arg(long, value_name = "ABI")]
    float_abi: Option<FloatAbi>,
    /// The name of the files, and the prefix of every symbol [default: the model file's name]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FloatAbi {
    /// Needs no FPU; also links with softfp
    #[value(alias = "softfp")]
    Soft,
    /// Uses the FPU
    Hard,
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    valid.then(|| name.into()).ok_or("use a letter, and then letters, digits and underscores")
}

/// An input or output, with the word that names it in C.
struct Slot<'a> {
    word: String,
    port: &'a Port,
    writable: bool,
}

fn slots(program: &Program) -> Vec<Slot<'_>> {
    let sides = [("input", &program.inputs), ("output", &program.outputs)];
    let slots = sides.into_iter().flat_map(|(role, ports)| {
        ports.iter().enumerate().map(move |(index, port)| {
            let word = if ports.len() == 1 { role.into() } else { format!("{role}_{index}") };
            Slot { word, port, writable: role == "input" }
        })
    });
    slots.collect()
}

impl Export {
    pub fn execute(&self) -> Result<Verdict> {
        let name = self.name.clone().unwrap_or_else(|| identifier(&self.model.stem()));
        let (toolchain, abi) = self.toolchain()?;
        let program = self.model.compile(self.cpu)?;
        let message = format!("Building for {}; the first build takes a minute", self.cpu);
        let library = terminal::with_progress(message, || build(&program, &name, &toolchain))?;
        let built_for = format!("{} with -mfloat-abi={abi}", self.cpu);
        let header = header::write(&program, &name, &built_for)?;

        let outputs = [(format!("lib{name}.a"), library), (format!("{name}.h"), header.into())];
        files::write_all(&self.output_dir, &outputs)?;
        let [library, header] = outputs.map(|(file, _)| self.output_dir.join(file));
        let (library, header) = (library.display(), header.display());
        terminal::print(&format!("Wrote {library} and {header}, for {built_for}."))?;
        Ok(Verdict::Passed)
    }

    fn toolchain(&self) -> Result<(Toolchain<'static>, &'static str)> {
        let cpu = Some(self.cpu);
        let target = Machine::of(self.cpu)?.target;
        Ok(match (target.strip_suffix("hf"), self.float_abi) {
            (None, Some(FloatAbi::Hard)) => {
                bail!("{} has no FPU; use `--float-abi soft`", self.cpu)
            }
            (None, _) => (Toolchain { target, cpu }, "soft"),
            (Some(target), Some(FloatAbi::Soft)) => (Toolchain { target, cpu: None }, "soft"),
            // The other cores' names would also assume double precision.
            (Some(_), _) if !matches!(self.cpu, Cpu::CortexM4 | Cpu::CortexM33) => {
                (Toolchain { target, cpu: None }, "hard")
            }
            (Some(_), _) => (Toolchain { target, cpu }, "hard"),
        })
    }
}

fn build(program: &Program, name: &str, toolchain: &Toolchain<'_>) -> Result<Vec<u8>> {
    let mut functions = vec![
        ("run".to_owned(), "(arena: *mut Arena) -> i32 { unsafe { run(arena) } }".to_owned()),
        ("reset".to_owned(), "() { unsafe { reset() } }".to_owned()),
    ];
    functions.extend(slots(program).into_iter().map(|Slot { word, port, .. }| {
        (word, format!("(arena: *mut u8) -> *mut u8 {{ arena.wrapping_add({}) }}", port.span.start))
    }));
    let (mut source, mut symbols) = (String::new(), Vec::new());
    for (word, definition) in functions {
        writeln!(source, "#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}_{word}{definition}")?;
        symbols.push(format!("{name}_{word}"));
    }

    let folder = tempfile::tempdir()?;
    let files = [
        ("main.rs", include_str!("../../../firmware/library.rs")),
        ("symbols.rs", &source),
        ("library.ld", &LINKER_SCRIPT.replace("NAME", name)),
    ];
    sources::write(folder.path(), &files)?;
    write_model(folder.path(), program)?;
    let mut arguments =
        ["--relocatable", "--strip-debug", "-Tlibrary.ld"].map(String::from).to_vec();
    arguments.extend(symbols.iter().map(|symbol| format!("--undefined={symbol}")));
    archive::write(&toolchain.compile(folder.path(), &arguments)?, &symbols)
}
