use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::corners::{Corner, Corners};
use super::loops::Gemm;
use crate::base::{Layer, Operands, OutputRange, Window, from, from_mut, part, part_mut};
use crate::tuned::rescale::Rescaler;

/// A convolution of int16 values. The two bytes of a value take the lanes that two pixels have in a
/// [`Conv`](super::Conv), the low one less 128, so the sums are exact at any depth.
///
/// The inputs are the values, the weights and an `R` for each channel. The scratch holds
/// `2 * tile * (steps + block)` words. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct WideConv<R> {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The input channels that one group reads.
    pub group_inputs: usize,
    /// The output channels that one group writes.
    pub group_outputs: usize,
    /// Half the inputs of a window, rounded up.
    pub steps: usize,
    /// The pixels of a full tile: up to 3.
    pub tile: usize,
    /// The channels that are summed and then rescaled together.
    pub block: usize,
    /// The output's clamp.
    pub output: OutputRange,
    /// How sums are rescaled.
    pub rescaler: PhantomData<R>,
}

impl<R: Rescaler> Layer for WideConv<R> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input(0)?, operands.input::<u32>(1)?);
        let (rescalers, output) = (operands.input::<R>(2)?, operands.output::<i16>(0)?);
        let patch_words = self.steps.wrapping_mul(self.tile << 1);
        let (patches, sums) =
            operands.output(1)?.split_at_mut_checked(patch_words).ok_or(Fault::Buffer)?;
        let (outputs, mut first_input) = (rescalers.len(), 0);
        for group in (0..outputs).step_by(self.group_outputs.max(1)) {
            let mut corners =
                Corners::new(&self.window, self.input_channels, first_input, band.start);
            for pixel in (0..band.len()).step_by(self.tile.max(1)) {
                let pixels = self.tile.min(band.len().wrapping_sub(pixel));
                for slot in 0..pixels {
                    let patches = from_mut(patches, slot << 1)?;
                    self.gather(input, corners.take(), corners.row_bytes, patches, pixels << 1)?;
                }
                let end = group.wrapping_add(self.group_outputs);
                for first in (group..end).step_by(self.block.max(1)) {
                    let channels = self.block.min(end.wrapping_sub(first));
                    let weights = from(weights, first.wrapping_mul(self.steps.div_ceil(2)))?;
                    Gemm { steps: self.steps, pairs: pixels, channels }
                        .run(patches, weights, sums)?;
                    let output = from_mut(output, pixel.wrapping_mul(outputs).wrapping_add(first))?;
                    self.rescale(
                        part(rescalers, first, channels)?,
                        sums,
                        output,
                        [pixels, outputs],
                    )?;
                }
            }
            first_input = first_input.wrapping_add(self.group_inputs);
        }
        Ok(())
    }
}

impl<R: Rescaler> WideConv<R> {
    /// Puts the two inputs of each step in `patches`, with `pitch` words from one step to the next. The
    /// place of a last, missing input is left as it is, since its weight is zero.
    #[inline(never)]
    fn gather(
        &self,
        input: &[i16],
        corner: Corner,
        row_length: usize,
        patches: &mut [i32],
        pitch: usize,
    ) -> Result<(), Fault> {
        let Window { rows, columns } = &self.window;
        let (mut at, mut step) = (0usize, 1);
        let mut push = |value: i32| {
            *patches.get_mut(at).ok_or(Fault::Buffer)? =
                (value >> 8 << 16).wrapping_add((value & 255) - 128);
            (at, step) = (at.wrapping_add(step), pitch.wrapping_sub(step));
            Ok(())
        };
        for row in 0..rows.filter {
            let down = row.wrapping_mul(rows.dilation).wrapping_mul(row_length);
            for column in 0..columns.filter {
                let across =
                    column.wrapping_mul(columns.dilation).wrapping_mul(self.input_channels);
                let start = corner.tap(across, row_length).map(|start| start.wrapping_add(down));
                match start.and_then(|start| part(input, start, self.group_inputs).ok()) {
                    Some(values) => values.iter().try_for_each(|&value| push(value.into()))?,
                    None => (0..self.group_inputs).try_for_each(|_| push(0))?,
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn rescale(
        &self,
        rescalers: &[R],
        sums: &[i32],
        output: &mut [i16],
        [pixels, outputs]: [usize; 2],
    ) -> Result<(), Fault> {
        let (sums, OutputRange { min, max, .. }) = (sums.as_chunks().0, self.output);
        for pixel in 0..pixels {
            let output = part_mut(output, pixel.wrapping_mul(outputs), rescalers.len())?;
            let mut at = pixel;
            for (output, rescaler) in output.iter_mut().zip(rescalers) {
                let &[low, high] = sums.get(at).ok_or(Fault::Buffer)?;
                let sum = (i64::from(high) << 8).wrapping_add(low.into());
                *output = rescaler.apply(sum).max(min).min(max) as i16;
                at = at.wrapping_add(pixels);
            }
        }
        Ok(())
    }
}
