//! The transposition of matrices of bytes.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::transpose_u8;
use crate::base::{Layer, Operands, cut, from};

/// Has the operands and the units of the [general one](crate::general::movement::Transpose).
#[derive(Clone, Copy, Debug)]
pub struct Transpose {
    /// The rows of an input matrix.
    pub rows: usize,
    /// Its columns.
    pub columns: usize,
}

impl Transpose {
    /// The most columns.
    pub const MAX_COLUMNS: usize = transpose_u8::MAX_PITCH;
}

impl Layer for Transpose {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut output, Self { rows, columns }) =
            (operands.input(0)?, operands.output(0)?, *self);
        let (mut column, mut left) =
            (band.start.checked_rem(columns).ok_or(Fault::Shape)?, band.len());
        while left > 0 {
            let count = left.min(columns.wrapping_sub(column));
            let output = cut(&mut output, count.wrapping_mul(rows))?;
            transpose_u8::run(from(input, column)?, output, [rows, columns, count])?;
            (input, column, left) = (from(input, rows.wrapping_mul(columns))?, 0, left - count);
        }
        Ok(())
    }
}
