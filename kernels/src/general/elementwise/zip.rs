//! Walks over several inputs that are broadcast to one shape.
//!
//! An input that lacks no axis arrives cut to the band, and any other arrives whole.

use core::ops::Range;
use core::slice;

use bytemuck::Pod;
use dunnock_core::Fault;

use super::grid::Run;
use super::{Grid, Types};
use crate::base::{Layer, Operands, part_mut};

/// A function of two elements.
pub trait Binary<T, O = T>: Sync {
    /// The output for `left` and `right`.
    fn apply(&self, left: T, right: T) -> Result<O, Fault>;
}

/// Applies a function to each pair of elements of inputs 0 and 1.
#[derive(Clone, Copy, Debug)]
pub struct Zip<T, O, F> {
    /// The output's positions.
    pub grid: Grid,
    /// The axes that each input lacks.
    pub missing: [u8; 2],
    /// The function.
    pub function: F,
    /// The input and output types.
    pub types: Types<(T, O)>,
}

impl<T: Pod, O: Pod, F: Binary<T, O>> Layer for Zip<T, O, F> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let [left_lacks, right_lacks] = self.missing;
        let output = operands.output::<O>(0)?;
        for run in self.grid.runs(&band) {
            let mut left = Source::new(operands, 0, &self.grid, left_lacks, &run)?;
            let mut right = Source::new(operands, 1, &self.grid, right_lacks, &run)?;
            for slot in part_mut(output, run.start, run.length)? {
                *slot = self.function.apply(left.next(*slot)?, right.next(*slot)?)?;
            }
        }
        Ok(())
    }
}

/// Takes input 1 where the flag in input 0 is set, and input 2 elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct Select<T> {
    /// The output's positions.
    pub grid: Grid,
    /// The axes that each input lacks.
    pub missing: [u8; 3],
    /// Any type of the elements' size.
    pub types: Types<T>,
}

impl<T: Pod> Layer for Select<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let [flags_lack, first_lacks, second_lacks] = self.missing;
        let output = operands.output::<T>(0)?;
        for run in self.grid.runs(&band) {
            let mut flags = Source::<u8>::new(operands, 0, &self.grid, flags_lack, &run)?;
            let mut first = Source::new(operands, 1, &self.grid, first_lacks, &run)?;
            let mut second = Source::new(operands, 2, &self.grid, second_lacks, &run)?;
            for slot in part_mut(output, run.start, run.length)? {
                let (first, second) = (first.next(*slot)?, second.next(*slot)?);
                *slot = if flags.next(*slot)? != 0 { first } else { second };
            }
        }
        Ok(())
    }
}

/// The values of one input along a run.
enum Source<'a, T> {
    Output,
    Each(slice::Iter<'a, T>),
    Same(T),
}

impl<'a, T: Pod> Source<'a, T> {
    #[inline(always)]
    fn new(
        operands: &Operands<'a>,
        input: usize,
        grid: &Grid,
        missing: u8,
        run: &Run,
    ) -> Result<Self, Fault> {
        let Some(values) = operands.input_unless_in_place(input)? else { return Ok(Self::Output) };
        let start = if missing == 0 { run.start } else { grid.locate(run, missing) };
        match values.get(start..).ok_or(Fault::Buffer)? {
            &[value, ..] if missing & 1 != 0 => Ok(Self::Same(value)),
            values => Ok(Self::Each(values.iter())),
        }
    }

    /// The next value, where the output now holds `current`.
    #[inline(always)]
    fn next<O: Pod>(&mut self, current: O) -> Result<T, Fault> {
        match self {
            Self::Output => bytemuck::try_cast(current).or(Err(Fault::Buffer)),
            Self::Each(values) => values.next().copied().ok_or(Fault::Buffer),
            Self::Same(value) => Ok(*value),
        }
    }
}
