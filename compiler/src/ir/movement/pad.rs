//! The operators that add cells around a tensor.

use std::ops::RangeInclusive;

use crate::base::Problem;
use crate::ir::{Rules, Shape, Site, Tensor};

/// The cells before and after one axis.
pub type Margins = [usize; 2];

pub(super) fn padded(input: &Tensor, margins: &[Margins]) -> Result<Shape, Problem> {
    input.expect_rank(margins.len())?;
    Ok(input
        .shape
        .iter()
        .zip(margins)
        .map(|(length, [before, after])| before + length + after)
        .collect())
}

/// The new cells hold input 1, or else zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Pad {
    pub margins: Vec<Margins>,
}

impl Pad {
    /// The bytes of a new cell, if they are known at build time.
    pub fn value(site: Site<'_>) -> Option<Vec<u8>> {
        site.optional(1).map_or(Some(site.output(0).zero()), |value| Some(value.data()?.to_vec()))
    }
}

impl Rules for Pad {
    fn inputs(&self) -> RangeInclusive<usize> {
        1..=2
    }

    fn passed_inputs(&self) -> usize {
        2
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.optional(1).map_or(Ok(()), |value| value.expect_elements(1))?;
        Ok(vec![padded(site.input(0), &self.margins)?])
    }
}

/// The new cells mirror the old.
#[derive(Clone, Debug, PartialEq)]
pub struct MirrorPad {
    pub margins: Vec<Margins>,
    /// Whether the mirror repeats the cell at the edge.
    pub repeats_edge: bool,
}

impl MirrorPad {
    /// The input's index under each of the output's, along an axis of `length`.
    pub fn sources(&self, axis: usize, length: usize) -> Vec<usize> {
        let ([before, after], skipped) = (self.margins[axis], usize::from(!self.repeats_edge));
        let leading = (0..before).rev().map(|distance| distance + skipped);
        let trailing = (0..after).map(|distance| length - 1 - skipped - distance);
        leading.chain(0..length).chain(trailing).collect()
    }
}

impl Rules for MirrorPad {
    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, margins) = (site.input(0), &self.margins);
        let fits = |(length, sides): (&usize, &Margins)| {
            sides.iter().all(|&side| side <= length.saturating_sub((!self.repeats_edge).into()))
        };
        if !input.shape.iter().zip(margins).all(fits) {
            let what = format!("its shape {:?} is too small to mirror by {margins:?}", input.shape);
            return Err(Problem::malformed(what).on(input));
        }
        Ok(vec![padded(input, margins)?])
    }
}
