//! The arguments that every command shares: a model, and what to compile it for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Command};
use dunnock_compiler::tooling::{self, FrontEnd, Hop, Labels, Options, Port, Program, Target};
use dunnock_compiler::{Cpu, InputShape, LstmState, limits};
use dunnock_core::{Quantization, TensorInfo};

use crate::{files, terminal};

/// The core that commands assume where naming one is optional.
pub const DEFAULT_CPU: Cpu = Cpu::CortexM4;

/// A model file, and what to make of it.
#[derive(clap::Args)]
pub struct Model {
    /// The .tflite or .onnx file, or C source that holds one as an array
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    #[command(flatten)]
    pub choices: Choices,
    #[command(flatten)]
    pub budgets: Budgets,
}

/// What a model's file leaves open.
#[derive(Clone, clap::Args)]
pub struct Choices {
    /// The function to compile, of a file that has several [default: serving_default]
    #[arg(long, value_name = "KEY", help_heading = "Model")]
    signature: Option<String>,
    /// The whole shape of an input that has unknown axes, as in 1,96,96,3; once for each
    #[arg(long, value_name = "[NAME=]SHAPE", value_parser = parse_shape, help_heading = "Model")]
    input_shape: Vec<InputShape>,
    /// The array that holds the model, in C source that has several
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    array: Option<String>,
    /// Give an ONNX model's inputs and outputs their channels last, which saves two transposes
    #[arg(long, help_heading = "Model")]
    channels_last: bool,
    /// What a fused LSTM starts each run from: its initial state, or what the last run left
    #[arg(long, value_name = "STATE", value_parser = lstm_state_parser(), ignore_case = true, help_heading = "Model")]
    lstm_state: Option<LstmState>,
    /// Drop a QUANTIZE after an input and a DEQUANTIZE before an output, and make uint8 ends int8
    #[arg(long, help_heading = "Model")]
    integer_io: bool,
    /// Take a picture a row at a time, so that the arena never holds all of it
    #[arg(long, conflicts_with_all = ["stream", "audio"], help_heading = "Model")]
    input_by_rows: bool,
    /// Take a frame at a time, and give an output for a window every HOP frames
    #[arg(long, value_name = "HOP", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Model")]
    stream: Option<u32>,
    /// The TOML file of an audio front end, which makes the frames of a WAV file
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub audio: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Budgets {
    /// The most RAM for the arena and the state, such as 24KiB; layers are fused to fit it
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Budgets")]
    pub ram_budget: Option<usize>,
    /// The most flash for the model's constants, schedule and code, such as 200KiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Budgets")]
    pub flash_budget: Option<usize>,
    /// Compute even the channels that never change, to measure what removing them gains
    #[arg(long, hide = true)]
    keep_constant_channels: bool,
}

impl Model {
    pub fn options(&self, target: impl Into<Target>) -> Result<Options> {
        let Choices {
            signature,
            input_shape: input_shapes,
            array,
            channels_last,
            lstm_state,
            integer_io,
            input_by_rows,
            stream,
            audio,
        } = self.choices.clone();
        let Budgets { ram_budget, flash_budget, keep_constant_channels } = self.budgets;
        Ok(Options {
            choices: tooling::Choices {
                signature,
                input_shapes,
                lstm_state,
                custom_ops: Vec::new(),
                untyped_custom_ops: false,
                array,
                channels_last,
                folder: self.path.parent().map(Path::to_owned),
            },
            integer_io,
            input_by_rows,
            stream: stream
                .map(|hop| Hop::Frames(hop as usize))
                .or(audio.as_ref().map(|_| Hop::Window)),
            audio: audio.as_deref().map(read_front_end).transpose()?,
            ram_budget,
            flash_budget,
            remove_constant_channels: !keep_constant_channels,
            ..Options::new(target)
        })
    }

    /// Another file, with the same choices.
    pub fn at(&self, path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            choices: Choices { array: None, ..self.choices.clone() },
            budgets: self.budgets,
        }
    }

    /// The options for whole windows on this computer.
    pub fn host_options(&self) -> Result<Options> {
        Ok(Options {
            input_by_rows: false,
            stream: None,
            ram_budget: None,
            flash_budget: None,
            ..self.options(Target::HOST)?
        })
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        files::read(&self.path, limits::FILE_BYTES as u64)
    }

    pub fn compile(&self, target: impl Into<Target>) -> Result<Program> {
        self.compile_file(&self.read()?, &self.options(target)?)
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

/// Why a program must not run more than once yet, if that is so.
pub fn lstm_question(program: &Program) -> Option<String> {
    program.lstm_question("`--lstm-state reset`", "`--lstm-state keep`")
}

/// Stops a program from running several times while it is open what its LSTM starts each run from.
pub fn expect_lstm_state(program: &Program) -> Result<()> {
    match lstm_question(program) {
        Some(question) => bail!(question),
        None => Ok(()),
    }
}

/// The multiply-accumulates of one inference.
pub fn macs(program: &Program) -> u64 {
    program.layers.iter().map(|layer| layer.macs).sum()
}

/// Reads a labels file as `Build::labels` does.
pub fn read_labels(path: &Path, program: &Program) -> Result<Labels> {
    let labels = Labels::parse(&files::read(path, Labels::FILE_BYTES as u64)?, program);
    labels.map_err(|reason| anyhow!("cannot use {} for labels: {reason}", path.display()))
}

/// Reads a front end's file as `Build::audio` does.
pub fn read_front_end(path: &Path) -> Result<FrontEnd> {
    let front_end = FrontEnd::parse(&files::read(path, FrontEnd::FILE_BYTES as u64)?);
    front_end.map_err(|reason| anyhow!("{}: {reason}", path.display()))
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

fn lstm_state_parser() -> impl TypedValueParser<Value = LstmState> {
    let state = |word: String| {
        if word.eq_ignore_ascii_case("reset") { LstmState::Reset } else { LstmState::Keep }
    };
    PossibleValuesParser::new(["reset", "keep"]).map(state)
}

/// Takes lengths as Python, Rust and `check` print them.
fn parse_shape(text: &str) -> Result<InputShape, &'static str> {
    let (name, lengths) =
        text.rsplit_once('=').map_or((None, text), |(name, lengths)| (Some(name), lengths));
    let lengths = lengths.trim().trim_matches(['[', ']', '(', ')']).split([',', 'x', 'X', ' ']);
    let lengths =
        lengths.filter(|length| !length.is_empty()).map(str::parse).collect::<Result<_, _>>();
    let lengths =
        lengths.or(Err("write every length as a number, as in 1,96,96,3 or image=1,96,96,3"))?;
    Ok(InputShape { name: name.map(str::to_owned), lengths })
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
    fn shapes_are_read_as_tools_print_them() {
        for text in ["1,96,3", "1x96x3", "[1, 96, 3]", "(1, 96, 3,)"] {
            assert_eq!(parse_shape(text), Ok([1, 96, 3].into()), "{text}");
        }
        assert_eq!(parse_shape("x:0=1,8"), Ok(("x:0", [1, 8]).into()));
        assert!(parse_shape("None,96").is_err() && parse_shape("-1,96").is_err());
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        for text in ["", "24GB", "-1", "24.576", "24,576", "KiB", "1e3", "nan"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
