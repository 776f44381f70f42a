use core::ops::Range;

use dunnock_core::Fault;

use super::Scale;
use super::loops::{Gemv, Requantize, gemv_s8};
use crate::base::{Layer, Operands, OutputRange, keep_rolled, part, part_mut};

/// One input vector times packed weights; the inputs are `[values, weights, scales]`. A unit is
/// [`Self::GROUP`] outputs, whose weights lie together: a word for each two inputs and two outputs.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Dense {
    /// The outputs that are summed together.
    pub const GROUP: usize = 6;
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        const CHANNELS: Requantize =
            Requantize { pixels: 1, pitch: 1, pixel_stride: 0, channel_stride: 1 };
        let scales = operands.input::<Scale>(2)?;
        each_block(band, operands, |first, sums, output| {
            CHANNELS.run(part(scales, first, output.len())?, &self.output, sums, output)
        })
    }
}

/// A [`Dense`] whose channels share one scale, so that each needs only a bias. The inputs are
/// `[values, weights, scale, biases]`.
#[derive(Clone, Copy, Debug)]
pub struct PerTensorDense {
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Layer for PerTensorDense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (scale, biases) = (operands.input::<Scale>(2)?, operands.input::<i32>(3)?);
        each_block(
            band,
            operands,
            #[inline(always)]
            |first, sums, output| {
                for (sum, &bias) in sums.iter_mut().zip(part(biases, first, output.len())?) {
                    keep_rolled();
                    *sum = sum.wrapping_add(bias);
                }
                // The channels are requantized as if they were one channel's pixels.
                let pixels = output.len();
                Requantize { pixels, pitch: 0, pixel_stride: 1, channel_stride: 0 }.run(
                    scale,
                    &self.output,
                    sums,
                    output,
                )
            },
        )
    }
}

/// Calls `finish` with the first channel, the sums and the outputs of each block of the band.
#[inline(always)]
fn each_block(
    band: Range<usize>,
    operands: &mut Operands<'_>,
    finish: impl Fn(usize, &mut [i32], &mut [i8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    const BLOCK: usize = Requantize::PIXELS / Dense::GROUP * Dense::GROUP;
    let (input, output) = (operands.input::<i8>(0)?, operands.output::<i8>(0)?);
    let weights = operands.input::<u32>(1)?;
    let (steps, (pairs, odd)) = (input.len().div_ceil(2), input.as_chunks::<2>());
    let mut first = band.start.wrapping_mul(Dense::GROUP);
    let mut next = (first / 2).wrapping_mul(steps);

    let mut sums = [[0; 2]; BLOCK / 2];
    for output in output.chunks_mut(BLOCK) {
        let sums = part_mut(&mut sums, 0, output.len().div_ceil(2))?;
        for sums in sums.chunks_mut(Dense::GROUP / 2) {
            let words = part(weights, next, steps.wrapping_mul(sums.len()))?;
            next = next.wrapping_add(words.len());
            Gemv { steps: pairs.len(), pairs: sums.len() }.run(pairs, words, sums)?;
            if let &[last] = odd {
                for (sums, &word) in sums.iter_mut().rev().zip(words.iter().rev()) {
                    keep_rolled();
                    gemv_s8::add_step(sums, [last, 0], word);
                }
            }
        }
        finish(first, sums.as_flattened_mut(), output)?;
        first = first.wrapping_add(BLOCK);
    }
    Ok(())
}
