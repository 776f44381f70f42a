//! Arithmetic on two quantized matrices, of which either may be a single row or column.

use dunnock_core::Fault;

use crate::tuned::Routine;
use crate::tuned::dsp::Values;
use crate::tuned::routine::routine;
use crate::tuned::zip::{Job, Operation, Side, Terms};

/// Combines two inputs, element by element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zip {
    /// What it computes.
    pub operation: Operation,
    /// The left input and the right.
    pub sides: [Side; 2],
    /// The type of the output, whose saturation is the only clamp.
    pub values: Values,
}

impl Zip {
    /// The bytes of an input and of an output, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<[usize; 2]> {
        let size = self.values.size();
        let takes_halfwords = matches!(self.operation, Operation::Sum | Operation::Product);
        if matches!(self.operation, Operation::Difference) {
            return None;
        }
        if size == 1 || takes_halfwords { Some([size, size]) } else { None }
    }

    /// The output for a `result` from -2^30 to 2^30. The greatest of those can come out too low.
    pub fn rescale(&self, terms: &Terms, result: i32) -> i32 {
        let (right, (min, max)) = (terms.multiplier.shift().unsigned_abs(), self.values.range());
        let product = i64::from(result.saturating_mul(2)) * i64::from(terms.multiplier.bits());
        let offset = (2 * i64::from(terms.output[0]) + 1) << right >> 1;
        let scaled = ((product + (1 << 31)) >> 32) + offset - i64::from(result < 0);
        ((scaled >> right) as i32).max(min).min(max)
    }
}

impl Routine<Zip> {
    /// Computes the job's rows.
    #[inline(always)]
    pub fn run(&self, terms: &Terms, job: Job<'_, i8>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(terms, job) } _ => { self.twin(terms, job) } }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, terms: &Terms, job: Job<'_, i8>) -> Result<(), Fault> {
        let (Zip { operation, sides, .. }, [_, size]) = (self.shape, self.reach);
        job.check(sides, self.reach)?;
        let rescale = |result| self.shape.rescale(terms, result);
        terms.fill((operation, sides, size), job, rescale).ok_or(Fault::Buffer)
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, terms: &Terms, job: Job<'_, i8>) -> Result<(), Fault> {
        job.check(self.shape.sides, self.reach)?;
        let (length, rows) = (job.length, job.rows);
        let (left, right, output) = job.pointers();
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(left, right, output, length, rows, terms) };
        Ok(())
    }
}

routine! {
    dsp: Zip -> [usize; 2],
    fn(left: *const i8, right: *const i8, output: *mut i8, length: usize, rows: usize, terms: *const Terms),
    ["zip_s8.s"],
    |shape| {
        size = shape.values.size(),
        headroom = shape.operation.headroom(shape.values.size()),
        sum = matches!(shape.operation, Operation::Sum),
        product = matches!(shape.operation, Operation::Product),
        left_is_row = matches!(shape.sides[0], Side::Row),
        right_is_row = matches!(shape.sides[1], Side::Row),
        left_is_column = matches!(shape.sides[0], Side::Column),
        right_is_column = matches!(shape.sides[1], Side::Column),
        bits = shape.values.bits(),
    }
}
