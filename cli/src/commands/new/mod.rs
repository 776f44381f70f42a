//! `dunnock new`: a firmware project that runs a model on a board.

mod boards;

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dunnock_cli::harness::{Machine, sources};
use dunnock_compiler::tooling::{self, Options, Port, Program};
use dunnock_core::DType;

use self::boards::{BOARDS, Board};
use super::Verdict;
use crate::model::{Budgets, Model, schedule_bytes};
use crate::text::identifier;
use crate::{files, terminal};

/// What the stack and the drivers need beside the arena and the state.
const RESERVED_RAM: usize = 3 << 10;
/// What code needs beside the constants.
const RESERVED_FLASH: usize = 64 << 10;

#[derive(clap::Args)]
pub struct New {
    /// The project's folder, in which no file is ever overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The board to run on
    #[arg(long, value_parser = board_parser())]
    board: Board,
    /// The .tflite file, which is copied into the project
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    budgets: Budgets,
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
        let model = Model { path: self.model.clone(), budgets: self.budgets };
        let (file, name) = (model.read()?, identifier(&model.stem()));
        let (program, options) = self.fit(&model, &file)?;
        let target = Machine::of(self.board.cpu)?.target;

        let mut project = self.own_files(&name, target, &program, &options)?;
        project.push((format!("models/{name}.tflite"), file));
        let carried = sources::device_crates().iter().chain(sources::compiler());
        project.extend(carried.map(|(path, bytes)| (format!("dunnock/{path}"), bytes.to_vec())));
        files::create_all(&self.folder, &project)?;

        let (folder, board) = (self.folder.display(), self.board.name);
        let runner = self.board.chip.map_or("qemu-system-arm", |_| "probe-rs");
        terminal::print(&format!(
            "Wrote a project for {board} to {folder}. Run it there with `cargo run --release`,\n\
             which needs {runner} and `rustup target add {target}`."
        ))?;
        Ok(Verdict::Passed)
    }

    /// Compiles the model, with a budget if the board has too little RAM otherwise.
    fn fit(&self, model: &Model, file: &[u8]) -> Result<(Program, Options)> {
        let board = self.board.name;
        let mut options = self.budgets.options(self.board.cpu);
        let mut program = model.compile_file(file, &options)?;
        let ram = (self.board.ram.1 << 10) - RESERVED_RAM;
        if program.plan.ram_bytes() > ram {
            options.ram_budget = Some(ram);
            program =
                tooling::compile(file, &options).context(format!("{board} has too little RAM"))?;
            terminal::note(&format!(
                "set a RAM budget of {ram} bytes, so that the model fits {board}"
            ));
        }
        let (flash, needed) = (
            (self.board.flash.1 << 10) - RESERVED_FLASH,
            program.plan.constant_bytes() + schedule_bytes(&program),
        );
        ensure!(
            needed <= flash,
            "the model has {needed} bytes of constants and schedule, and {board} has room for {flash}; \
             choose another board or a smaller model"
        );
        Ok((program, options))
    }

    fn own_files(
        &self,
        model: &str,
        target: &str,
        program: &Program,
        options: &Options,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let Board { cpu, program: boards::Program { main, dependencies }, .. } = self.board;
        let folder = path::absolute(&self.folder)?;
        // The suffix keeps clear of the dependencies' names and of those that Cargo reserves.
        let package =
            identifier(&folder.file_name().unwrap_or_default().to_string_lossy()) + "-firmware";
        let budgets = [("ram", options.ram_budget), ("flash", options.flash_budget)];
        let budgets = budgets.map(|(memory, budget)| {
            budget.map(|bytes| format!(".{memory}_budget({bytes})")).unwrap_or_default()
        });
        let defmt = dependencies.contains("defmt");
        let values = [
            ("package", package.as_str()),
            ("dependencies", dependencies),
            ("model", model),
            ("budgets", &budgets.concat()),
            ("fill", &fill(program)),
            ("target", target),
            ("cpu", cpu.name()),
            ("runner", &self.board.runner()),
            ("defmt_script", if defmt { ", \"-Clink-arg=-Tdefmt.x\"" } else { "" }),
            ("defmt_level", if defmt { "\n[env]\nDEFMT_LOG = \"info\"\n" } else { "" }),
        ];
        let templates = [
            ("Cargo.toml", include_str!("../../../templates/project/manifest.toml")),
            (".cargo/config.toml", include_str!("../../../templates/project/config.toml")),
            (".gitignore", "target/\n"),
            ("build.rs", include_str!("../../../templates/project/build.rs")),
            ("memory.x", &self.board.memory_script()),
            ("src/main.rs", main),
            ("src/model.rs", include_str!("../../../templates/project/model.rs")),
        ];
        let render = |(path, template): (&str, &str)| {
            let text = values.iter().fold(template.to_owned(), |text, (key, value)| {
                text.replace(&format!("{{{{{key}}}}}"), value)
            });
            (path.to_owned(), text.into_bytes())
        };
        Ok(templates.map(render).into())
    }
}

/// The statements that set every input to zero.
fn fill(program: &Program) -> String {
    let fields = tooling::input_fields(program);
    let statement = |(port, field): (&Port, &String)| {
        let zero = match port.dtype {
            DType::Float32 => "0.0".into(),
            dtype if dtype.integer_range().is_none() => "Default::default()".into(),
            _ => port.quantization.map_or(0, |affine| affine.zero_point).to_string(),
        };
        let place = if fields.len() == 1 { String::new() } else { format!(".{field}") };
        format!("    input{place}.fill({zero});\n")
    };
    program.inputs.iter().zip(&fields).map(statement).collect()
}
