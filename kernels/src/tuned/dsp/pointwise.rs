//! Pointwise convolution, with no window to work out.

use core::ops::Range;

use dunnock_core::Fault;

use super::blocks::{self, Blocks};
use super::clamp;
use super::loops::{Clamp, Gemm, Gemv, Im2col, gemm_s8, gemv_s8, im2col_s8};
use crate::base::{Layer, Operands, from, from_mut, part_mut};
use crate::tuned::Routine;

/// A 1x1 convolution with a stride of one. Its inputs are the values and the stream, its outputs
/// the result and the scratch, and its units pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pointwise {
    /// The channels of an output pixel.
    pub outputs: usize,
    /// How the stream is divided.
    pub blocks: Blocks,
    /// The most pixels that meet a block together: an even number.
    pub strip: usize,
    /// Widens a strip once for all blocks. Without it, `gemm` widens each pair for each block.
    pub im2col: Option<Routine<Im2col>>,
    /// Computes two pixels at a time.
    pub gemm: Routine<Gemm>,
    /// Computes a pixel that is left over, where it lies.
    pub gemv: Routine<Gemv>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Pointwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input::<i8>(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let (room, widened) = self.blocks.divide(scratch)?;
        let size = self.gemm.shape.format.values.size();
        let (depth, output_step) = (self.gemv.reach.inputs, self.outputs.wrapping_mul(size));
        let (mut done, mut round) = (0, blocks::round(&band));
        while done < band.len() {
            let bytes = from(input, done.wrapping_mul(depth))?;
            let output = from_mut(output, done.wrapping_mul(output_step))?;
            // An odd pixel joins the last strip.
            let left = band.len().wrapping_sub(done);
            let pixels = if left & !1 > self.strip { self.strip } else { left };
            let paired = pixels & !1;
            if let (Some(im2col), 1..) = (&self.im2col, paired) {
                let (input, output) = (bytes, &mut *widened);
                im2col.run(im2col_s8::Job { input, pitch: 0, output, rows: 1, columns: paired })?;
            }
            for nth in 0..self.blocks.count {
                let block = self.blocks.in_turn(round, nth);
                let stream = self.blocks.fetch(block, stream, pixels, room)?;
                let channels = self.blocks.channels(block, self.outputs);
                let (output, outputs) =
                    (from_mut(output, channels.start.wrapping_mul(size))?, channels.len());
                if let pairs @ 1.. = paired / 2 {
                    let job = gemm_s8::Job {
                        bytes,
                        widened,
                        stream,
                        output,
                        outputs,
                        output_step,
                        pairs,
                    };
                    self.gemm.run(job)?;
                }
                if paired < pixels {
                    let last = from(bytes, paired.wrapping_mul(depth))?;
                    let inputs = bytemuck::try_cast_slice(last).map_err(|_| Fault::Buffer)?;
                    let output = part_mut(
                        output,
                        paired.wrapping_mul(output_step),
                        outputs.wrapping_mul(size),
                    )?;
                    self.gemv.run(gemv_s8::Job { inputs, stream, output })?;
                }
            }
            (done, round) = (done.wrapping_add(pixels), round.wrapping_add(1));
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}
