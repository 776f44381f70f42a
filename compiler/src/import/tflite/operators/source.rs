//! What a reader is given and what it gives, with the options and constants that many share.

use super::Read;
use crate::base::{Problem, limits};
use crate::import::Choices;
use crate::import::tflite::file::{FileOperator, Subgraph, Table};
use crate::import::tflite::schema::{Field, activation, padding};
use crate::ir::control::Expect;
use crate::ir::{Activation, Check, Op, Padding, Shape, Sliding, Tensor, TensorId};

/// An operator of the file with its tensors, whose counts have been checked.
pub struct Source<'a> {
    pub operator: &'a FileOperator<'a>,
    /// `None` stands for an optional input that is left out.
    pub inputs: Vec<Option<&'a Tensor>>,
    /// With their declared shapes, which may be stale.
    pub outputs: &'a [Tensor],
    pub subgraph: &'a Subgraph<'a>,
    pub choices: &'a Choices,
}

/// What an operator stands for.
pub enum Reading {
    Node(Op, Vec<TensorId>),
    /// A node whose last input is this new state, which starts as zeros.
    Stateful(Op, Vec<TensorId>, Tensor),
    /// Two nodes, of which the first gives values like those of its first input.
    Chain([Op; 2], Vec<TensorId>),
    /// An output that is known at build time.
    Constant(Shape, Vec<u8>),
    /// The same for every output, each in its declared shape.
    Constants(Vec<Vec<u8>>),
    /// A node that holds only if a tensor has certain values.
    Expecting(Expect, TensorId, Op, Vec<TensorId>),
    /// The output is the latest values of this tensor, over as many runs as it has room for.
    Circular(TensorId),
}

impl<'a> Source<'a> {
    /// An input that the reader requires.
    pub(super) fn input(&self, index: usize) -> &'a Tensor {
        self.optional(index).expect("required inputs have been checked")
    }

    pub(super) fn optional(&self, index: usize) -> Option<&'a Tensor> {
        *self.inputs.get(index)?
    }

    /// A node that takes those of the inputs at `positions` that are there, in that order.
    pub(super) fn node(
        &self,
        op: impl Into<Op>,
        positions: impl IntoIterator<Item = usize>,
    ) -> Read {
        let inputs = positions.into_iter().filter_map(|position| self.optional(position));
        Ok(Reading::Node(op.into(), inputs.map(|input| input.id).collect()))
    }

    /// A node that takes the inputs as they are.
    pub(super) fn as_is(&self, op: impl Into<Op>) -> Read {
        self.node(op, 0..self.inputs.len())
    }

    pub(super) fn options(&self) -> Result<Table<'a>, Problem> {
        self.operator.options()
    }

    pub(super) fn flag(&self, field: Field) -> Result<bool, Problem> {
        Ok(self.options()?.flag(field)?)
    }

    /// An `int` among the options.
    pub(super) fn int(&self, field: Field) -> Result<i64, Problem> {
        Ok(self.options()?.get::<i32>(field)?.into())
    }

    /// An option that is a number of cells.
    pub(super) fn cells(&self, field: Field, default: i32, what: &str) -> Result<usize, Problem> {
        let value = self.options()?.get_or(field, default)?;
        match usize::try_from(value) {
            Ok(length @ 1..=limits::WINDOW) => Ok(length),
            _ => Err(Problem::malformed(format!(
                "its {what} is {value}, and must be 1 to {}",
                limits::WINDOW
            ))),
        }
    }

    pub(super) fn sliding(
        &self,
        padding: Field,
        stride: Field,
        dilation: Option<Field>,
    ) -> Result<Sliding, Problem> {
        let padding = match self.options()?.get(padding)? {
            padding::SAME => Padding::Same,
            padding::VALID => Padding::VALID,
            code => return Err(Problem::malformed(format!("there is no padding {code}"))),
        };
        let dilation = dilation.map_or(Ok(1), |field| self.cells(field, 1, "dilation"))?;
        Ok(Sliding { padding, stride: self.cells(stride, 0, "stride")?, dilation })
    }

    pub(super) fn activation(&self, field: Field) -> Result<Activation, Problem> {
        match self.options()?.get(field)? {
            activation::NONE => Ok(Activation::None),
            activation::RELU => Ok(Activation::Relu),
            activation::RELU_N1_TO_1 => Ok(Activation::ReluN1To1),
            activation::RELU6 => Ok(Activation::Relu6),
            activation::TANH => Err(unfused("the fused activation TANH")),
            activation::SIGN_BIT => Err(unfused("the fused activation SIGN_BIT")),
            code => Err(Problem::malformed(format!("there is no activation {code}"))),
        }
    }

    /// For an operator whose options allow an activation that no runtime applies.
    pub(super) fn expect_no_activation(&self, field: Field) -> Check {
        if self.activation(field)? == Activation::None {
            Ok(())
        } else {
            Err(unfused("a fused activation"))
        }
    }

    /// Checks an option that repeats the number of inputs or outputs.
    pub(super) fn expect_count(&self, field: Field, found: usize, what: &str) -> Check {
        match self.int(field)? {
            stated if stated == found as i64 => Ok(()),
            stated => Err(Problem::malformed(format!(
                "its options ask for {stated} {what}, and it has {found}"
            ))),
        }
    }
}

fn unfused(what: &str) -> Problem {
    Problem::new(
        format!("{what} is not supported here"),
        "Make it a layer of its own, and convert again.",
    )
}

/// The value of an integer constant with one element.
pub fn integer(tensor: &Tensor) -> Result<i64, Problem> {
    Ok(integers(tensor, 1)?[0])
}

/// The values of an integer constant with `count` elements.
pub fn integers(tensor: &Tensor, count: usize) -> Result<Vec<i64>, Problem> {
    tensor.expect_elements(count)?;
    tensor.integers()
}

/// The values of a constant that holds `count` lengths.
pub fn lengths(tensor: &Tensor, count: usize) -> Result<Vec<usize>, Problem> {
    let length = |value: i64| {
        let negative = |_| Problem::malformed(format!("it holds the length {value}")).on(tensor);
        let length = usize::try_from(value).map_err(negative)?;
        limits::check(length, limits::TENSOR_BYTES, "cells along an axis").map(|()| length)
    };
    integers(tensor, count)?.into_iter().map(length).collect()
}

/// The values of a constant that holds a shape.
pub fn shape_in(tensor: &Tensor) -> Result<Shape, Problem> {
    limits::check(tensor.elements(), limits::RANK, "axes")?;
    lengths(tensor, tensor.elements())
}
