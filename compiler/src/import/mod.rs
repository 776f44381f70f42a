//! Reads a file into a [`Graph`]: infers shapes, verifies operators, folds constants and inlines
//! control flow. It goes on past a problem, so that all are reported at once.

mod control;
mod fold;
mod node;
mod scope;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

use dunnock_core::DType;
use scope::{Scope, Value};

use crate::base::{Cause, Origin, Problem, limits};
use crate::graph::{Contents, Graph, Tensor, TensorId, Terminal};
use crate::lower::{Goal, lower};
use crate::program::Options;
use crate::target::Target;
use crate::tflite::{FileOperator, ModelFile};

/// The operators that the importer resolves itself, with their notes for the docs.
pub const CONTROL_FLOW: [(&str, &str); 6] = [
    ("IF", "Both branches give the same shapes"),
    ("WHILE", "With a trip count known at build time; unrolled"),
    ("CALL_ONCE", "Runs at build time, and sets what `reset` restores"),
    ("VAR_HANDLE", ""),
    ("READ_VARIABLE", ""),
    ("ASSIGN_VARIABLE", "A variable keeps one size"),
];

/// More problems than anyone reads.
const MAX_PROBLEMS: usize = 1000;

/// A model that has passed verification.
pub struct Imported {
    pub graph: Graph,
    pub operators: BTreeMap<String, usize>,
    pub notes: Vec<String>,
}

pub fn import(bytes: &[u8], options: &Options) -> Result<Imported, Cause> {
    let file = ModelFile::open(bytes)?;
    let unreadable = |problem: Problem| Cause::Unreadable(problem.to_string());
    let operators = file.operator_counts().map_err(unreadable)?;
    let mut importer =
        Importer { file: &file, options, graph: Graph::default(), progress: Progress::default() };
    if let Err(problem) = importer.main() {
        importer.report(problem);
    }
    importer.report_lowering();
    let Importer { graph, progress, .. } = importer;
    if !progress.problems.is_empty() {
        return Err(Cause::Refused { operators, problems: progress.problems });
    }
    let mut notes = Vec::new();
    if progress.folded.operators > 0 {
        notes.push(format!("Computed {} operators at build time.", progress.folded.operators));
    }
    if let Some(name) = progress.stale_shape {
        notes.push(format!("Inferred shapes replace stale ones in the file, such as {name:?}'s."));
    }
    Ok(Imported { graph, operators, notes })
}

struct Importer<'a> {
    file: &'a ModelFile<'a>,
    options: &'a Options,
    graph: Graph,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    problems: Vec<Problem>,
    reported: HashSet<Problem>,
    /// Set once a limit is passed, after which nothing more is read.
    stopped: bool,
    /// Constants and state by subgraph and index, which every pass through a loop shares.
    persistent: HashMap<(i32, i32), TensorId>,
    variables: variables::Variables,
    folded: fold::Totals,
    operators: usize,
    tensors: usize,
    bytes: usize,
    /// The first tensor whose declared shape was not the inferred one.
    stale_shape: Option<String>,
}

impl<'a> Importer<'a> {
    fn main(&mut self) -> Result<(), Problem> {
        let mut scope = Scope::new(self.file, 0, None, 0)?;
        let signature = self.file.signature()?;
        let terminal = |names: &BTreeMap<i32, String>, index, tensor: &Tensor| Terminal {
            name: names.get(&index).cloned().unwrap_or_else(|| tensor.name.to_string()),
            tensor: tensor.id,
        };
        for index in scope.subgraph.inputs.clone() {
            if scope.holds(index) {
                return Err(Problem::malformed(format!("tensor {index} is an input twice")));
            }
            let input = self.declared(&scope, index).map(|declared| {
                let id = self.graph.add(Tensor { contents: Contents::Computed, ..declared });
                self.graph.inputs.push(terminal(&signature.inputs, index, &self.graph[id]));
                Value::Tensor(id)
            });
            scope.bind(index, self.or_unknown(input, None));
        }
        self.inline(&mut scope)?;
        let origin = Origin {
            operator: "OUTPUT".into(),
            subgraph: 0,
            index: scope.subgraph.operators.count(),
        };
        for index in scope.subgraph.outputs.clone() {
            let output =
                self.value(&scope, index).and_then(|value| self.snapshot(value, &origin, None));
            match self.or_unknown(output, None) {
                Value::Tensor(id) => {
                    self.graph.outputs.push(terminal(&signature.outputs, index, &self.graph[id]))
                }
                Value::Variable(_) => return Err(Problem::malformed("an output is a resource")),
                Value::Unknown => {}
            }
        }
        self.check_terminals();
        match scope.subgraph.outputs.is_empty() {
            true => Err(Problem::malformed("the model has no outputs")),
            false => Ok(()),
        }
    }

