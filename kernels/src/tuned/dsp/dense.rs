//! Dense layers, straight from the input's bytes.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Clamp, GROUP, Routine, Single, clamp, from};
use crate::base::{Layer, Operands};

/// One vector times a stream. Its inputs are the values, the stream and the scales of a uniform
/// layer, and its units are groups of four outputs. It needs no scratch.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// Computes the outputs.
    pub single: Routine<Single>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream, output) = (operands.input(0)?, operands.input(1)?, operands.output(0)?);
        let scales = if self.single.shape.uniform { operands.input(2)? } else { &[] };
        let stream = from(stream, self.single.shape.stream_words(band.start.wrapping_mul(GROUP)));
        self.single.run(input, stream, scales, output)?;
        clamp::apply(&self.clamp, output);
        Ok(())
    }
}
