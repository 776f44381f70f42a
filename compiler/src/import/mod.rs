//! Reads a model's file into a [`Graph`]. Each format has a folder, and builds on [`builder`].

pub mod builder;
mod c_array;
mod lstm_state;
pub mod onnx;
mod shapes;
pub mod tflite;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use lstm_state::LstmState;
pub use shapes::InputShape;

use crate::base::{Cause, Origin, Problem};
use crate::ir::Graph;

/// What the user has said about a model that its file leaves open.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The function to compile, of a file that has several.
    pub signature: Option<String>,
    /// The shapes of inputs that have unknown axes.
    pub input_shapes: Vec<InputShape>,
    /// What an LSTM starts each run from.
    pub lstm_state: Option<LstmState>,
    /// Custom operators' names, each with the path of its function. Only emitted code can call one.
    pub custom_ops: Vec<(String, String)>,
    /// Whether those functions take all tensors in one argument.
    pub untyped_custom_ops: bool,
    /// The array that holds the model, in C source that has several.
    pub array: Option<String>,
    /// Whether the inputs and outputs of an ONNX model get their channels last.
    pub channels_last: bool,
    /// The folder of the model's file, which holds any weights that are not inside it.
    pub folder: Option<PathBuf>,
}

/// A model that has passed verification.
pub struct Imported {
    pub graph: Graph,
    /// How often the file holds each operator.
    pub operators: BTreeMap<String, usize>,
    pub notes: Vec<String>,
    pub differences: Vec<Difference>,
    /// An LSTM for which [`Choices::lstm_state`] has to be given, and was not.
    pub undecided_lstm: Option<Origin>,
    /// The files of weights that were read, relative to [`Choices::folder`].
    pub other_files: Vec<PathBuf>,
    /// Gives a problem the remedy that suits the tool which wrote the file.
    pub advise: fn(Problem) -> Problem,
}

/// An operator on which TensorFlow Lite Micro gives wrong results, and dunnock the right ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    /// Where it is in the file.
    pub origin: Origin,
    /// What TFLM does, as a clause that follows its name.
    pub fault: &'static str,
}

impl Imported {
    /// A graph about which there is nothing more to say.
    pub fn new(graph: Graph, notes: Vec<String>) -> Self {
        let (operators, differences, undecided_lstm, other_files) = Default::default();
        Self {
            graph,
            operators,
            notes,
            differences,
            undecided_lstm,
            other_files,
            advise: |problem| problem,
        }
    }

    /// The refusal of this model, for problems that turn up after its import.
    pub fn refuse(&self, problems: Vec<Problem>) -> Cause {
        let problems = problems.into_iter().map(self.advise).collect();
        Cause::Refused { operators: self.operators.clone(), problems }
    }
}

pub fn import(file: &[u8], choices: &Choices) -> Result<Imported, Cause> {
    let is_binary = tflite::recognises(file) || onnx::recognises(file);
    let array = if is_binary {
        None
    } else {
        c_array::model(file, choices.array.as_deref()).map_err(Cause::Unreadable)?
    };
    if let (Some(name), None) = (&choices.array, &array) {
        return Err(Cause::Setup(format!(
            "the array {name:?} was asked for, but the file is not C source that holds a model"
        )));
    }
    let file = array.as_deref().unwrap_or(file);
    if !tflite::recognises(file) && onnx::recognises(file) {
        return onnx::import(file, choices);
    }
    let mut model = tflite::import(file, choices)?;
    model.undecided_lstm = lstm_state::settle(&mut model.graph, choices.lstm_state);
    Ok(model)
}
