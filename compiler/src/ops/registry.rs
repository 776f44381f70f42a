//! What is known of an operator before its options are read, and the docs' table of that.

use std::fmt::Write;
use std::rc::Rc;

use dunnock_core::DType;

use super::custom::Custom;
use super::{Check, FAMILIES, Operator, Problem, Site};
use crate::base::limits;
use crate::program::Options;
use crate::tflite::{Code, FileOperator};

/// An operator whose options have been read.
pub type Imported = Result<Rc<dyn Operator>, Problem>;

/// One operator of the file format.
#[derive(Clone, Copy)]
pub struct Registration {
    name: &'static str,
    pub import: fn(&FileOperator<'_>) -> Imported,
    inputs: (usize, usize),
    outputs: (usize, usize),
    subject: usize,
    types: &'static [DType],
    note: &'static str,
    custom: bool,
    state: &'static [usize],
}

impl Registration {
    /// As many operands as a model may have.
    pub const MANY: usize = limits::OPERANDS;

    /// Every type that fills whole bytes.
    pub const ANY_TYPE: &[DType] = &[
        DType::Bool,
        DType::Int8,
        DType::Int16,
        DType::Int32,
        DType::Int64,
        DType::Uint8,
        DType::Uint16,
        DType::Uint32,
        DType::Float16,
        DType::Bfloat16,
        DType::Float32,
    ];

    /// The builtin `name`, with one input of one of `types`, and one output.
    pub const fn new(
        name: &'static str,
        types: &'static [DType],
        import: fn(&FileOperator<'_>) -> Imported,
    ) -> Self {
        let (inputs, outputs, state) = ((1, 1), (1, 1), &[]);
        Self { name, import, inputs, outputs, subject: 0, types, note: "", custom: false, state }
    }

    /// The first `required` inputs must be there. In a list of [`MANY`](Self::MANY), all must.
    pub const fn inputs(self, required: usize, most: usize) -> Self {
        Self { inputs: (required, most), ..self }
    }

    pub const fn outputs(self, least: usize, most: usize) -> Self {
        Self { outputs: (least, most), ..self }
    }

    /// The required input that the types are of, if it is not the first.
    pub const fn subject(self, subject: usize) -> Self {
        Self { subject, ..self }
    }

    /// What the docs' table says beside the types.
    pub const fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// The name is a custom operator's.
    pub const fn custom(self) -> Self {
        Self { custom: true, ..self }
    }

    /// The inputs that must be variable tensors, which the operator updates.
    pub const fn state(self, state: &'static [usize]) -> Self {
        Self { state, ..self }
    }

    /// Checks the count of operands, the subject's type and the state.
    pub fn admit(&self, site: Site<'_>) -> Check {
        let inputs = &site.node.inputs;
        count(inputs.len(), self.inputs, "inputs")?;
        count(site.node.outputs.len(), self.outputs, "outputs")?;
        let required = if self.inputs.1 == Self::MANY { inputs.len() } else { self.inputs.0 };
        if let Some(index) = inputs[..required].iter().position(Option::is_none) {
            return Err(Problem::malformed(format!("input {index} is missing")));
        }
        let is_state = |index| site.optional(index).is_some_and(|input| input.is_state());
        if let Some(index) = self.state.iter().find(|&&index| !is_state(index)) {
            return Err(Problem::malformed(format!("input {index} is not a variable tensor")));
        }
        site.optional(self.subject).map_or(Ok(()), |subject| subject.expect_type(self.types))
    }

    /// Whether the operator updates input `index`.
    pub fn updates(&self, index: usize) -> bool {
        self.state.contains(&index)
    }
}

fn count(found: usize, (least, most): (usize, usize), what: &str) -> Check {
    let expected = match most {
        _ if (least..=most).contains(&found) => return Ok(()),
        Registration::MANY => format!("{least} or more"),
        _ if least == most => least.to_string(),
        _ => format!("{least} to {most}"),
    };
    Err(Problem::malformed(format!("it has {found} {what}, where it takes {expected}")))
}

fn all() -> impl Iterator<Item = &'static Registration> {
    FAMILIES.iter().copied().flatten()
}

/// Reads an operator's options, and returns it with the registration that admits its operands.
pub fn import(
    source: &FileOperator<'_>,
    options: &Options,
) -> Result<(&'static Registration, Rc<dyn Operator>), Problem> {
    // The code's name has been escaped. Of two mappings, the later counts.
    let code = source.code;
    let mapped =
        options.custom_ops.iter().rfind(|(name, _)| name.escape_debug().eq(code.name.chars()));
    if let Some((_, function)) = mapped.filter(|_| code.custom) {
        return Ok((&Custom::REGISTRATION, Custom::import(source, function)?));
    }
    let registration = find(code)?;
    Ok((registration, (registration.import)(source)?))
}

/// The registration of an operator, or the reason why there is none.
fn find(code: &Code) -> Result<&'static Registration, Problem> {
    let found = all().find(|entry| entry.name == code.name && entry.custom == code.custom);
    found.ok_or_else(|| unsupported(code))
}

fn unsupported(code: &Code) -> Problem {
    const FLEX: &str = "it is a TensorFlow operator, which needs the whole TensorFlow runtime";
    match code.name.as_str() {
        _ if !code.custom => Problem::new(
            "this operator is not supported",
            "Express it with those in docs/operators.md, or move it into the firmware.",
        ),
        name if name.starts_with("FlexTensorList") => Problem::new(
            FLEX,
            "A recurrent layer needs it when a length is unknown: give the model's input a fixed \
             batch size and sequence length, and convert again without `SELECT_TF_OPS`.",
        ),
        name if name.starts_with("Flex") => Problem::new(
            FLEX,
            "Express it with builtin operators, and convert again without `SELECT_TF_OPS`.",
        ),
        "ethos-u" | "edgetpu-custom-op" => Problem::new(
            "it holds layers that were compiled for an accelerator",
            "Use the file from before the accelerator's compiler rewrote it.",
        ),
        _ => Problem::new(
            "it is a custom operator without an implementation",
            "Map it to a Rust function with `Build::custom_op` in build.rs. The command line cannot \
             call such a function, so run the model in firmware or with `cargo test`.",
        ),
    }
}

/// The operators with their types, as a Markdown table.
pub fn operator_table() -> String {
    let mut rows: Vec<_> = all().map(|row| (row.name, row.types, row.note)).collect();
    rows.extend(
        crate::import::CONTROL_FLOW.map(|(name, note)| (name, Registration::ANY_TYPE, note)),
    );
    rows.sort();
    let mut table = "| Operator | Types | Notes |\n|---|---|---|\n".to_owned();
    for (name, types, note) in rows {
        let any = Registration::ANY_TYPE.iter().all(|dtype| types.contains(dtype));
        let listed = |dtype: &&DType| {
            types.contains(dtype) && !(any && Registration::ANY_TYPE.contains(dtype))
        };
        let names = DType::ALL.iter().filter(listed).map(|dtype| dtype.name());
        let names: Vec<_> = any.then_some("any").into_iter().chain(names).collect();
        let _ = writeln!(table, "| {name} | {} | {note} |", names.join(", "));
    }
    table
}
