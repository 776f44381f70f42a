//! Between an image and a batch of its interleaved parts.

use super::Margins;
use super::pad::padded;
use crate::base::Problem;
use crate::ir::{Check, Rules, Shape, Site, Tensor, volume};

/// The fields of either operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// The block's length along each spatial axis; those follow the batch axis.
    pub sides: Vec<usize>,
    /// The padding or the crops of every axis of the tensor.
    pub margins: Vec<Margins>,
}

impl Blocks {
    pub fn cells(&self) -> usize {
        volume(&self.sides)
    }

    /// The shape in space before any crop, or after any padding.
    pub fn spread(&self, batched: &[usize]) -> Shape {
        let mut shape = batched.to_vec();
        shape[0] /= self.cells();
        for (length, side) in shape[1..].iter_mut().zip(&self.sides) {
            *length = length.saturating_mul(*side);
        }
        shape
    }

    fn expect_fit(&self, input: &Tensor) -> Check {
        let Self { sides, margins } = self;
        let fits =
            sides.len() < input.rank() && !sides.contains(&0) && margins.len() == input.rank();
        if fits { Ok(()) } else { Err(self.misfit(input)) }
    }

    fn misfit(&self, input: &Tensor) -> Problem {
        let (shape, sides) = (&input.shape, &self.sides);
        Problem::malformed(format!(
            "its shape {shape:?} does not fit blocks of {sides:?} and their margins"
        ))
        .on(input)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SpaceToBatch(pub Blocks);

impl Rules for SpaceToBatch {
    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, Self(blocks)) = (site.input(0), self);
        blocks.expect_fit(input)?;
        let mut shape = padded(input, &blocks.margins)?;
        shape[0] = shape[0].saturating_mul(blocks.cells());
        for (length, &side) in shape[1..].iter_mut().zip(&blocks.sides) {
            if !length.is_multiple_of(side) {
                return Err(blocks.misfit(input));
            }
            *length /= side;
        }
        Ok(vec![shape])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct BatchToSpace(pub Blocks);

impl Rules for BatchToSpace {
    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, Self(blocks)) = (site.input(0), self);
        blocks.expect_fit(input)?;
        let lengths = blocks.spread(&input.shape).into_iter().zip(&blocks.margins);
        let shape = lengths.map(|(length, [before, after])| length.checked_sub(before + after));
        let shape =
            shape.collect::<Option<_>>().filter(|_| input.shape[0].is_multiple_of(blocks.cells()));
        Ok(vec![shape.ok_or_else(|| blocks.misfit(input))?])
    }
}
