//! The arguments that every command shares: a model, and what to compile it for.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};
use dunnock_compiler::tooling::{self, Labels, Options, Port, Program, Target};
use dunnock_compiler::{Cpu, limits};
use dunnock_core::{Quantization, TensorInfo};

use crate::{files, terminal};

/// The core that commands assume where naming one is optional.
pub const DEFAULT_CPU: Cpu = Cpu::CortexM4;

/// A model file and its budgets.
#[derive(clap::Args)]
pub struct Model {
    /// The .tflite file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    #[command(flatten)]
    pub budgets: Budgets,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Budgets {
    /// The most RAM for the arena and the state, such as 24KiB; layers are fused to fit it
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Budgets")]
    pub ram_budget: Option<usize>,
    /// The most flash for the weights and other constants, such as 200KiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Budgets")]
    pub flash_budget: Option<usize>,
    /// Compute even the channels that never change, to measure what removing them gains
    #[arg(long, hide = true)]
    keep_constant_channels: bool,
}

impl Budgets {
    pub fn options(&self, target: impl Into<Target>) -> Options {
        let mut options = Options::new(target);
        (options.ram_budget, options.flash_budget) = (self.ram_budget, self.flash_budget);
        options.remove_constant_channels = !self.keep_constant_channels;
        options
    }
}

impl Model {
    pub fn read(&self) -> Result<Vec<u8>> {
        files::read(&self.path, limits::FILE_BYTES as u64)
    }

    pub fn compile(&self, target: impl Into<Target>) -> Result<Program> {
        self.compile_file(&self.read()?, &self.budgets.options(target))
    }

    pub fn compile_file(&self, file: &[u8], options: &Options) -> Result<Program> {
        terminal::with_progress("Compiling", || tooling::compile(file, options))
            .with_context(|| format!("cannot compile {}", self.path.display()))
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The multiply-accumulates of one inference.
pub fn macs(program: &Program) -> u64 {
    program.layers.iter().map(|layer| layer.macs).sum()
}

/// Roughly the least flash that the schedule takes once linked. It matters for long unrolled loops,
/// whose passes share those steps that have the same addresses.
pub fn schedule_bytes(program: &Program) -> usize {
    24 * program.layers.len() + 80 * layers_by_operator(program).len()
}

/// The indices of each operator's layers, in the order of running. One in a loop has several.
pub fn layers_by_operator(program: &Program) -> Vec<Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (index, layer) in program.layers.iter().enumerate() {
        groups.entry(&layer.origin).or_default().push(index);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_unstable();
    groups
}

/// Reads a labels file as `Build::labels` does.
pub fn read_labels(path: &Path, program: &Program) -> Result<Labels> {
    let labels = Labels::parse(&files::read(path, Labels::FILE_BYTES as u64)?, program);
    labels.map_err(|reason| anyhow!("cannot use {} for labels: {reason}", path.display()))
}

pub fn tensor(port: &Port) -> TensorInfo<'_> {
    let quantization = port.quantization.map_or(Quantization::None, Quantization::PerTensor);
    TensorInfo::new(&port.name, port.dtype, &port.shape).quantized(quantization)
}

/// Takes every spelling that [`Cpu`] does, and lists the cores in `--help`.
pub fn cpu_parser() -> impl TypedValueParser<Value = Cpu> {
    #[derive(Clone)]
    struct Parser;

    impl TypedValueParser for Parser {
        type Value = Cpu;

        fn parse_ref(
            &self,
            command: &Command,
            option: Option<&Arg>,
            text: &OsStr,
        ) -> Result<Cpu, clap::Error> {
            str::parse::<Cpu>.parse_ref(command, option, text)
        }

        fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue>>> {
            Some(Box::new(Cpu::ALL.iter().map(|cpu| PossibleValue::new(cpu.name()))))
        }
    }
    Parser
}

/// A kilobyte is 1,024 bytes however it is spelled, as in data sheets and linker scripts.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.to_lowercase().as_str() {
        "" | "b" => Some(1.0),
        "k" | "kb" | "kib" => Some(1024.0),
        "m" | "mb" | "mib" => Some(1024.0 * 1024.0),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit);
    let whole = bytes.filter(|&bytes| bytes >= 0.0 && (unit != Some(1.0) || !number.contains('.')));
    whole.map(|bytes| bytes as usize).ok_or("write a size as in 24576, 24KB or 1.5MB")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_bytes_or_binary_multiples() {
        let sizes = ["7168", "24KiB", "24 k", "24KB", "1.5MiB"].map(parse_size);
        assert_eq!(sizes, [7168, 24576, 24576, 24576, 1572864].map(Ok));
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        for text in ["", "24GB", "-1", "24.576", "24,576", "KiB", "1e3", "nan"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
