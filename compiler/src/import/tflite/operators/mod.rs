//! A [`Reader`] for each operator, which turns its options and operands into the graph's.

mod compressed;
mod custom;
mod elementwise;
mod known;
mod movement;
mod recurrent;
mod reduce;
mod signal;
mod slice;
mod source;
mod weighted;

use std::fmt::Write;

use dunnock_core::DType;
#[cfg(feature = "tools")]
pub use recurrent::lstm_inputs;
pub use source::{Reading, Source};

use super::advice;
use super::file::Code;
use super::schema::{Builtin, builtin};
use crate::base::{Problem, limits};
use crate::import::Choices;
use crate::ir::{ANY_TYPE, Check};

/// Every reader, by family.
const FAMILIES: [&[Reader]; 10] = [
    weighted::READERS,
    elementwise::READERS,
    reduce::READERS,
    movement::READERS,
    slice::READERS,
    known::READERS,
    compressed::READERS,
    recurrent::READERS,
    signal::READERS,
    custom::READERS,
];

/// The operators that the importer resolves itself, with their notes for the docs.
const CONTROL_FLOW: [(Builtin, &str); 7] = [
    (builtin::STABLEHLO_COMPOSITE, "Runs as its decomposition"),
    (builtin::IF, "Both branches give the same shapes"),
    (builtin::WHILE, "With a trip count known at build time; unrolled"),
    (builtin::CALL_ONCE, "Runs at build time, and sets what `reset` restores"),
    (builtin::VAR_HANDLE, ""),
    (builtin::READ_VARIABLE, ""),
    (builtin::ASSIGN_VARIABLE, "A variable keeps one size"),
];

/// As many operands as a model may have.
const MANY: usize = limits::OPERANDS;

type Read = Result<Reading, Problem>;

/// One operator of the file format.
pub struct Reader {
    builtin: Builtin,
    types: &'static [DType],
    read: fn(&Source<'_>) -> Read,
    inputs: (usize, usize),
    outputs: (usize, usize),
    subject: usize,
    state: &'static [usize],
    /// Whether the output may be a variable tensor.
    pub(super) keeps_output: bool,
    note: &'static str,
    fault: fn(&Source<'_>) -> Option<&'static str>,
}

impl Reader {
    /// An operator with one input of one of `types`, and one output.
    const fn new(builtin: Builtin, types: &'static [DType], read: fn(&Source<'_>) -> Read) -> Self {
        Self {
            builtin,
            types,
            read,
            inputs: (1, 1),
            outputs: (1, 1),
            subject: 0,
            state: &[],
            keeps_output: false,
            note: "",
            fault: |_| None,
        }
    }

    /// The first `required` inputs must be there. In a list of [`MANY`], all must.
    const fn inputs(self, required: usize, most: usize) -> Self {
        Self { inputs: (required, most), ..self }
    }

    const fn outputs(self, least: usize, most: usize) -> Self {
        Self { outputs: (least, most), ..self }
    }

    /// The required input that the types are of, if it is not the first.
    const fn subject(self, subject: usize) -> Self {
        Self { subject, ..self }
    }

    /// The inputs that must be variable tensors, which the operator updates.
    const fn state(self, state: &'static [usize]) -> Self {
        Self { state, ..self }
    }

    const fn keeping_output(self) -> Self {
        Self { keeps_output: true, ..self }
    }

    /// What the docs' table says beside the types.
    const fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// What TFLM does wrong, where only the file shows that and the graph does not.
    const fn fault(self, fault: fn(&Source<'_>) -> Option<&'static str>) -> Self {
        Self { fault, ..self }
    }

    /// The reader of an operator, or the reason why there is none.
    pub(super) fn find(code: &Code, choices: &Choices) -> Result<&'static Self, Problem> {
        if custom::function(code, choices).is_some() {
            return Ok(&custom::MAPPED);
        }
        let is_it = |reader: &&Self| match code.is_custom() {
            true => reader.builtin.code == builtin::CUSTOM.code && reader.builtin.name == code.name,
            false => code.builtin.is_some_and(|builtin| builtin.code == reader.builtin.code),
        };
        FAMILIES.into_iter().flatten().find(is_it).ok_or_else(|| advice::unsupported(code))
    }

    /// Whether the operator updates input `index`.
    pub(super) fn updates(&self, index: usize) -> bool {
        self.state.contains(&index)
    }

    /// What an operator stands for, and any fault of TFLM's on it.
    pub(super) fn read(
        &self,
        source: &Source<'_>,
    ) -> Result<(Reading, Option<&'static str>), Problem> {
        let inputs = &source.inputs;
        count(inputs.len(), self.inputs, "inputs")?;
        count(source.outputs.len(), self.outputs, "outputs")?;
        let required = if self.inputs.1 == MANY { inputs.len() } else { self.inputs.0 };
        if let Some(index) = inputs[..required].iter().position(Option::is_none) {
            return Err(Problem::malformed(format!("input {index} is missing")));
        }
        let is_state = |index| source.optional(index).is_some_and(|input| input.is_state());
        if let Some(index) = self.state.iter().find(|&&index| !is_state(index)) {
            return Err(Problem::malformed(format!("input {index} is not a variable tensor")));
        }
        source.optional(self.subject).map_or(Ok(()), |subject| subject.expect_type(self.types))?;
        Ok(((self.read)(source)?, (self.fault)(source)))
    }
}

fn count(found: usize, (least, most): (usize, usize), what: &str) -> Check {
    let expected = match most {
        _ if (least..=most).contains(&found) => return Ok(()),
        MANY => format!("{least} or more"),
        _ if least == most => least.to_string(),
        _ => format!("{least} to {most}"),
    };
    Err(Problem::malformed(format!("it has {found} {what}, where it takes {expected}")))
}

/// The operators with their types, as a Markdown table.
pub fn operator_table() -> String {
    let mut rows: Vec<_> =
        FAMILIES.into_iter().flatten().map(|row| (row.builtin.name, row.types, row.note)).collect();
    rows.extend(CONTROL_FLOW.map(|(builtin, note)| (builtin.name, ANY_TYPE, note)));
    rows.sort();
    let mut table = "| Operator | Types | Notes |\n|---|---|---|\n".to_owned();
    for (name, types, note) in rows {
        let any = ANY_TYPE.iter().all(|dtype| types.contains(dtype));
        let listed = |dtype: &&DType| types.contains(dtype) && !(any && ANY_TYPE.contains(dtype));
        let names = DType::ALL.iter().filter(listed).map(|dtype| dtype.name());
        let names: Vec<_> = any.then_some("any").into_iter().chain(names).collect();
        let _ = writeln!(table, "| {name} | {} | {note} |", names.join(", "));
    }
    table
}
