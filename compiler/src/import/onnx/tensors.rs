//! ONNX's tensors, whose values may lie in a second file.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use dunnock_core::DType;

use super::proto::{Message, entry, tensor};
use crate::base::{Problem, limits};
use crate::ir::{Contents, Shape, Tensor};

/// The type that a code of `TensorProto.DataType` stands for.
pub fn dtype(code: i64) -> Result<DType, Problem> {
    let name = match code {
        1 => return Ok(DType::Float32),
        2 => return Ok(DType::Uint8),
        3 => return Ok(DType::Int8),
        4 => return Ok(DType::Uint16),
        5 => return Ok(DType::Int16),
        6 => return Ok(DType::Int32),
        7 => return Ok(DType::Int64),
        9 => return Ok(DType::Bool),
        10 => return Ok(DType::Float16),
        12 => return Ok(DType::Uint32),
        16 => return Ok(DType::Bfloat16),
        8 => "string".into(),
        11 => "float64".into(),
        code => format!("type {code}"),
    };
    Err(Problem::new(
        format!("{name} tensors are not supported"),
        "Export the model with float32 or integer tensors.",
    ))
}

/// The length of an axis.
pub fn length(value: i64) -> Result<usize, Problem> {
    let length =
        usize::try_from(value).map_err(|_| Problem::malformed(format!("{value} is no length")))?;
    limits::check(length, limits::TENSOR_BYTES, "cells along an axis").map(|()| length)
}

pub fn lengths(values: &[i64]) -> Result<Shape, Problem> {
    values.iter().copied().map(length).collect()
}

/// The model's folder, and the files that have been read from it.
#[derive(Default)]
pub struct Files {
    pub folder: Option<PathBuf>,
    pub read: BTreeSet<PathBuf>,
}

impl Files {
    pub fn constant(&mut self, message: Message<'_>) -> Result<Tensor, Problem> {
        let name = message.text(tensor::NAME);
        self.read_as(&name, message).map_err(|problem| problem.on(&name))
    }

    fn read_as(&mut self, name: &str, message: Message<'_>) -> Result<Tensor, Problem> {
        let (code, shape) = (
            message.int(tensor::DATA_TYPE).unwrap_or(0),
            lengths(&message.ints(tensor::DIMS, limits::RANK)?)?,
        );
        let tensor = Tensor::new(name, dtype(code)?, shape);
        tensor.check_limits()?;
        let (size, needed) = (tensor.dtype.bytes(1), tensor.bytes());
        let mut bytes = if message.int(tensor::DATA_LOCATION) == Some(1) {
            self.external(message, needed)?
        } else if message.has(tensor::RAW_DATA) {
            message.bytes(tensor::RAW_DATA).to_vec()
        } else if tensor.dtype == DType::Float32 {
            message.joined(tensor::FLOAT_DATA)
        } else {
            let field = match tensor.dtype {
                DType::Int64 => tensor::INT64_DATA,
                DType::Uint32 => tensor::UINT64_DATA,
                _ => tensor::INT32_DATA,
            };
            let values = message.ints(field, tensor.elements())?;
            values
                .into_iter()
                .flat_map(|value| value.to_le_bytes().into_iter().take(size))
                .collect()
        };
        if bytes.len() != needed {
            return Err(Problem::malformed(format!(
                "{} takes {needed} bytes, but it has {}",
                tensor.describe(),
                bytes.len()
            )));
        }
        if tensor.dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(Tensor { contents: Contents::Constant(bytes.into()), ..tensor })
    }

    fn external(&mut self, message: Message<'_>, needed: usize) -> Result<Vec<u8>, Problem> {
        let entries = message.messages(tensor::EXTERNAL_DATA, 16, "entries on its other file")?;
        let get = |key: &str| {
            entries
                .iter()
                .find(|it| it.bytes(entry::KEY) == key.as_bytes())
                .map(|it| it.text(entry::VALUE))
        };
        let number = |key, default| get(key).map_or(Ok(default), |text| text.parse::<u64>());
        let (Some(name), Ok(offset), true) = (
            get("location"),
            number("offset", 0),
            number("length", needed as u64) == Ok(needed as u64),
        ) else {
            return Err(Problem::malformed("its place in another file does not fit it"));
        };
        let outside = || {
            let what = format!(
                "its values are in {name:?}, which is not a file inside the model's folder"
            );
            Problem::new(
                what,
                "Keep the weights' file beside the model, or export the model as one file.",
            )
        };
        let path = Path::new(&name);
        let is_below =
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let folder = self
            .folder
            .as_ref()
            .filter(|_| is_below)
            .and_then(|it| it.join(".").canonicalize().ok())
            .ok_or_else(outside)?;
        // A link may lead anywhere.
        let file = folder
            .join(path)
            .canonicalize()
            .ok()
            .filter(|it| it.starts_with(&folder) && it.is_file())
            .ok_or_else(outside)?;
        let mut bytes = vec![0; needed];
        let read = File::open(file).and_then(|mut file| {
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes))
        });
        read.map_err(|error| {
            Problem::new(
                format!("its values cannot be read from {name:?}: {error}"),
                "Copy that file again, from the same export.",
            )
        })?;
        self.read.insert(path.components().filter(|it| *it != Component::CurDir).collect());
        Ok(bytes)
    }
}
