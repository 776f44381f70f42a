//! `dunnock new`: a firmware project that runs a model on a board.

mod boards;
mod player;
mod samples;
mod template;

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dunnock_cli::harness::{Machine, Sample, sources};
use dunnock_compiler::tooling::{self, FrontEnd, Labels, Options, Port, Program};

use self::boards::{BOARDS, Board, Memory};
use self::player::Player;
use super::Verdict;
use crate::feed::Feed;
use crate::input::Inputs;
use crate::model::{Budgets, Choices, Model, expect_lstm_state, read_labels};
use crate::text::identifier;
use crate::{files, terminal};

/// What the drivers, the frames of `main` and the dev profile need beside the model's RAM and stack.
const RESERVED_RAM: usize = 2 << 10;
/// What start-up code, the drivers and printing need beside the model.
const RESERVED_FLASH: usize = 32 << 10;
/// The most samples that a project gets, and the most flash for all but the first.
const MAX_SAMPLES: usize = 32;
const MAX_SAMPLE_BYTES: usize = 32 << 10;

#[derive(clap::Args)]
pub struct New {
    /// The project's folder, in which no file is ever overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The board to run on
    #[arg(long, value_parser = board_parser())]
    board: Board,
    /// The model's file, which is copied into the project
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// A text file with one class a line, which is copied too
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    inputs: Inputs,
}

fn board_parser() -> impl TypedValueParser<Value = Board> {
    let names = BOARDS.map(|board| {
        let runner = if board.chip.is_some() { "flashed with probe-rs" } else { "in QEMU" };
        PossibleValue::new(board.name).help(format!("{}, {runner}", board.cpu))
    });
    let find = |name: String| BOARDS.into_iter().find(|board| board.name == name);
    PossibleValuesParser::new(names).try_map(move |name| find(name).ok_or("unknown board"))
}

impl New {
    pub fn execute(&self) -> Result<Verdict> {
        let (path, choices) = (self.model.clone(), self.choices.clone());
        let model = Model { path, choices, budgets: self.budgets };
        let (file, name) = (model.read()?, identifier(&model.stem()));
        let (program, options, board) = self.fit(&model, &file)?;
        expect_lstm_state(&program)?;
        let target = Machine::of(self.board.cpu)?.target;

        let labels = self.labels.as_ref().map(|path| read_labels(path, &program)).transpose()?;
        let scores = labels.and_then(|labels| scores(&program, &labels));
        let (samples, source) = self.samples(&program)?;

        let mut project =
            self.own_files(&name, &program, &options, (&samples, &source), scores.as_deref())?;
        project.push(("memory.x".into(), board.memory_script().into()));
        project.extend(board.program.module.map(|(path, text)| (path.into(), text.into())));
        if let Some(path) = &self.labels {
            project.push((
                format!("models/{name}.txt"),
                files::read(path, Labels::FILE_BYTES as u64)?,
            ));
        }
        if let Some(path) = &self.choices.audio {
            project.push((
                "models/frontend.toml".into(),
                files::read(path, FrontEnd::FILE_BYTES as u64)?,
            ));
        }
        project.push((format!("models/{name}.{}", self.extension()), file));
        for path in &program.other_files {
            let weights = files::read(
                &self.model.with_file_name(path),
                dunnock_compiler::limits::FILE_BYTES as u64,
            )?;
            project.push((format!("models/{}", path.display()), weights));
        }
        let carried = sources::device_crates().iter().chain(sources::compiler());
        project.extend(carried.map(|(path, bytes)| (format!("dunnock/{path}"), bytes.to_vec())));
        files::create_all(&self.folder, &project)?;

        let (folder, name) = (self.folder.display(), board.name);
        let runner = board.chip.map_or("qemu-system-arm", |_| "probe-rs");
        let load = match board.loads_over_usb() {
            true => {
                "\nWithout a probe, `cargo load` needs picotool, and prints to a USB serial port."
            }
            false => "",
        };
        terminal::print(&format!(
            "Wrote a project for {name} to {folder}. Run it there with `cargo run --release`,\n\
             which needs {runner} and `rustup target add {target}`. `cargo test` runs the model here.{load}"
        ))?;
        Ok(Verdict::Passed)
    }

