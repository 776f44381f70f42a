//! A node of the file, with its inputs and attributes.

use dunnock_core::DType;

use super::proto::{Message, attribute, text};
use super::tensors::Files;
use super::value::{Net, Outcome, Value};
use crate::base::{Problem, limits};
use crate::ir::elementwise::Conversion;
use crate::ir::{Check, Tensor};

/// The codes of `AttributeProto.AttributeType`.
const FLOAT: i64 = 1;
const INT: i64 = 2;
const TEXT: i64 = 3;
const TENSOR: i64 = 4;
const FLOATS: i64 = 6;
const INTS: i64 = 7;
const TEXTS: i64 = 8;

pub struct Call<'a> {
    pub net: &'a mut Net,
    pub files: &'a mut Files,
    pub notes: &'a mut Vec<String>,
    /// The version of the operator's set.
    pub opset: i64,
    /// `None` stands for one that is left out.
    pub inputs: Vec<Option<Value>>,
    /// Whether each output has a name.
    pub outputs: Vec<bool>,
    pub attributes: Vec<Message<'a>>,
}

/// The refusal of an attribute's value.
pub fn unsupported(name: &str, value: impl std::fmt::Debug) -> Problem {
    Problem::new(
        format!("{name} = {value:?} is not supported"),
        "Change that in the model, and export it again.",
    )
}

impl Net {
    /// Quantized integers as a tensor of such.
    pub fn raw(&mut self, value: Value) -> Outcome {
        let Some((dtype, affine)) = value.integers else { return Ok(value) };
        let output =
            Tensor { quantization: [affine].into(), ..Tensor::new(&self.name, dtype, Vec::new()) };
        Ok(Value {
            tensor: self.node(Conversion::Quantize, &[value.tensor], vec![output])?[0],
            integers: None,
            ..value
        })
    }

    /// The values of a constant of any integer type.
    pub fn integers(&mut self, value: &Value) -> Outcome<Vec<i64>> {
        self.tensor(value).constant()?;
        let is_narrow =
            matches!(self.dtype(value), DType::Bool | DType::Uint8 | DType::Uint16 | DType::Uint32);
        let wide = if is_narrow { self.cast(value, DType::Int64)? } else { value.clone() };
        self.known(&wide)?.integers()
    }
}

impl<'a> Call<'a> {
    /// An input for an operator that only moves values, and so takes quantized ones as they are.
    pub fn passing(&self, index: usize) -> Outcome {
        let input = self.inputs.get(index).cloned().flatten();
        input.ok_or_else(|| Problem::malformed(format!("input {index} is missing")))
    }

    pub fn input(&mut self, index: usize) -> Outcome {
        self.passing(index).and_then(|value| self.net.raw(value))
    }

    pub fn optional(&mut self, index: usize) -> Outcome<Option<Value>> {
        self.passing(index).ok().map(|value| self.net.raw(value)).transpose()
    }

    pub fn all_inputs(&mut self) -> Outcome<Vec<Value>> {
        (0..self.inputs.len().max(1)).map(|index| self.input(index)).collect()
    }

    /// An optional input that is a constant of integers.
    pub fn integers(&mut self, index: usize) -> Outcome<Option<Vec<i64>>> {
        self.optional(index)?.map(|value| self.net.integers(&value)).transpose()
    }

    /// A list that older versions have as the attribute `name`, and later ones as an input.
    pub fn list(&mut self, name: &str, index: usize) -> Outcome<Option<Vec<i64>>> {
        Ok(self.integers(index)?.or(self.ints(name)?))
    }

    pub fn required_list(&mut self, name: &str, index: usize) -> Outcome<Vec<i64>> {
        self.list(name, index)?.ok_or_else(|| Problem::malformed(format!("its {name} are missing")))
    }

