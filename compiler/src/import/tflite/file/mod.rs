//! Checked views of a `.tflite` file.

mod builtins;
mod flatbuffer;
mod flexbuffer;
mod identify;
mod operator;
mod sparse;
mod tensor;

use std::collections::BTreeMap;

pub use flatbuffer::Table;
use flatbuffer::{Tables, slice};
pub use flexbuffer::NumberMap;
pub use operator::{Code, FileOperator};
pub use tensor::FileTensor;

use super::schema::{self, Field, buffer, metadata, model, signature_def, subgraph, tensor_map};
use crate::base::{Cause, Problem, limits};

/// A model file.
pub struct ModelFile<'a> {
    bytes: &'a [u8],
    root: Table<'a>,
    subgraphs: Tables<'a>,
    buffers: Tables<'a>,
    codes: Vec<Code>,
}

/// One function of a model. Tensors are known by their index in it.
pub struct Subgraph<'a> {
    tensors: Tables<'a>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    pub operators: Tables<'a>,
}

impl<'a> Subgraph<'a> {
    pub fn tensor(&self, index: i32) -> Result<FileTensor<'a>, Problem> {
        self.tensors.at(index, "tensor").map(FileTensor)
    }
}

/// A name for a subgraph, with names for its inputs and outputs. The default is the first subgraph.
#[derive(Default)]
pub struct Signature {
    pub key: String,
    pub subgraph: i32,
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
        let version: u32 = root.get(model::VERSION)?;
        if version != schema::VERSION {
            let what = format!(
                "the file has schema version {version}, and only {} is known",
                schema::VERSION
            );
            return Err(Problem::malformed(what));
        }
        let (codes, subgraphs) =
            (root.tables(model::OPERATOR_CODES)?, root.tables(model::SUBGRAPHS)?);
        limits::check(codes.count(), limits::OPERANDS, "kinds of operator")?;
        limits::check(subgraphs.count(), limits::OPERANDS, "subgraphs")?;
        for entry in root.tables(model::METADATA)?.iter() {
            if entry?.bytes(metadata::NAME)? == b"COMPRESSION_METADATA" {
                return Err(Problem::new(
                    "the weights are compressed with TFLM's lookup tables",
                    "Use the model as it was before compression.",
                ));
            }
        }
        let codes = codes.iter().map(|code| Code::read(code?)).collect::<Result<_, _>>()?;
        Ok(Self { bytes, root, subgraphs, buffers: root.tables(model::BUFFERS)?, codes })
    }

    pub fn subgraph(&self, index: i32) -> Result<Subgraph<'a>, Problem> {
        let table = self.subgraphs.at(index, "subgraph")?;
        Ok(Subgraph {
            tensors: table.tables(subgraph::TENSORS)?,
            inputs: indices(table, subgraph::INPUTS)?,
            outputs: indices(table, subgraph::OUTPUTS)?,
            operators: table.tables(subgraph::OPERATORS)?,
        })
    }

    pub fn operator(&self, table: Table<'a>) -> Result<FileOperator<'_>, Problem> {
        FileOperator::read(self.bytes, table, self.code(table)?)
    }

    fn code(&self, operator: Table<'a>) -> Result<&Code, Problem> {
        let index = operator.get::<u32>(schema::operator::OPCODE_INDEX)? as usize;
        let missing = || Problem::malformed(format!("there is no operator code {index}"));
        self.codes.get(index).ok_or_else(missing)
    }

    /// How often each operator occurs, in all subgraphs.
    pub fn operator_counts(&self) -> Result<BTreeMap<String, usize>, Problem> {
        let (mut counts, mut total) = (BTreeMap::new(), 0);
        for table in self.subgraphs.iter() {
            let operators = table?.tables(subgraph::OPERATORS)?;
            total += operators.count();
            limits::check(total, limits::OPERATORS, "operators")?;
            for operator in operators.iter() {
                *counts.entry(self.code(operator?)?.name.clone()).or_default() += 1;
            }
        }
        Ok(counts)
    }

    pub fn signatures(&self) -> Result<Vec<Signature>, Problem> {
        let (tables, mut total) = (self.root.tables(model::SIGNATURE_DEFS)?, 0);
        limits::check(tables.count(), limits::OPERANDS, "signatures")?;
        let mut names = |entries: Tables<'a>| -> Result<_, Problem> {
            total += entries.count();
            limits::check(total, 4 * limits::OPERANDS, "or more tensors in signatures")?;
            let name = |entry: Table<'a>| {
                Ok((entry.get(tensor_map::TENSOR_INDEX)?, entry.text(tensor_map::NAME)?))
            };
            entries.iter().map(|entry| name(entry?)).collect()
        };
        let mut read = |table: Table<'a>| {
            Ok(Signature {
                key: table.text(signature_def::SIGNATURE_KEY)?,
                subgraph: table.get(signature_def::SUBGRAPH_INDEX)?,
                inputs: names(table.tables(signature_def::INPUTS)?)?,
                outputs: names(table.tables(signature_def::OUTPUTS)?)?,
            })
        };
        tables.iter().map(|table| read(table?)).collect()
    }

    fn buffer(&self, index: u32) -> Result<&'a [u8], Problem> {
        if index == 0 && self.buffers.count() == 0 {
            return Ok(&[]);
        }
        inline_or_placed(
            self.bytes,
            self.buffers.at(index, "buffer")?,
            [buffer::DATA, buffer::OFFSET, buffer::SIZE],
        )
    }
}

/// Bytes that are either the vector `inline`, or placed in the file by `offset` and `size`.
fn inline_or_placed<'a>(
    file: &'a [u8],
    table: Table<'a>,
    [inline, offset, size]: [Field; 3],
) -> Result<&'a [u8], Problem> {
    let number =
        |field| table.get::<u64>(field).map(|size| usize::try_from(size).unwrap_or(usize::MAX));
    match number(offset)? {
        0 | 1 => Ok(table.bytes(inline)?),
        start => Ok(slice(file, start, number(size)?)?),
    }
}

fn indices(table: Table<'_>, field: Field) -> Result<Vec<i32>, Problem> {
    let indices = table.numbers(field)?;
    limits::check(indices.len(), limits::OPERANDS, "inputs or outputs")?;
    Ok(indices.collect())
}

/// Something that a converter has added to the format since, and that may change the results.
fn too_new(what: &str) -> Problem {
    Problem::new(
        format!("{what} is newer than this release of dunnock knows, and could change the result"),
        "Update dunnock, or convert the model with an older converter.",
    )
}

/// Refuses a table that has more than the `known` fields.
fn expect_fields(table: Table<'_>, known: usize, owner: &str) -> Result<(), Problem> {
    table.field_after(known).map_or(Ok(()), |id| Err(too_new(&format!("field {id} of {owner}"))))
}