    /// That of the model's copy.
    fn extension(&self) -> &'static str {
        let is_it =
            |known: &&str| self.model.extension().is_some_and(|it| it.eq_ignore_ascii_case(known));
        ["onnx", "h", "c", "cc", "cpp"].into_iter().find(is_it).unwrap_or("tflite")
    }

    /// Compiles the model. If the board's RAM is too small, it takes the spare one, and then a budget.
    fn fit(&self, model: &Model, file: &[u8]) -> Result<(Program, Options, Board)> {
        let (mut board, name) = (self.board, self.board.name);
        let mut options = model.options(board.cpu)?;
        let mut program = model.compile_file(file, &options)?;
        let (needed, stack) = (program.ram_bytes(), program.footprint().stack_bytes);
        let room = |(_, kib): Memory| (kib << 10) - RESERVED_RAM - stack;
        if let Some(spare @ (start, _)) = board.spare_ram.filter(|_| needed > room(board.ram)) {
            terminal::note(&format!(
                "the model goes in the slower RAM at {start:#x}; `--ram-budget {}` asks for the fast one",
                room(board.ram)
            ));
            board.ram = spare;
        }
        let ram = room(board.ram);
        if needed > ram {
            options.ram_budget = Some(ram);
            program =
                tooling::compile(file, &options).context(format!("{name} has too little RAM"))?;
            terminal::note(&format!(
                "set a RAM budget of {ram} bytes, so that the model fits {name}"
            ));
        }
        Ok((program, options, board))
    }

    /// The runs on the start of `--input` or else on zeros, and the source that feeds those to the model.
    /// Fails if the flash is too small.
    fn samples(&self, program: &Program) -> Result<(Vec<Sample>, String)> {
        let player = program
            .stream
            .as_ref()
            .map(|stream| Player::new(&self.inputs, program, stream))
            .transpose()?;
        let (mut samples, [sample_bytes, later_bytes]) =
            match (&player, self.inputs.files.is_empty()) {
                (Some(player), _) => (player.runs.clone(), player.window_bytes()),
                (None, true) => (vec![samples::zeros(program)?], [0; 2]),
                (None, false) => (
                    Feed::read(&self.inputs, program, None)?.samples,
                    [program.inputs.iter().map(Port::bytes).sum(); 2],
                ),
            };
        let flash = (self.board.flash.1 << 10) - RESERVED_FLASH;
        let needed = program.footprint().flash_bytes() + sample_bytes;
        ensure!(
            needed <= flash,
            "the model{} needs {needed} bytes of flash, and {} has room for {flash}; choose another \
             board or a smaller model",
            if sample_bytes > 0 { " with one sample" } else { "" },
            self.board.name
        );
        let room = 1 + (flash - needed).min(MAX_SAMPLE_BYTES) / later_bytes.max(1);
        let (kept, all) = (room.min(MAX_SAMPLES), samples.len() - program.warm_ups());
        if kept < all {
            samples.truncate(program.warm_ups() + kept);
            terminal::note(&format!("the project gets the first {kept} of the {all} samples"));
        }
        let source = player.map_or_else(
            || samples::fill(program, &samples),
            |it| it.source(program, kept.min(all)),
        )?;
        Ok((samples, source))
    }

    fn own_files(
        &self,
        model: &str,
        program: &Program,
        options: &Options,
        (samples, source): (&[Sample], &str),
        scores: Option<&str>,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let Board { cpu, program: boards::Program { main, dependencies, .. }, .. } = self.board;
        let folder = path::absolute(&self.folder)?;
        // The suffix keeps clear of the dependencies' names and of those that Cargo reserves.
        let package =
            identifier(&folder.file_name().unwrap_or_default().to_string_lossy()) + "-firmware";
        let defmt = dependencies.contains("defmt");
        let values = [
            ("package", package.as_str()),
            ("dependencies", dependencies),
            ("model", model),
            ("extension", self.extension()),
            ("options", &self.build_calls(model, program, options)),
            ("samples", &(samples.len() - program.warm_ups()).to_string()),
            ("fill", source),
            ("scores", scores.unwrap_or_default()),
            ("expected", &samples::expected(program, samples)?),
            ("target", Machine::of(cpu)?.target),
            ("cpu", cpu.name()),
            ("runner", &self.board.runner()),
            ("defmt_script", if defmt { ", \"-Clink-arg=-Tdefmt.x\"" } else { "" }),
            ("defmt_level", if defmt { "\n[env]\nDEFMT_LOG = \"info\"\n" } else { "" }),
        ];
        let mut config = include_str!("../../../templates/project/config.toml").to_owned();
        if self.board.loads_over_usb() {
            config += include_str!("../../../templates/project/load.toml");
        }
        let templates = [
            ("Cargo.toml", include_str!("../../../templates/project/manifest.toml")),
            (".cargo/config.toml", config.as_str()),
            (".gitignore", "/target/\n"),
            ("build.rs", include_str!("../../../templates/project/build.rs")),
            ("src/main.rs", main),
            ("src/model.rs", include_str!("../../../templates/project/model.rs")),
            ("host-tests/Cargo.toml", include_str!("../../../templates/project/host-tests.toml")),
            ("host-tests/lib.rs", include_str!("../../../templates/project/host-tests.rs")),
            ("host-tests/expected.txt", "{{expected}}"),
        ];
        let flags = [
            ("labelled", scores.is_some()),
            ("streamed", program.stream.is_some()),
            ("whole", program.stream.is_none()),
            ("filled", program.stream.is_none() && program.rows.is_none()),
            ("rows", program.rows.is_some()),
        ];
        let render = |(path, text): (&str, &str)| {
            (path.to_owned(), template::render(text, &values, &flags).into_bytes())
        };
        Ok(templates.map(render).into())
    }

    /// The lines of `build.rs` that make `Build` compile as `options` did.
    fn build_calls(&self, model: &str, program: &Program, options: &Options) -> String {
        // With the core named here too, the tests on the host get the board's plan.
        let mut calls = vec![format!("cpu(dunnock_compiler::Cpu::{:?})", self.board.cpu)];
        let tooling::Choices {
            signature,
            input_shapes,
            lstm_state,
            array,
            channels_last,
            custom_ops: _,
            untyped_custom_ops: _,
            folder: _,
        } = &options.choices;
        calls.extend(signature.iter().map(|key| format!("signature({key:?})")));
        calls.extend(array.iter().map(|name| format!("array({name:?})")));
        calls.extend(channels_last.then(|| "channels_last()".into()));
        calls.extend(options.integer_io.then(|| "integer_io()".into()));
        calls.extend(options.input_by_rows.then(|| "input_by_rows()".into()));
        calls.extend(input_shapes.iter().map(|shape| match &shape.name {
            Some(name) => format!("input_shape(({name:?}, {:?}))", shape.lengths),
            None => format!("input_shape({:?})", shape.lengths),
        }));
        calls.extend(
            lstm_state.map(|state| format!("lstm_state(dunnock_compiler::LstmState::{state:?})")),
        );
        calls.extend(self.labels.as_ref().map(|_| format!("labels(\"models/{model}.txt\")")));
        calls.extend(program.stream.as_ref().map(|stream| format!("stream({})", stream.hop)));
        calls.extend(program.audio.as_ref().map(|_| "audio(\"models/frontend.toml\")".into()));
        calls.extend(options.ram_budget.map(|bytes| format!("ram_budget({bytes})")));
        calls.extend(options.flash_budget.map(|bytes| format!("flash_budget({bytes})")));
        calls.iter().map(|call| format!("        .{call}\n")).collect()
    }
}

/// The expression for the output that has a score for each label, if there is just one.
fn scores(program: &Program, labels: &Labels) -> Option<String> {
    let outputs = program.outputs.iter().zip(tooling::output_fields(program));
    let mut scoring = outputs.filter(|(port, _)| {
        Labels::could_score(port, program)
            && port.shape.iter().product::<usize>() == labels.names().len()
    });
    match (scoring.next(), scoring.next()) {
        (Some(_), _) if program.outputs.len() == 1 => Some("output".into()),
        (Some((_, field)), None) => Some(format!("output.{field}")),
        _ => {
            terminal::note(
                "no one output has a score for each label, so the project has `model::Label` but \
                 prints none",
            );
            None
        }
    }
}