    /// An optional input that is one float.
    pub fn number(&mut self, index: usize) -> Outcome<Option<f32>> {
        let Some(value) = self.optional(index)? else { return Ok(None) };
        self.net.tensor(&value).expect_elements(1)?;
        self.net.floats(&value).map(|values| Some(values[0]))
    }

    pub fn wants(&self, output: usize) -> bool {
        self.outputs.get(output) == Some(&true)
    }

    fn attribute(&self, name: &str, kind: i64) -> Outcome<Option<Message<'a>>> {
        match self.attributes.iter().find(|it| it.bytes(attribute::NAME) == name.as_bytes()) {
            Some(found) if found.int(attribute::TYPE) != Some(kind) => {
                Err(Problem::malformed(format!("its {name} has the wrong type")))
            }
            found => Ok(found.copied()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|it| it.bytes(attribute::NAME) == name.as_bytes())
    }

    pub fn int(&self, name: &str, default: i64) -> Outcome<i64> {
        Ok(self.attribute(name, INT)?.map_or(default, |it| it.int(attribute::INT).unwrap_or(0)))
    }

    pub fn flag(&self, name: &str, default: bool) -> Outcome<bool> {
        Ok(self.int(name, default.into())? != 0)
    }

    /// Refuses any other value than the default.
    pub fn expect_int(&self, name: &str, default: i64) -> Check {
        self.int(name, default)
            .and_then(|value| if value == default { Ok(()) } else { Err(unsupported(name, value)) })
    }

    pub fn float(&self, name: &str, default: f32) -> Outcome<f32> {
        let value =
            |it: Message<'_>| it.bytes(attribute::FLOAT).try_into().map_or(0.0, f32::from_le_bytes);
        Ok(self.attribute(name, FLOAT)?.map_or(default, value))
    }

    pub fn ints(&self, name: &str) -> Outcome<Option<Vec<i64>>> {
        self.attribute(name, INTS)?
            .map(|it| it.ints(attribute::INTS, limits::TENSOR_BYTES / 8))
            .transpose()
    }

    pub fn floats(&self, name: &str) -> Outcome<Option<Vec<f32>>> {
        let values = |it: Message<'_>| {
            it.joined(attribute::FLOATS)
                .as_chunks()
                .0
                .iter()
                .map(|it| f32::from_le_bytes(*it))
                .collect()
        };
        Ok(self.attribute(name, FLOATS)?.map(values))
    }

    /// One of `choices`, of which the first is the default.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Outcome<&'static str> {
        let Some(found) = self.attribute(name, TEXT)?.map(|it| it.text(attribute::TEXT)) else {
            return Ok(choices[0]);
        };
        choices
            .iter()
            .copied()
            .find(|choice| *choice == found)
            .ok_or_else(|| unsupported(name, found))
    }

    pub fn texts(&self, name: &str) -> Outcome<Option<Vec<String>>> {
        Ok(self
            .attribute(name, TEXTS)?
            .map(|it| it.all_bytes(attribute::TEXTS).take(1 << 16).map(text).collect()))
    }

    pub fn tensor(&mut self, name: &str) -> Outcome<Option<Value>> {
        let Some(found) = self.attribute(name, TENSOR)? else { return Ok(None) };
        let tensor = self.files.constant(found.message(attribute::TENSOR)?)?;
        self.net.add(Tensor { name: self.net.name.as_str().into(), ..tensor }).map(Some)
    }

    /// Axes of a value of this `rank`, none of them twice.
    pub fn axes(axes: &[i64], rank: usize) -> Outcome<Vec<usize>> {
        let (mut found, rank) = (Vec::new(), rank as i64);
        for &axis in axes {
            let own = (-rank..rank)
                .contains(&axis)
                .then(|| axis.rem_euclid(rank) as usize)
                .filter(|it| !found.contains(it));
            found.push(
                own.ok_or_else(|| Problem::malformed(format!("{axes:?} are no axes of {rank}")))?,
            );
        }
        Ok(found)
    }
}
