//! The product of two int8 activations.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::matmul_s8::{self, Job, Terms};
use crate::base::{Layer, Operands, cut};

/// Rows of values times a stack of matrices `[output][input]`, two rows at a time. Units are rows, and a
/// band is given the matrices that its rows use. The scratch holds two widened rows.
#[derive(Clone, Copy, Debug)]
pub struct MatMul {
    /// How many consecutive rows use one matrix.
    pub rows_per_matrix: usize,
    /// The sizes and the quantization.
    pub terms: Terms,
}

impl Layer for MatMul {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut matrices) = (operands.input(0)?, operands.input(1)?);
        let (mut output, widened) = (operands.output(0)?, operands.output(1)?);
        let (Terms { depth, outputs, .. }, mut left) = (self.terms, band.len());
        let mut earlier = band.start.checked_rem(self.rows_per_matrix).ok_or(Fault::Shape)?;
        while left > 0 {
            let rows = self.rows_per_matrix.wrapping_sub(earlier).min(left);
            matmul_s8::run(
                &self.terms,
                Job {
                    rows,
                    values: input.split_off(..rows.wrapping_mul(depth)).ok_or(Fault::Buffer)?,
                    matrix: matrices
                        .split_off(..depth.wrapping_mul(outputs))
                        .ok_or(Fault::Buffer)?,
                    widened,
                    output: cut(&mut output, rows.wrapping_mul(outputs))?,
                },
            )?;
            (left, earlier) = (left.wrapping_sub(rows), 0);
        }
        Ok(())
    }
}
