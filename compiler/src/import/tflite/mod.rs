//! The `.tflite` format. Its field ids, operand positions and stale shapes go no further than this.

mod advice;
mod circular;
mod control;
mod differences;
#[cfg(feature = "tools")]
pub mod export;
mod file;
mod node;
mod operators;
mod ports;
pub mod schema;
mod scope;
mod variables;

use std::collections::{HashMap, HashSet};

use file::{FileOperator, ModelFile};
pub use operators::operator_table;
use schema::builtin;
use scope::{Scope, Value};

use super::builder::Builder;
use super::{Choices, Difference, Imported};
use crate::base::{Cause, Origin, Problem};
use crate::ir::{Check, TensorId};

pub fn recognises(file: &[u8]) -> bool {
    file.get(4..8) == Some(schema::IDENTIFIER.as_bytes())
}

pub fn import(bytes: &[u8], choices: &Choices) -> Result<Imported, Cause> {
    let file = ModelFile::open(bytes)?;
    let operators =
        file.operator_counts().map_err(|problem| Cause::Unreadable(problem.to_string()))?;
    let mut importer = Importer {
        file: &file,
        choices,
        builder: Builder::default(),
        progress: Progress::default(),
    };
    if let Err(problem) = importer.main() {
        importer.builder.report(problem);
    }
    let Importer { builder, progress: Progress { differences, stale_shape, widened, .. }, .. } =
        importer;
    let (graph, mut notes) = builder.finish().map_err(|problems| Cause::Refused {
        operators: operators.clone(),
        problems: problems.into_iter().map(advice::advise).collect(),
    })?;
    if let Some(name) = stale_shape.filter(|_| choices.input_shapes.is_empty()) {
        notes.push(format!("Some shapes in the file are out of date, such as that of {name:?}. They were worked out anew."));
    }
    notes.extend(
        widened.then(|| {
            "The int8 weights of float32 recurrent layers are stored as float32.".to_owned()
        }),
    );
    Ok(Imported { operators, differences, advise: advice::advise, ..Imported::new(graph, notes) })
}

struct Importer<'a> {
    file: &'a ModelFile<'a>,
    choices: &'a Choices,
    builder: Builder,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    /// Constants and state by subgraph and index, which every pass through a loop shares.
    persistent: HashMap<(i32, i32), TensorId>,
    /// The state of each operator that has no tensor for it in the file.
    own_states: HashMap<Origin, TensorId>,
    variables: variables::Variables,
    differences: Vec<Difference>,
    /// The same, as a loop would name each many times.
    named: HashSet<Difference>,
    /// The operators that have been compared with TFLM's, which one pass through a loop is enough for.
    compared: HashSet<Origin>,
    /// The first tensor whose declared shape was not the inferred one.
    stale_shape: Option<String>,
    /// Whether the weights of a hybrid layer had to become float32.
    widened: bool,
}

impl<'a> Importer<'a> {
    /// Adds the operators of a subgraph whose inputs are bound.
    fn inline(&mut self, scope: &mut Scope<'a>) -> Check {
        for (index, table) in scope.subgraph.operators.iter().enumerate() {
            let source = self.file.operator(table?)?;
            let origin = Origin {
                operator: source.code.name.clone(),
                subgraph: scope.index as usize,
                index,
            };
            let result =
                self.builder.count_operator().and_then(|()| self.operator(scope, &source, &origin));
            if let Err(problem) = result {
                self.builder.report(problem.at(&origin));
            }
            if self.builder.is_stopped() {
                break;
            }
            self.stand_in(scope, &source);
        }
        Ok(())
    }

    fn operator(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Check {
        source.expect_known()?;
        match source.code.builtin {
            Some(builtin::IF) => self.branch(scope, source, origin),
            Some(builtin::WHILE) => self.unroll(scope, source, origin),
            Some(builtin::CALL_ONCE) => self.initialize(scope, source, origin),
            Some(builtin::VAR_HANDLE) => self.variable_handle(scope, source),
            Some(builtin::READ_VARIABLE) => self.read_variable(scope, source, origin),
            Some(builtin::ASSIGN_VARIABLE) => self.assign_variable(scope, source, origin),
            Some(builtin::STABLEHLO_COMPOSITE) => self.decompose(scope, source, origin),
            _ => self.ordinary(scope, source, origin),
        }
    }

    /// Gives the outputs of an operator that failed their declared types, so that later ones are
    /// still checked. One that would have been a constant stays unknown, as its readers may need it.
    fn stand_in(&mut self, scope: &mut Scope<'a>, source: &FileOperator<'_>) {
        let computed = |index: &i32| {
            scope.tensor(*index).is_some_and(|id| !self.builder.graph[id].is_constant())
        };
        let varies =
            source.inputs.iter().any(computed) && source.code.builtin != Some(builtin::SHAPE);
        for &index in &source.outputs {
            if !scope.holds(index) {
                let declared = varies.then(|| self.declared(scope, index).ok()).flatten();
                let value = declared.map(|tensor| Value::Tensor(self.builder.graph.add(tensor)));
                scope.bind(index, value.unwrap_or(Value::Unknown));
            }
        }
    }

    /// Reports a problem, and goes on with a value about which nothing more is said.
    fn or_unknown(&mut self, value: Result<Value, Problem>, origin: Option<&Origin>) -> Value {
        value.unwrap_or_else(|problem| {
            self.builder.report(if let Some(origin) = origin {
                problem.at(origin)
            } else {
                problem
            });
            Value::Unknown
        })
    }
}
