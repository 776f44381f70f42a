//! Pointwise convolution, with no window to work out.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Clamp, Pairs, Routine, Single, clamp, from, from_mut};
use crate::base::{Layer, Operands};

/// A 1x1 convolution with a stride of one. Its inputs are the values and the stream, its outputs
/// the result and a scratch of two widened pixels, and its units pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pointwise {
    /// The channels of an output pixel.
    pub outputs: usize,
    /// Computes two pixels at a time.
    pub pairs: Routine<Pairs>,
    /// Computes a pixel that is left over, from its bytes.
    pub single: Routine<Single>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Pointwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let (outputs, paired) = (self.outputs, band.len() & !1);
        if paired > 0 {
            self.pairs.run((input, scratch), stream, output, (outputs, outputs), paired / 2)?;
        }
        if paired < band.len() {
            let input = from(input, paired.wrapping_mul(self.single.shape.depth));
            let input = bytemuck::try_cast_slice(input).map_err(|_| Fault::Buffer)?;
            self.single.run(input, stream, &[], from_mut(output, paired.wrapping_mul(outputs)))?;
        }
        clamp::apply(&self.clamp, output);
        Ok(())
    }
}
