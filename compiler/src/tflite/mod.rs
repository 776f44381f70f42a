//! Checked views of a `.tflite` file. The numbers passed to a [`Table`] are the schema's field ids.

mod builtins;
mod flatbuffer;
mod flexbuffer;
mod identify;
mod tensor;

use std::collections::BTreeMap;

pub use flatbuffer::Table;
use flatbuffer::{Tables, slice};
pub use flexbuffer::NumberMap;
pub use tensor::FileTensor;

use crate::base::{Cause, Problem, limits};

/// A model file.
pub struct ModelFile<'a> {
    bytes: &'a [u8],
    root: Table<'a>,
    subgraphs: Tables<'a>,
    buffers: Tables<'a>,
    codes: Vec<Code>,
}

/// What an operator does.
pub struct Code {
    /// The builtin's name, or the custom operator's with control characters escaped.
    pub name: String,
    pub custom: bool,
}

/// One function of a model. Tensors are known by their index in it.
pub struct Subgraph<'a> {
    pub tensors: Tables<'a>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    pub operators: Tables<'a>,
}

/// An operator as the file has it.
pub struct FileOperator<'a> {
    pub code: &'a Code,
    /// An absent optional input is -1.
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    file: &'a [u8],
    table: Table<'a>,
}

/// The names that a signature gives to the main subgraph's inputs and outputs.
#[derive(Default)]
pub struct Signature {
    pub inputs: BTreeMap<i32, String>,
    pub outputs: BTreeMap<i32, String>,
}

impl<'a> ModelFile<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Cause> {
        if let Some(message) = identify::other_format(bytes) {
            return Err(Cause::Unreadable(message));
        }
        Self::read(bytes).map_err(|problem| Cause::Unreadable(problem.to_string()))
    }

    fn read(bytes: &'a [u8]) -> Result<Self, Problem> {
        limits::check(bytes.len(), limits::FILE_BYTES, "bytes in the file")?;
        let root = Table::root(bytes)?;
        let version: u32 = root.get(0)?;
        if version != 3 {
            let what = format!("the file has schema version {version}, and only 3 is known");
            return Err(Problem::malformed(what));
        }
        let (codes, subgraphs, metadata) = (root.tables(1)?, root.tables(2)?, root.tables(6)?);
        limits::check(codes.count(), limits::OPERANDS, "kinds of operator")?;
        limits::check(subgraphs.count(), limits::OPERANDS, "subgraphs")?;
        for entry in metadata.iter() {
            if entry?.bytes(0)? == b"COMPRESSION_METADATA" {
                return Err(Problem::new(
                    "the weights are compressed with TFLM's lookup tables",
                    "Use the model as it was before compression.",
                ));
            }
        }
        let codes = codes.iter().map(|code| Code::read(code?)).collect::<Result<_, _>>()?;
        Ok(Self { bytes, root, subgraphs, buffers: root.tables(4)?, codes })
    }

    pub fn subgraph(&self, index: i32) -> Result<Subgraph<'a>, Problem> {
        let table = self.subgraphs.at(index, "subgraph")?;
        let (inputs, outputs) = (indices(table, 1)?, indices(table, 2)?);
        Ok(Subgraph { tensors: table.tables(0)?, inputs, outputs, operators: table.tables(3)? })
    }

    pub fn operator(&self, table: Table<'a>) -> Result<FileOperator<'_>, Problem> {
        let (inputs, outputs) = (indices(table, 1)?, indices(table, 2)?);
        let code = self.code(table)?;
        Ok(FileOperator { code, inputs, outputs, file: self.bytes, table })
    }

    fn code(&self, operator: Table<'a>) -> Result<&Code, Problem> {
        let index = operator.get::<u32>(0)? as usize;
        let missing = || Problem::malformed(format!("there is no operator code {index}"));
        self.codes.get(index).ok_or_else(missing)
    }

    /// How often each operator occurs, in all subgraphs.
    pub fn operator_counts(&self) -> Result<BTreeMap<String, usize>, Problem> {
        let (mut counts, mut total) = (BTreeMap::new(), 0);
        for subgraph in self.subgraphs.iter() {
            let operators = subgraph?.tables(3)?;
            total += operators.count();
            limits::check(total, limits::OPERATORS, "operators")?;
            for operator in operators.iter() {
                *counts.entry(self.code(operator?)?.name.clone()).or_default() += 1;
            }
        }
        Ok(counts)
    }

    /// The first signature of the main subgraph, or an empty one.
    pub fn signature(&self) -> Result<Signature, Problem> {
        let names = |entries: Tables<'a>| -> Result<_, Problem> {
            limits::check(entries.count(), limits::OPERANDS, "tensors in a signature")?;
            entries.iter().map(|entry| Ok((entry?.get(1)?, entry?.text(0)?))).collect()
        };
        for signature in self.root.tables(7)?.iter() {
            let signature = signature?;
            if signature.get::<u32>(4)? == 0 {
                let (inputs, outputs) = (signature.tables(0)?, signature.tables(1)?);
                return Ok(Signature { inputs: names(inputs)?, outputs: names(outputs)? });
            }
        }
        Ok(Signature::default())
    }

    fn buffer(&self, index: u32) -> Result<&'a [u8], Problem> {
        if index == 0 && self.buffers.count() == 0 {
            return Ok(&[]);
        }
        inline_or_placed(self.bytes, self.buffers.at(index, "buffer")?, 0, 1)
    }
}

impl Code {
    fn read(table: Table<'_>) -> Result<Self, Problem> {
        // Old files leave the wide field at 0, and new ones cap the narrow one.
        let name = builtins::name(table.get::<i32>(3)?.max(table.get::<i8>(0)?.into()));
        let custom = name == "CUSTOM";
        Ok(Self {
            name: if custom { table.text(1)?.escape_debug().collect() } else { name },
            custom,
        })
    }
}

impl<'a> FileOperator<'a> {
    /// The options, which must be entry `kind` of the schema's `BuiltinOptions`, counted from 1.
    /// An operator without options gets a table in which every field has its default.
    pub fn options(&self, kind: u8) -> Result<Table<'a>, Problem> {
        match self.table.get::<u8>(3)? {
            0 => Ok(Table::default()),
            found if found == kind => Ok(self.table.table(4)?.unwrap_or_default()),
            _ => Err(Problem::malformed("its options are those of another operator")),
        }
    }

    /// A custom operator's options.
    pub fn custom_options(&self) -> Result<&'a [u8], Problem> {
        inline_or_placed(self.file, self.table, 5, 9)
    }
}

/// Bytes that are either the vector `inline`, or placed in the file by the field `offset` and the
/// size that follows it.
fn inline_or_placed<'a>(
    file: &'a [u8],
    table: Table<'a>,
    inline: usize,
    offset: usize,
) -> Result<&'a [u8], Problem> {
    let size = |id| table.get::<u64>(id).map(|size| usize::try_from(size).unwrap_or(usize::MAX));
    match size(offset)? {
        0 | 1 => Ok(table.bytes(inline)?),
        start => Ok(slice(file, start, size(offset + 1)?)?),
    }
}

fn indices(table: Table<'_>, id: usize) -> Result<Vec<i32>, Problem> {
    let indices = table.numbers(id)?;
    limits::check(indices.len(), limits::OPERANDS, "inputs or outputs")?;
    Ok(indices.collect())
}
