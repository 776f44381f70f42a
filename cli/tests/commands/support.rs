//! Starts the binary in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dunnock_tests::model::{Graph, Tensor, op};
use tempfile::TempDir;

/// A name that would end a string, a comment, a line or an element, and steer a terminal.
pub const AWKWARD_NAME: &str = "\"*/ ??/\n</style><script>alert(1)</script>\u{1b}[2J int 模型\\";

/// A model whose input and output both have [`AWKWARD_NAME`].
pub fn awkward_model() -> Vec<u8> {
    let tensor = || Tensor::int8(&[1, 2], 0.5, 0).named(AWKWARD_NAME);
    let mut graph = Graph::default();
    let input = graph.input(tensor());
    let sum = graph.op(op::ADD, &[input, input], tensor(), &[]);
    graph.returning(&[sum]).to_model()
}

/// A model whose outputs are its inputs.
pub fn identity_model(inputs: &[Tensor]) -> Vec<u8> {
    let mut graph = Graph::default();
    let inputs = Vec::from_iter(inputs.iter().map(|tensor| graph.input(tensor.clone())));
    graph.returning(&inputs).to_model()
}

/// Writes `open.tflite`, and gives options for it. They choose a signature that squares an input of
/// 2 by 3, where the default one negates a single value.
pub fn choose_in_open_model(sandbox: &Sandbox) -> [&'static str; 5] {
    let graph = |op, key: &str, shape_signature| {
        let mut graph = Graph { signature: Some(key.into()), ..Graph::default() };
        let tensor = Tensor { shape_signature, ..Tensor::float(&[1, 1]) };
        let input = graph.input(tensor.clone().named("x"));
        let output = graph.op(op, &[input], tensor, &[]);
        graph.returning(&[output])
    };
    let graphs = [
        graph(op::NEG, "serving_default", vec![1, 1]),
        graph(op::SQUARE, AWKWARD_NAME, vec![-1, -1]),
    ];
    sandbox.write("open.tflite", dunnock_tests::model::model(&graphs));
    ["--signature", AWKWARD_NAME, "--input-shape", "x=2,3", "--lstm-state=reset"]
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub struct Sandbox(TempDir);

/// What a process left behind.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder with the example models and their samples.
    pub fn new() -> Self {
        Self::with_files_of(&repository().join("board-examples/models"))
    }

    /// A folder with the files of a conformance case.
    pub fn of_case(name: &str) -> Self {
        Self::with_files_of(&repository().join("tests/conformance").join(name))
    }

    pub fn with_files_of(folder: &Path) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
        for entry in entries.filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), sandbox.0.path().join(entry.file_name())).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The shape and the data of a `.npy` file.
    pub fn read_npy(&self, name: &str) -> (Vec<u64>, Vec<u8>) {
        let file = self.read(name);
        let mut data = file.as_slice();
        let header = npyz::NpyHeader::from_reader(&mut data).unwrap();
        (header.shape().to_vec(), data.to_vec())
    }

    /// Writes a `.npy` file whose header is made of the given Python literals.
    pub fn write_npy(&self, name: &str, dtype: &str, shape: &str, data: &[u8]) {
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}\n");
        let start =
            [b"\x93NUMPY\x01\x00".as_slice(), &(header.len() as u16).to_le_bytes()].concat();
        self.write(name, [&start, header.as_bytes(), data].concat());
    }

    /// The command for a line of words, of which the first is the program.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(match words.next().unwrap() {
            "dunnock" => env!("CARGO_BIN_EXE_dunnock"),
            other => other,
        });
        command.args(words).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(words), "{words:?} is not in:\n{said}");
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
