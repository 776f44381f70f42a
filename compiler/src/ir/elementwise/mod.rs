//! The operators that compute each output from the inputs at the same position.

mod binary;
mod convert;
mod unary;

use std::ops::RangeInclusive;

pub use binary::{Arithmetic, Binary, Comparison};
pub use convert::{Conversion, Table};
use dunnock_core::DType;
pub use unary::Unary;

use super::op::same_types;
use super::{Check, Rules, Shape, Site, Tensor};
use crate::base::Problem;

/// The shape that all `tensors` broadcast to, by NumPy's rule.
pub fn common_shape<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<Shape, Problem> {
    let mut shape = Shape::new();
    for tensor in tensors {
        let rank = shape.len().max(tensor.rank());
        let merge = |axis| match (inner_length(&shape, axis), inner_length(&tensor.shape, axis)) {
            (1, length) | (length, 1) => Some(length),
            (first, second) => (first == second).then_some(first),
        };
        shape = (0..rank).rev().map(merge).collect::<Option<_>>().ok_or_else(|| {
            let what = format!("its shape {:?} does not broadcast with {shape:?}", tensor.shape);
            Problem::malformed(what).on(tensor)
        })?;
    }
    Ok(shape)
}

/// The length of an axis that is counted from the innermost. A missing one is 1 long.
pub fn inner_length(shape: &[usize], axis: usize) -> usize {
    shape.iter().rev().nth(axis).copied().unwrap_or(1)
}

/// The sum of any number of tensors of one shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AddN;

impl AddN {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Int32, DType::Float32];
}

impl Rules for AddN {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=usize::MAX
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let shape = &site.input(0).shape;
        site.inputs().try_for_each(|input| input.expect_shape(shape)).map(|()| vec![shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (first, output) = (site.input(0), site.output(0));
        let inputs =
            site.inputs().map(|input| input.expect_arithmetic().and(input.expect_like(first)));
        inputs.chain([output.expect_type(&[first.dtype]).and(output.expect_arithmetic())]).collect()
    }
}

/// Input 0 where the flags of input 2 are set, and input 1 elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Select {
    /// Whether a vector of flags runs along the first axis, and not the last.
    pub by_row: bool,
}

impl Select {
    /// The flags, in the shape that broadcasts.
    pub fn flags(&self, site: Site<'_>) -> Tensor {
        let mut flags = site.input(2).clone();
        if self.by_row && flags.rank() == 1 {
            flags.shape.resize(site.input(0).rank().max(1), 1);
        }
        flags
    }
}

impl Rules for Select {
    fn inputs(&self) -> RangeInclusive<usize> {
        3..=3
    }

    fn passed_inputs(&self) -> usize {
        2
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![common_shape([site.input(0), site.input(1), &self.flags(site)])?])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        [vec![site.input(2).expect_type(&[DType::Bool])], same_types(site)].concat()
    }
}
