//! The build-script interface.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use super::{Options, compile};
use crate::audio::{Detector, FrontEnd};
use crate::base::{Cause, Error, limits};
use crate::emit::{GeneratedFile, Labels, PlacedLoops, Placement, Section, audio, emit_with};
use crate::import::{Choices, InputShape, LstmState};
use crate::program::{LayerInfo, Program};
use crate::stream::Hop;
use crate::target::{Cpu, Isa, Target, Toolchain};

/// The most slow layers that a warning names.
const NAMED_LAYERS: usize = 4;
const BUDGET_ON_THE_HOST: &str = "\nThis build is not for a Cortex-M, so it has portable kernels. \
    To hold it to the plan of your core instead, call `Build::cpu`";

/// The model behind each module that this build script has written.
static MODULES: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

/// Compiles a model from `build.rs`, for `dunnock::include_model!` to bring in. It is a `.tflite` or
/// `.onnx` file, or C source that holds one as an array.
///
/// ```no_run
/// use dunnock_compiler::{Build, Error};
///
/// fn main() -> Result<(), Error> {
///     Build::new("models/kws.tflite").labels("models/words.txt").compile()?;
///     Build::new("models/person.tflite").ram_budget(24 * 1024).compile()
/// }
/// ```
///
/// Cargo runs the script again only when it, a file named here or the target changes. Equal inputs
/// give equal bytes on any machine.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `compile` is called"]
pub struct Build {
    model: PathBuf,
    name: Option<String>,
    labels: Option<PathBuf>,
    audio: Option<PathBuf>,
    detector: Option<PathBuf>,
    hop: Option<usize>,
    integer_io: bool,
    input_by_rows: bool,
    cpu: Option<Cpu>,
    strict_align: bool,
    ram_budget: Option<usize>,
    flash_budget: Option<usize>,
    weights_section: Option<String>,
    loops_section: Option<(String, usize)>,
    choices: Choices,
}

impl Build {
    /// A build of the model at this path, which is relative to the package's folder.
    pub fn new(model: impl AsRef<Path>) -> Self {
        Self {
            model: model.as_ref().to_owned(),
            name: None,
            labels: None,
            audio: None,
            detector: None,
            hop: None,
            integer_io: false,
            input_by_rows: false,
            cpu: None,
            strict_align: false,
            ram_budget: None,
            flash_budget: None,
            weights_section: None,
            loops_section: None,
            choices: Choices::default(),
        }
    }

    /// Names the module for `include_model!`. The default is the file's name without its extension.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Makes an enum `Label` from a text file that has one class a line: in the order of the
    /// scores, or each with its number, as in `3 motorcycle`.
    pub fn labels(mut self, path: impl AsRef<Path>) -> Self {
        self.labels = Some(path.as_ref().to_owned());
        self
    }

    /// Makes a `FrontEnd`, which turns audio samples into the model's input, from a TOML file that describes the
    /// features that it was trained on.
    pub fn audio(mut self, path: impl AsRef<Path>) -> Self {
        self.audio = Some(path.as_ref().to_owned());
        self
    }

    /// Makes a `Stream`, which takes a frame at a time and gives the model's output for a window every `hop`
    /// frames. It computes only what the windows before did not. With [`audio`](Self::audio) there is a
    /// `Listener` too, which takes samples.
    pub fn stream(mut self, hop: usize) -> Self {
        self.hop = Some(hop);
        self
    }

    /// Makes a `DETECTOR` for a stream's scores, from the JSON manifest of a microWakeWord model.
    pub fn detector(mut self, path: impl AsRef<Path>) -> Self {
        self.detector = Some(path.as_ref().to_owned());
        self
    }

    /// Drops a QUANTIZE after an input and a DEQUANTIZE before an output, and makes a uint8 input or
    /// output int8. The module's `INPUT_UNITS` and `OUTPUT_UNITS` then convert real values.
    pub fn integer_io(mut self) -> Self {
        self.integer_io = true;
        self
    }

    /// Lets firmware push a picture's rows as they arrive. The first layers run on them at once, so
    /// the arena never holds all of it. Of several inputs, the picture is the largest.
    pub fn input_by_rows(mut self) -> Self {
        self.input_by_rows = true;
        self
    }