    /// A refused model is never lowered, so this adds what lowering would have found.
    fn report_lowering(&mut self) {
        if !self.progress.problems.is_empty()
            && !self.progress.stopped
            && let Err(problems) = lower(&self.graph, Goal::fastest(Target::HOST))
        {
            problems.into_iter().for_each(|problem| self.report(problem));
        }
    }

    fn check_terminals(&mut self) {
        let terminals = self.graph.inputs.iter().chain(&self.graph.outputs);
        let checks = terminals.map(|terminal| &self.graph[terminal.tensor]).map(|tensor| {
            if tensor.dtype == DType::Int4 {
                let remedy = "Convert again with int8 inputs and outputs.";
                return Err(Problem::new("an input or output cannot be int4", remedy).on(tensor));
            }
            if let count @ 2.. = tensor.quantization.len()
                && tensor.dtype.integer_range().is_some()
            {
                let what = format!("it has {count} scales, and an input or output can have one");
                return Err(Problem::quantization(what).on(tensor));
            }
            tensor.port_affine().map(drop)
        });
        let problems: Vec<_> = checks.filter_map(Result::err).collect();
        // An operator has usually said the same of this tensor already.
        for problem in problems {
            let same =
                |other: &Problem| (&other.tensor, &other.what) == (&problem.tensor, &problem.what);
            if !self.progress.problems.iter().any(same) {
                self.report(problem);
            }
        }
    }

    /// Adds the operators of a subgraph whose inputs are bound.
    fn inline(&mut self, scope: &mut Scope<'a>) -> Result<(), Problem> {
        for (index, table) in scope.subgraph.operators.iter().enumerate() {
            let source = self.file.operator(table?)?;
            let operator = source.code.name.clone();
            let origin = Origin { operator, subgraph: scope.index as usize, index };
            let result =
                self.count_operator().and_then(|()| self.operator(scope, &source, &origin));
            if let Err(problem) = result {
                self.report(problem.at(&origin));
            }
            if self.progress.stopped {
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
    ) -> Result<(), Problem> {
        let builtin = if source.code.custom { "" } else { source.code.name.as_str() };
        match builtin {
            "IF" => self.branch(scope, source, origin),
            "WHILE" => self.unroll(scope, source, origin),
            "CALL_ONCE" => self.initialize(scope, source, origin),
            "VAR_HANDLE" => self.variable_handle(scope, source),
            "READ_VARIABLE" => self.read_variable(scope, source, origin),
            "ASSIGN_VARIABLE" => self.assign_variable(scope, source, origin),
            _ => self.ordinary(scope, source, origin),
        }
    }

    /// Gives the outputs of an operator that failed their declared types, so that later ones are
    /// still checked. One that would have been a constant stays unknown, as its readers may need it.
    fn stand_in(&mut self, scope: &mut Scope<'a>, source: &FileOperator<'_>) {
        let computed =
            |index: &i32| scope.tensor(*index).is_some_and(|id| !self.graph[id].is_constant());
        let varies = source.inputs.iter().any(computed) && source.code.name != "SHAPE";
        for &index in &source.outputs {
            if !scope.holds(index) {
                let declared = varies.then(|| self.declared(scope, index).ok()).flatten();
                let value = declared.map(|tensor| Value::Tensor(self.graph.add(tensor)));
                scope.bind(index, value.unwrap_or(Value::Unknown));
            }
        }
    }

    fn count_operator(&mut self) -> Result<(), Problem> {
        self.progress.operators += 1;
        self.within(
            self.progress.operators,
            limits::OPERATORS,
            "or more operators once loops are unrolled",
        )
    }

    /// Checks a limit on the whole model, past which the import stops.
    fn within(&mut self, count: usize, limit: usize, what: &str) -> Result<(), Problem> {
        limits::check(count, limit, what).inspect_err(|problem| {
            self.report(problem.clone());
            self.progress.stopped = true;
        })
    }

    fn report(&mut self, problem: Problem) {
        let progress = &mut self.progress;
        if !progress.stopped && progress.reported.insert(problem.clone()) {
            progress.problems.push(problem);
            progress.stopped = progress.problems.len() >= MAX_PROBLEMS;
        }
    }

    /// Reports a problem, and goes on with a value about which nothing more is said.
    fn or_unknown(&mut self, value: Result<Value, Problem>, origin: Option<&Origin>) -> Value {
        value.unwrap_or_else(|problem| {
            self.report(if let Some(origin) = origin { problem.at(origin) } else { problem });
            Value::Unknown
        })
    }
}
