//! Depthwise convolution along one axis, for the few outputs of a model that streams.

use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{self, Clamp};
use crate::base::{Layer, Operands, from, from_mut};
use crate::tuned::Routine;

/// Its inputs are the values, which have no padding, and the loop's records. Its units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// The input bytes from one output to the next.
    pub stride: usize,
    /// Computes one.
    pub column: Routine<loops::Column>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Column {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, records, output) =
            (operands.input(0)?, operands.input(1)?, operands.output(0)?);
        for pixel in 0..band.len() {
            let output = from_mut(output, pixel.wrapping_mul(self.column.shape.channels))?;
            self.column.run(from(input, pixel.wrapping_mul(self.stride))?, records, output)?;
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}
