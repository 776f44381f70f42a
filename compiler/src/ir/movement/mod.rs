//! The operators that only move values. They do not look at scales, which the builder makes equal.

mod index;
mod layout;
mod pad;
mod rearrange;
mod resize;
mod space_batch;

use std::ops::RangeInclusive;

use dunnock_core::DType;
pub use index::{Gather, Gathering, ReverseSequence, Scatter, Slice, Update};
pub use layout::Layout;
pub use pad::{Margins, MirrorPad, Pad};
pub use rearrange::{Piece, Rearrange};
pub use resize::Resize;
pub use space_batch::{BatchToSpace, Blocks, SpaceToBatch};

use super::op::same_types;
use super::{ANY_TYPE, Check, Rules, Shape, Site, Tensor, volume};
use crate::base::Problem;

/// The same bytes in another shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Reshape {
    pub shape: Shape,
}

impl Reshape {
    /// With those that only the Signal operators compute with.
    pub const TYPES: &[DType] = &{
        let mut types = [DType::Uint64; ANY_TYPE.len() + 2];
        types.split_at_mut(ANY_TYPE.len()).0.copy_from_slice(ANY_TYPE);
        types[ANY_TYPE.len()] = DType::Complex64;
        types
    };
}

impl Rules for Reshape {
    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_elements(volume(&self.shape)).map(|()| vec![self.shape.clone()])
    }
}

/// The same bytes as the output's type. A last axis holds the parts of the wider one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bitcast;

impl Rules for Bitcast {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let input = site.input(0);
        let to = site.outputs().next().map_or(input.dtype, |output| output.dtype);
        let (mut shape, from_bits, to_bits) = (input.shape.clone(), input.dtype.bits(), to.bits());
        if from_bits > to_bits {
            shape.push(from_bits / to_bits);
        } else if from_bits < to_bits && shape.pop() != Some(to_bits / from_bits) {
            let (parts, shape) = (to_bits / from_bits, &input.shape);
            let what = format!("its shape {shape:?} does not end in the {parts} parts of one {to}");
            return Err(Problem::malformed(what).on(input));
        }
        Ok(vec![shape])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        // Most bytes are no bool.
        let types: Vec<_> =
            ANY_TYPE.iter().copied().filter(|&dtype| dtype != DType::Bool).collect();
        vec![site.output(0).expect_type(&types)]
    }
}

/// Its inputs, one after another along an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Join {
    pub axis: usize,
    /// Whether the axis is a new one.
    pub stacks: bool,
}

impl Rules for Join {
    fn inputs(&self) -> RangeInclusive<usize> {
        1..=usize::MAX
    }

    fn passed_inputs(&self) -> usize {
        usize::MAX
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let first = site.input(0);
        if !(self.stacks && self.axis == first.rank()) {
            first.expect_axis(self.axis)?;
        }
        let split = |tensor: &Tensor| {
            let mut others = tensor.shape.clone();
            let length = if self.stacks { 1 } else { others.remove(self.axis) };
            (others, length)
        };
        let (mut shape, mut total) = (split(first).0, 0usize);
        for input in site.inputs() {
            input.expect_rank(first.rank())?;
            let (others, length) = split(input);
            if others != shape {
                let what =
                    format!("its shape {:?} does not line up with {:?}", input.shape, first.shape);
                return Err(Problem::malformed(what).on(input));
            }
            total = total.saturating_add(length);
        }
        shape.insert(self.axis, total);
        Ok(vec![shape])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let output = site.output(0);
        // Bytes without a scale cannot be brought to that of the others.
        let checked = !self.stacks && matches!(output.dtype, DType::Int8 | DType::Uint8);
        let differ = |input: &&Tensor| {
            checked && input.elements() > 0 && input.quantization != output.quantization
        };
        let scales =
            site.inputs().filter(differ).map(|input| input.affine().and(output.affine()).map(drop));
        same_types(site).into_iter().chain(scales).collect()
    }
}