    /// Picks the function to compile, of a file that has several. The default is `serving_default`, or
    /// the only one.
    pub fn signature(mut self, key: impl Into<String>) -> Self {
        self.choices.signature = Some(key.into());
        self
    }

    /// Gives the whole shape of an input that has axes of unknown length. An unknown batch needs none,
    /// and is then 1. Call this once for each such input, in order or with its name.
    ///
    /// ```
    /// # use dunnock_compiler::Build;
    /// let one = Build::new("detector.tflite").input_shape([1, 96, 96, 3]);
    /// let two = Build::new("stereo.tflite")
    ///     .input_shape(("left", [1, 48, 64, 1]))
    ///     .input_shape(("right", [1, 48, 64, 1]));
    /// ```
    pub fn input_shape(mut self, shape: impl Into<InputShape>) -> Self {
        self.choices.input_shapes.push(shape.into());
        self
    }

    /// Picks the array that holds the model, in C source that has several.
    pub fn array(mut self, name: impl Into<String>) -> Self {
        self.choices.array = Some(name.into());
        self
    }

    /// Gives an ONNX model's inputs and outputs their channels last, as its layers have them. That
    /// saves a transpose at each end.
    pub fn channels_last(mut self) -> Self {
        self.choices.channels_last = true;
        self
    }

    /// Says what a fused LSTM starts each run from. A model whose LSTM takes several steps in one run
    /// does not build without this, and any other model accepts it.
    pub fn lstm_state(mut self, state: LstmState) -> Self {
        self.choices.lstm_state = Some(state);
        self
    }

    /// Picks the kernels for this core.
    ///
    /// The default is the core in `-Ctarget-cpu`, or else the least that the target allows. A build
    /// for the host then gets portable kernels. With a core named here it runs that core's plan
    /// instead, so `ARENA_BYTES` and the budgets are the same in tests as on the device.
    pub fn cpu(mut self, cpu: Cpu) -> Self {
        self.cpu = Some(cpu);
        self
    }

    /// Picks kernels that make no unaligned access, for firmware that sets `UNALIGN_TRP` or keeps the
    /// arena in memory that faults on one, such as an STM32's SDRAM. `-Ctarget-feature=+strict-align`
    /// does the same, and holds the rest of the firmware to it too.
    pub fn strict_align(mut self) -> Self {
        self.strict_align = true;
        self
    }

    /// Limits the arena and the state together, and picks the fastest plan that fits. The stack
    /// comes on top. If nothing fits, the error gives the smallest budget that does.
    pub fn ram_budget(mut self, bytes: usize) -> Self {
        self.ram_budget = Some(bytes);
        self
    }

    /// Limits the flash that the model takes in a release build with LTO: its constants, its schedule
    /// and its code. If nothing fits, the error gives the smallest budget that does.
    pub fn flash_budget(mut self, bytes: usize) -> Self {
        self.flash_budget = Some(bytes);
        self
    }

    /// Puts the weights and other constants in this link section, such as `".qspi"` for external flash.
    pub fn weights_section(mut self, section: impl Into<String>) -> Self {
        self.weights_section = Some(section.into());
        self
    }

    /// Puts the assembly loops that take the most time, up to so many `bytes`, in this link section.
    /// `".data"` is RAM that start-up code fills; for any other, such as ITCM, that is up to you.
    /// Each call then takes a jump of about 10 cycles, which has 12 bytes of flash.
    pub fn loops_section(mut self, section: impl Into<String>, bytes: usize) -> Self {
        self.loops_section = Some((section.into(), bytes));
        self
    }

    /// Runs the custom operator `name` by calling the function at a path such as
    /// `"crate::ops::noise_gate"`.
    ///
    /// The function takes a `dunnock::View` of each input, a `dunnock::ViewMut` of each output and
    /// the operator's option bytes, and returns `Result<(), dunnock::Fault>`. The outputs have the
    /// shapes that the file declares, and start as zeros.
    ///
    /// ```no_run
    /// dunnock_compiler::Build::new("models/gate.tflite")
    ///     .custom_op("NoiseGate", "crate::ops::noise_gate")
    ///     .compile()?;
    /// # Ok::<(), dunnock_compiler::Error>(())
    /// ```
    pub fn custom_op(mut self, name: impl Into<String>, function: impl Into<String>) -> Self {
        self.choices.custom_ops.push((name.into(), function.into()));
        self
    }

