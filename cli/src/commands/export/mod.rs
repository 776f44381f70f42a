//! `dunnock export`: a static library and a header for C and C++.

mod archive;
mod header;
mod interface;
mod library;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dunnock_cli::harness::{FloatAbi, Toolchain};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Target};

use super::Verdict;
use crate::model::{Model, cpu_parser, expect_lstm_state};
use crate::text::identifier;
use crate::{files, terminal};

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
    /// Make no unaligned access, for UNALIGN_TRP or an arena in an STM32's SDRAM
    #[arg(long)]
    strict_align: bool,
    /// The name of the files, and the prefix of every symbol [default: the model file's name]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    valid.then(|| name.into()).ok_or("use a letter, and then letters, digits and underscores")
}

impl Export {
    pub fn execute(&self) -> Result<Verdict> {
        let name = self.name.clone().unwrap_or_else(|| identifier(&self.model.stem()));
        let (library_file, header_file) = (format!("lib{name}.a"), format!("{name}.h"));
        self.check_replaceable(&library_file, |file| library::is_ours(file, &name))?;
        self.check_replaceable(&header_file, header::is_ours)?;

        let toolchain = Toolchain::new(self.cpu, self.float_abi, self.strict_align)?;
        let options = self.model.options(self.target(toolchain.abi()))?;
        let program = self.model.compile_file(&self.model.read()?, &options)?;
        expect_lstm_state(&program)?;
        let message = format!("Building for {}; the first build takes longer", self.cpu);
        let library =
            terminal::with_progress(message, || library::build(&program, &name, &toolchain))?;
        let abi = format!("{:?}", toolchain.abi()).to_lowercase();
        let alignment = if self.strict_align { " -mno-unaligned-access" } else { "" };
        let built_for = format!("{} with -mfloat-abi={abi}{alignment}", self.cpu);
        let header = header::write(&program, &options.choices, &name, &built_for)?;

        let outputs = [(library_file, library), (header_file, header.into())];
        files::write_all(&self.output_dir, &outputs)?;
        let [library, header] = outputs.map(|(file, _)| self.output_dir.join(file));
        let (library, header) = (library.display(), header.display());
        terminal::print(&format!("Wrote {library} and {header}, for {built_for}."))?;
        Ok(Verdict::Passed)
    }

    fn check_replaceable(&self, file: &str, is_ours: impl Fn(&[u8]) -> bool) -> Result<()> {
        let path = self.output_dir.join(file);
        // `write_all` refuses whatever is not a plain file.
        ensure!(
            !path.is_file() || is_ours(&files::read(&path, u32::MAX.into())?),
            "{} is not from dunnock, so nothing was written; choose another `--name` or \
             `--output-dir`",
            path.display()
        );
        Ok(())
    }

    fn target(&self, abi: FloatAbi) -> Target {
        let mut target = Target { strict_align: self.strict_align, ..self.cpu.into() };
        target.fpu &= abi != FloatAbi::Soft;
        if target.isa == Isa::Helium && !target.fpu {
            target.isa = Isa::Dsp;
            terminal::note(
                "soft-float firmware leaves Helium switched off, so the model gets the slower DSP \
                 kernels; use `--float-abi softfp` or `hard` if your firmware switches the FPU on",
            );
        }
        target
    }
}
