use core::ops::Range;

use dunnock_core::Fault;

use crate::base::copy::{copy, fill};
use crate::base::{CopyRuns, Copying, Operands, cut};

/// Makes each output row from one row of each input in turn. Units are rows.
#[derive(Clone, Copy, Debug)]
pub struct Concatenate {
    /// The number of inputs.
    pub inputs: usize,
}

impl Copying for Concatenate {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let row_bytes = |tensor: &[u8]| tensor.len().checked_div(band.len()).ok_or(Fault::Buffer);
        let mut output = operands.output(0)?;
        let to_stride = row_bytes(output)?;
        for index in 0..self.inputs {
            let input = operands.input(index)?;
            let bytes = row_bytes(input)?;
            CopyRuns { bytes, from_stride: bytes, to_stride }.run::<ALIGNED>(input, 0, output)?;
            cut(&mut output, bytes)?;
        }
        Ok(())
    }
}

/// Surrounds a matrix with one value. Inputs are `[matrix, value]`, and units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Pad {
    /// The rows of padding above the matrix. What follows its last row is padding too.
    pub top: usize,
    /// The bytes of padding before each row.
    pub left: usize,
    /// The bytes in a row of the input.
    pub width: usize,
    /// The bytes of padding after each row.
    pub right: usize,
}

impl Copying for Pad {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (mut input, value) = (operands.input::<u8>(0)?, operands.input(1)?);
        let mut output = operands.output(0)?;
        let between = self.right.wrapping_add(self.left);
        let rows_above = self.top.saturating_sub(band.start);
        let mut gap =
            rows_above.wrapping_mul(between.wrapping_add(self.width)).wrapping_add(self.left);
        while let Some((row @ [_, ..], later)) = input.split_at_checked(self.width) {
            fill::<ALIGNED>(value, cut(&mut output, gap)?)?;
            copy::<ALIGNED>(row, cut(&mut output, self.width)?)?;
            (input, gap) = (later, between);
        }
        fill::<ALIGNED>(value, output)
    }
}
