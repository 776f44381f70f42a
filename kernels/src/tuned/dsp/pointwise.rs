//! Pointwise convolution, with no window to work out.

use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{Clamp, Gemm, Gemv, gemm_s8, gemv_s8};
use crate::base::{Layer, Operands, from, from_mut};
use crate::tuned::Routine;

/// A 1x1 convolution with a stride of one. Its inputs are the values and the stream, its outputs
/// the result and a scratch of two widened pixels, and its units pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pointwise {
    /// The channels of an output pixel.
    pub outputs: usize,
    /// Computes two pixels at a time.
    pub gemm: Routine<Gemm>,
    /// Computes a pixel that is left over, from its bytes.
    pub gemv: Routine<Gemv>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Pointwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let (outputs, paired) = (self.outputs, band.len() & !1);
        if paired > 0 {
            self.gemm.run(gemm_s8::Job {
                bytes: input,
                widened: scratch,
                stream,
                output,
                outputs,
                output_step: outputs,
                pairs: paired / 2,
            })?;
        }
        if paired < band.len() {
            let input = from(input, paired.wrapping_mul(self.gemv.shape.depth))?;
            let inputs = bytemuck::try_cast_slice(input).map_err(|_| Fault::Buffer)?;
            let output = from_mut(output, paired.wrapping_mul(outputs))?;
            self.gemv.run(gemv_s8::Job { inputs, stream, scales: &[], output })?;
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}