    /// Compiles the model into Cargo's `OUT_DIR`. Layers that have to take a slow, general kernel
    /// get a Cargo warning.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, the model is refused or exceeds a budget, or another model has
    /// this module's name. The error says what to do.
    pub fn compile(&self) -> Result<(), Error> {
        let out_dir = env::var_os("OUT_DIR").ok_or_else(|| {
            Cause::Setup("OUT_DIR is not set. Call `Build::compile` from build.rs".to_owned())
        })?;
        let folder = Path::new(&out_dir).join("dunnock");
        self.compile_into(&folder, &Toolchain::from_env(), &mut |line| println!("cargo::{line}"))
    }

    fn compile_into(
        &self,
        folder: &Path,
        toolchain: &Toolchain,
        tell_cargo: &mut dyn FnMut(String),
    ) -> Result<(), Error> {
        for path in
            [&self.model].into_iter().chain(&self.labels).chain(&self.audio).chain(&self.detector)
        {
            tell_cargo(format!("rerun-if-changed={}", one_line(path)?));
        }
        let name = self.module_name()?;
        let (mut target, advice) = Target::resolve(self.cpu, toolchain).map_err(Cause::Setup)?;
        target.strict_align |= self.strict_align;
        let mut warn = |text: &str| tell_cargo(format!("warning={name}: {text}"));
        advice.inspect(|text| warn(text));

        let Self { integer_io, input_by_rows, ram_budget, flash_budget, .. } = *self;
        let choices =
            Choices { folder: self.model.parent().map(Path::to_owned), ..self.choices.clone() };
        let audio = self.audio.as_deref().map(|path| {
            FrontEnd::parse(&read(path, FrontEnd::FILE_BYTES)?)
                .map_err(|reason| about(path, reason))
        });
        let options = Options {
            choices,
            integer_io,
            input_by_rows,
            stream: self.hop.map(Hop::Frames),
            audio: audio.transpose()?,
            ram_budget,
            flash_budget,
            check_passes: false,
            ..Options::new(target)
        };
        let file = read(&self.model, limits::FILE_BYTES)?;
        let program = compile(&file, &options).map_err(|error| {
            let over = matches!(error.cause(), Cause::RamBudget { .. } | Cause::FlashBudget { .. });
            let advice = if over && target.isa == Isa::Portable { BUDGET_ON_THE_HOST } else { "" };
            about(&self.model, format!("{error}{advice}"))
        })?;
        if let Some(question) = program
            .lstm_question("`.lstm_state(LstmState::Reset)`", "`.lstm_state(LstmState::Keep)`")
        {
            return Err(about(&self.model, question));
        }
        slow_layers(&program).inspect(|text| warn(text));

        let labels = self.labels.as_deref().map(|path| {
            let labels = Labels::parse(&read(path, Labels::FILE_BYTES)?, &program);
            labels.map(|labels| labels.source()).map_err(|reason| about(path, reason))
        });
        let detector = self.detector.as_deref().map(|path| {
            let detector = Detector::parse(&read(path, Detector::FILE_BYTES)?);
            detector
                .and_then(|it| audio::detector(&it, &program))
                .map_err(|reason| about(path, reason))
        });
        let additions = labels.into_iter().chain(detector).collect::<Result<Vec<_>, _>>()?;
        let placement = self.placement(&program).map_err(|reason| about(&self.model, reason))?;
        unplaced_loops(&placement, target.isa).inspect(|text| warn(text));
        for path in &program.other_files {
            tell_cargo(format!("rerun-if-changed={}", one_line(&self.model.with_file_name(path))?));
        }
        let files = emit_with(&program, name, &additions, &placement);
        self.claim(folder, name)?;
        // The source goes last, so that it never refers to constants that are not there yet.
        let written = files.iter().rev().try_for_each(|file| write_if_changed(folder, file));
        written.map_err(|error| about(folder, format!("cannot write here: {error}")))
    }

