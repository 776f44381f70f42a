//! Arithmetic on two matrices, of which either may be a single row or column.

use dunnock_core::Fault;

use super::{at, holds};
use crate::tuned::Routine;
use crate::tuned::float::{Clamp, Unit};
use crate::tuned::routine::routine;

/// A function of the left and the right element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The sum.
    Add,
    /// The difference.
    Subtract,
    /// The product.
    Multiply,
    /// The square of the difference.
    SquaredDifference,
}

/// How an input lines up with the output's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It has an element for each output.
    Full,
    /// It is one row, which serves all.
    Row,
    /// It has one element for each row.
    Column,
}

/// Combines two inputs, element by element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zip {
    /// What computes.
    pub unit: Unit,
    /// What it computes.
    pub operation: Operation,
    /// The left input and the right, which cannot both be columns.
    pub sides: [Side; 2],
    /// The bounds of the outputs.
    pub clamp: Clamp,
}

impl Zip {
    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<()> {
        let fits = !matches!(self.sides, [Side::Column, Side::Column]) && self.clamp.is_valid();
        if fits { Some(()) } else { None }
    }
}

/// The operands of a [`Zip`].
pub struct Job<'a> {
    /// A [full](Side::Full) one may be `None`, and then lies in the output.
    pub inputs: [Option<&'a [f32]>; 2],
    /// The output.
    pub output: &'a mut [f32],
    /// Its rows.
    pub rows: usize,
    /// The length of each.
    pub length: usize,
}

impl Routine<Zip> {
    /// Computes the job's rows.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let elements @ 1.. = job.rows.saturating_mul(job.length) else { return Err(Fault::Shape) };
        let check = |input: Option<&[f32]>, side| match side {
            Side::Full => holds(input.unwrap_or(job.output), elements),
            Side::Row => holds(input.unwrap_or_default(), job.length),
            Side::Column => holds(input.unwrap_or_default(), job.rows),
        };
        check(job.inputs[0], self.shape.sides[0])?;
        check(job.inputs[1], self.shape.sides[1])?;
        holds(job.output, elements)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Zip { unit, operation, sides, clamp } = self.shape;
        for (index, slot) in job.output.iter_mut().take(job.rows * job.length).enumerate() {
            let value = |input: Option<&[f32]>, side| match (input, side) {
                (None, _) => Ok(*slot),
                (Some(input), Side::Full) => at(input, index),
                (Some(input), Side::Row) => at(input, index % job.length),
                (Some(input), Side::Column) => at(input, index / job.length),
            };
            let (left, right) = (value(job.inputs[0], sides[0])?, value(job.inputs[1], sides[1])?);
            let difference = unit.subtract(left, right);
            let result = match operation {
                Operation::Add => unit.add(left, right),
                Operation::Subtract => difference,
                Operation::Multiply => unit.multiply(left, right),
                Operation::SquaredDifference => unit.multiply(difference, difference),
            };
            *slot = unit.clamp(result, clamp);
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { inputs: [left, right], output, rows, length } = job;
        let output = output.as_mut_ptr();
        let start = |input: Option<&[f32]>| input.map_or(output.cast_const(), <[f32]>::as_ptr);
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(start(left), start(right), output, length, rows) };
        Ok(())
    }
}

routine! {
    dsp: Zip -> (),
    fn(left: *const f32, right: *const f32, output: *mut f32, length: usize, rows: usize),
    ["zip_f32.s"],
    |shape| {
        helium = matches!(shape.unit, Unit::Helium),
        adds = matches!(shape.operation, Operation::Add),
        multiplies = matches!(shape.operation, Operation::Multiply),
        squares = matches!(shape.operation, Operation::SquaredDifference),
        left_is_row = matches!(shape.sides[0], Side::Row),
        right_is_row = matches!(shape.sides[1], Side::Row),
        left_is_column = matches!(shape.sides[0], Side::Column),
        right_is_column = matches!(shape.sides[1], Side::Column),
        min = shape.clamp.min.to_bits(),
        max = shape.clamp.max.to_bits(),
    }
}
