use core::ops::Range;

use dunnock_core::Fault;

use super::arithmetic::in_blocks;
use super::{Arithmetic, Rows};
use crate::base::{Layer, Operands, part};

/// One input vector times weights `[output][input]`. Units are outputs.
#[derive(Clone, Copy, Debug)]
pub struct Dense<A> {
    /// The types and their quantization.
    pub arithmetic: A,
}

impl<A: Arithmetic> Layer for Dense<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<A::Value>(0)?, operands.input(1)?);
        let channels = part(operands.input::<A::Channel>(2)?, band.start, band.len())?;
        in_blocks(&self.arithmetic, channels, &mut operands.output(0)?, |channel, sums| {
            let first = band.start.wrapping_add(channel).wrapping_mul(input.len());
            self.arithmetic.dots(sums, input, Rows { weights, first, stride: input.len() })
        })
    }
}

/// Rows of values times a stack of matrices `[output][input]`. Units are rows, and a band is given
/// the matrices that its rows use.
#[derive(Clone, Copy, Debug)]
pub struct MatMul<A> {
    /// The values in a row.
    pub depth: usize,
    /// How many consecutive rows use one matrix.
    pub rows_per_matrix: usize,
    /// The types and their quantization.
    pub arithmetic: A,
}

impl<A: Arithmetic> Layer for MatMul<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<A::Value>(0)?, operands.input(1)?);
        let (channels, mut output) = (operands.input::<A::Channel>(2)?, operands.output(0)?);
        let earlier = band.start.checked_rem(self.rows_per_matrix).ok_or(Fault::Shape)?;
        for row in 0..band.len() {
            let values = part(input, row.wrapping_mul(self.depth), self.depth)?;
            let matrix = earlier.wrapping_add(row).checked_div(self.rows_per_matrix).unwrap_or(0);
            in_blocks(&self.arithmetic, channels, &mut output, |channel, sums| {
                let first = matrix.wrapping_mul(channels.len()).wrapping_add(channel);
                let (first, stride) = (first.wrapping_mul(self.depth), self.depth);
                self.arithmetic.dots(sums, values, Rows { weights, first, stride })
            })?;
        }
        Ok(())
    }
}