    fn placement(&self, program: &Program) -> Result<Placement, String> {
        let hottest = |(name, bytes): &(String, usize)| {
            Section::new(name).map(|section| PlacedLoops::hottest(program, section, *bytes))
        };
        Ok(Placement {
            weights: self.weights_section.as_deref().map(Section::new).transpose()?,
            loops: self.loops_section.as_ref().map(hottest).transpose()?,
        })
    }

    fn module_name(&self) -> Result<&str, Error> {
        let name = self.name.as_deref().or_else(|| self.model.file_stem()?.to_str()).unwrap_or("");
        if name.is_empty()
            || name.contains(|letter| r#"/\:*?"<>|"#.contains(letter) || letter < ' ')
        {
            let reason =
                format!("{name:?} cannot name a module's files. Pick another with `Build::name`");
            return Err(about(&self.model, reason));
        }
        Ok(name)
    }

    fn claim(&self, folder: &Path, name: &str) -> Result<(), Error> {
        let mut modules = MODULES.lock().unwrap_or_else(PoisonError::into_inner);
        // Some file systems do not tell letter cases apart.
        let module = folder.join(name.to_lowercase());
        if let Some(other) = modules.get(&module) {
            let reason = format!(
                "the module {name:?} already holds {}. Give one of them another with `Build::name`",
                other.display()
            );
            return Err(about(&self.model, reason));
        }
        modules.insert(module, self.model.clone());
        Ok(())
    }
}

/// Why a section for loops stays empty on a device.
fn unplaced_loops(placement: &Placement, isa: Isa) -> Option<String> {
    let section = placement.loops.as_ref().filter(|loops| loops.shapes.is_empty())?.section.name();
    let reason = match isa {
        Isa::Portable => return None,
        Isa::Thumb1 | Isa::Thumb2 => {
            "on this core all models share their loops, so none can be moved"
        }
        Isa::Dsp | Isa::Helium => "the model has no loop that fits. Most take 0.5 to 2 KB",
    };
    Some(format!("nothing goes into the section {section}: {reason}"))
}

/// One warning for all slow layers that lack a tuned kernel, as a model can have dozens.
fn slow_layers(program: &Program) -> Option<String> {
    let is_slow = |layer: &LayerInfo| layer.slow && layer.general;
    let slow = program
        .layers_by_operator()
        .into_iter()
        .filter(|layers| layers.iter().any(|&layer| is_slow(&program.layers[layer])));
    let mut names: Vec<_> =
        slow.map(|layers| program.layers[layers[0]].origin.to_string()).collect();
    let rest = names.split_off(names.len().min(NAMED_LAYERS)).len();
    names.extend((rest > 0).then(|| format!("and {rest} more, which `dunnock check` names")));
    let names = names.join(", ");
    (!names.is_empty()).then(|| format!("no tuned kernel fits, so these run slowly: {names}"))
}

fn about(path: &Path, reason: impl Display) -> Error {
    Cause::Setup(format!("{}: {reason}", path.display())).into()
}

/// A path as Cargo can be told it. A line break would start another instruction.
fn one_line(path: &Path) -> Result<&str, Error> {
    let refusal = || Cause::Setup(format!("Cargo cannot watch the path {path:?}. Rename the file"));
    Ok(path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(refusal)?)
}

fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
    {
        Ok(length) if length > limit => {
            Err(about(path, format!("the file is larger than the limit of {} MiB", limit >> 20)))
        }
        Ok(_) => Ok(bytes),
        Err(error) => Err(about(
            path,
            format!("cannot read this: {error}. A path is relative to the folder of Cargo.toml"),
        )),
    }
}

/// Writes the whole file or nothing, and leaves an equal one alone with its modification time.
fn write_if_changed(folder: &Path, file: &GeneratedFile) -> io::Result<()> {
    let path = folder.join(&file.name);
    if fs::read(&path).is_ok_and(|old| old == file.bytes) {
        return Ok(());
    }
    let partial = path.with_added_extension("partial");
    fs::create_dir_all(folder)?;
    fs::write(&partial, &file.bytes)?;
    fs::rename(partial, path)
}

#[cfg(test)]
mod tests;
