//! Dense layers, straight from the input's bytes.

use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{Clamp, Gemv, gemv_s8};
use crate::base::{Layer, Operands, from};
use crate::tuned::Routine;

/// One vector times a stream. Its inputs are the values, the stream and the scales of a uniform
/// layer, and its units are groups of four outputs. It needs no scratch.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// Computes the outputs.
    pub gemv: Routine<Gemv>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (inputs, stream, output) =
            (operands.input(0)?, operands.input(1)?, operands.output(0)?);
        let scales = if self.gemv.shape.uniform { operands.input(2)? } else { &[] };
        let stream = from(stream, band.start.wrapping_mul(self.gemv.reach.group))?;
        self.gemv.run(gemv_s8::Job { inputs, stream, scales, output })?;
        clamp(&self.clamp, output);
        Ok(())
    }
}
