//! The operators that read or write where a tensor says.

use std::ops::RangeInclusive;

use dunnock_core::DType;

use crate::base::Problem;
use crate::ir::op::same_types;
use crate::ir::{Check, INDEX_TYPES, Rules, Shape, Site, Tensor};

/// The block of input 0 that starts where input 1 says. One that reaches outside is a fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub shape: Shape,
}

impl Rules for Slice {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        expect_block(site.input(0), &self.shape).map(|()| vec![self.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        [same_types(site), vec![expect_start(site.input(1), site.input(0))]].concat()
    }
}

/// Input 0 with the block that is input 1 where input 2 says. One that reaches outside is moved in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Update;

impl Rules for Update {
    fn inputs(&self) -> RangeInclusive<usize> {
        3..=3
    }

    fn passed_inputs(&self) -> usize {
        2
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        expect_block(site.input(0), &site.input(1).shape)
            .map(|()| vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        [same_types(site), vec![expect_start(site.input(2), site.input(0))]].concat()
    }
}

fn expect_block(tensor: &Tensor, block: &[usize]) -> Check {
    if block.len() == tensor.rank()
        && block.iter().zip(&tensor.shape).all(|(part, whole)| part <= whole)
    {
        return Ok(());
    }
    Err(Problem::malformed(format!("its shape {:?} has no block {block:?}", tensor.shape))
        .on(tensor))
}

fn expect_start(start: &Tensor, tensor: &Tensor) -> Check {
    start.expect_type(INDEX_TYPES).and(start.expect_elements(tensor.rank()))
}

/// The parts of input 0 that input 1 names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gather {
    /// Along `axis`, with a list of indices for each position on the first `batch_axes` axes.
    Along { axis: usize, batch_axes: usize },
    /// The last axis of the indices names a position on the first axes of the values.
    Tuples,
}

/// A gather, as a division of the axes of its values.
pub struct Gathering<'a> {
    /// The axes that the values and the indices share.
    pub batch: &'a [usize],
    /// The axes between those and the indexed ones.
    pub outer: &'a [usize],
    pub indexed: &'a [usize],
    pub inner: &'a [usize],
    /// The axes of one list of indices, which take the place of the indexed ones.
    pub list: &'a [usize],
}

impl Gather {
    pub fn divide<'a>(&self, site: Site<'a>) -> Result<Gathering<'a>, Problem> {
        let (values, indices) = (site.input(0), site.input(1));
        let divide = |batch_axes: usize, axis: usize, depth: usize, positions: &'a [usize]| {
            let (batch, list) = positions.split_at_checked(batch_axes)?;
            let (leading, rest) = values.shape.split_at_checked(axis)?;
            let (outer, (indexed, inner)) =
                (leading.strip_prefix(batch)?, rest.split_at_checked(depth)?);
            Some(Gathering { batch, outer, indexed, inner, list })
        };
        let gathering = match *self {
            Self::Along { axis, batch_axes } => divide(batch_axes, axis, 1, &indices.shape),
            Self::Tuples => {
                let tuples = indices.shape.split_last().filter(|&(&depth, _)| depth > 0);
                tuples.and_then(|(&depth, list)| divide(0, 0, depth, list))
            }
        };
        gathering.ok_or_else(|| {
            let what =
                format!("its shape {:?} cannot index one of {:?}", indices.shape, values.shape);
            Problem::malformed(what).on(indices)
        })
    }
}

impl Rules for Gather {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let Gathering { batch, outer, list, inner, .. } = self.divide(site)?;
        Ok(vec![[batch, outer, list, inner].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let indices =
            self.divide(site).and_then(|parts| expect_indices(site.input(1), parts.indexed));
        [vec![indices], same_types(site)].concat()
    }
}

/// Writes input 0 where the tuples of input 1 say, over input 2 or else over zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    pub shape: Shape,
    /// Whether values are added to what is there.
    pub adds: bool,
}

impl Scatter {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Int32, DType::Int64, DType::Float32];

    /// The axes that a tuple indexes, and those inside them.
    pub fn divide(&self, site: Site<'_>) -> Result<(&[usize], &[usize]), Problem> {
        let indices = site.input(1);
        let tuples = indices
            .shape
            .split_last()
            .filter(|&(&depth, _)| (1..=self.shape.len()).contains(&depth));
        let what = || format!("its shape {:?} cannot index one of {:?}", indices.shape, self.shape);
        let (&depth, list) = tuples.ok_or_else(|| Problem::malformed(what()).on(indices))?;
        site.input(0)
            .expect_shape(&[list, &self.shape[depth..]].concat())
            .map(|()| self.shape.split_at(depth))
    }
}

impl Rules for Scatter {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=3
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.optional(2).map_or(Ok(()), |base| base.expect_shape(&self.shape))?;
        self.divide(site).map(|_| vec![self.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let indices =
            self.divide(site).and_then(|(indexed, _)| expect_indices(site.input(1), indexed));
        // Raw values are added, and raw zeros fill the rest.
        let raw = match site.input(0).per_tensor() {
            Some(affine) if affine.zero_point != 0 => {
                Err(Problem::new("its zero point is not 0", "Scatter in float32.")
                    .on(site.input(0)))
            }
            _ => Ok(()),
        };
        let alike = site.optional(2).into_iter().chain(site.outputs());
        alike.map(|tensor| tensor.expect_like(site.input(0))).chain([indices, raw]).collect()
    }
}

/// Checks the type of `indices`, and that constant ones lie below `limits`, which repeat.
fn expect_indices(indices: &Tensor, limits: &[usize]) -> Check {
    indices.expect_type(INDEX_TYPES)?;
    let constants = if indices.is_constant() { indices.integers()? } else { Vec::new() };
    let mut pairs = constants.into_iter().zip(limits.iter().cycle());
    match pairs.find(|&(index, &limit)| !(0..limit as i64).contains(&index)) {
        Some((index, limit)) => {
            Err(Problem::malformed(format!("index {index} is not in 0..{limit}")).on(indices))
        }
        None => Ok(()),
    }
}

/// Input 0 with so many of each sequence's first steps reversed as input 1 says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReverseSequence {
    pub step_axis: usize,
    pub batch_axis: usize,
}

impl Rules for ReverseSequence {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, Self { step_axis, batch_axis }) = (site.input(0), *self);
        input.expect_axis(step_axis.max(batch_axis))?;
        if step_axis == batch_axis {
            return Err(Problem::malformed(format!(
                "its steps and its batch are both axis {step_axis}"
            )));
        }
        site.input(1).expect_elements(input.shape[batch_axis]).map(|()| vec![input.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let lengths = expect_indices(site.input(1), &[site.input(0).shape[self.step_axis] + 1]);
        [same_types(site), vec![lengths]].concat()
    }
}
