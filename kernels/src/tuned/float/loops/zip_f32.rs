//! Arithmetic on two matrices, of which either may be a single row or column.

use dunnock_core::Fault;

use crate::tuned::Routine;
use crate::tuned::float::{Clamp, Unit};
use crate::tuned::routine::routine;
use crate::tuned::zip::{Job, Side};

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

impl Routine<Zip> {
    /// Computes the job's rows.
    #[inline(always)]
    pub fn run(&self, job: Job<'_, f32>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_, f32>) -> Result<(), Fault> {
        job.check(self.shape.sides, [1; 2])?;
        let Zip { unit, operation, sides, clamp } = self.shape;
        for index in 0..job.rows * job.length {
            let value = |side| job.element(sides, side, index, 1).and_then(<[f32]>::first).copied();
            let (left, right) = value(0).zip(value(1)).ok_or(Fault::Buffer)?;
            let difference = unit.subtract(left, right);
            let result = match operation {
                Operation::Add => unit.add(left, right),
                Operation::Subtract => difference,
                Operation::Multiply => unit.multiply(left, right),
                Operation::SquaredDifference => unit.multiply(difference, difference),
            };
            *job.output.get_mut(index).ok_or(Fault::Buffer)? = unit.clamp(result, clamp);
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_, f32>) -> Result<(), Fault> {
        job.check(self.shape.sides, [1; 2])?;
        let (length, rows) = (job.length, job.rows);
        let (left, right, output) = job.pointers();
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(left, right, output, length, rows) };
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
