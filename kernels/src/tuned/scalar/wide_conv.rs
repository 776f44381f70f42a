use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::corners::{Corner, Corners};
use super::loops::dot_s16;
use super::{Drain, HalfwordDots};
use crate::base::{Layer, Operands, OutputRange, Window, cut, from, part, part_mut};
use crate::tuned::dots::{GROUP, multiply};

/// A convolution of int16 values, as a dense layer over each window. A block of channels takes all the
/// pixels of a tile in turn, so that its weights stay in a cache.
///
/// The inputs are the values, the weights as [`HalfwordDots`] packs those of each group, and an `R` for
/// each channel. The scratch holds the sums of a block, then the windows of a tile. Units are output pixels.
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
    /// The inputs of a window.
    pub depth: usize,
    /// The pixels of a full tile.
    pub tile: usize,
    /// The channels of a block: a multiple of [`GROUP`].
    pub block: usize,
    /// The output's clamp.
    pub output: OutputRange,
    /// How sums are rescaled.
    pub rescaler: PhantomData<R>,
}

impl<R: Drain> Layer for WideConv<R> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut weights) = (operands.input(0)?, operands.input::<u32>(1)?);
        let (rescalers, output) = (operands.input::<R>(2)?, operands.output::<i16>(0)?);
        let (mut scratch, Self { depth, group_outputs, .. }) = (operands.output(1)?, *self);
        let sums = cut::<i32>(&mut scratch, self.block)?;
        sums.fill(0);
        let patches = bytemuck::cast_slice_mut(scratch);
        let patch = |slot: usize| slot.wrapping_mul(depth);
        let (outputs, mut first_input) = (rescalers.len(), 0);
        for group in (0..outputs).step_by(group_outputs.max(1)) {
            let words = group_outputs.div_ceil(GROUP).wrapping_mul(depth);
            let weights = weights.split_off(..words).ok_or(Fault::Buffer)?;
            let mut corners =
                Corners::new(&self.window, self.input_channels, first_input, band.start);
            for pixel in (0..band.len()).step_by(self.tile.max(1)) {
                let slots = 0..self.tile.min(band.len().wrapping_sub(pixel));
                for slot in slots.clone() {
                    let patch = part_mut(patches, patch(slot), depth)?;
                    self.gather(input, corners.take(), corners.row_bytes, patch)?;
                }
                for first in (0..group_outputs).step_by(self.block.max(1)) {
                    let channels = self.block.min(group_outputs.wrapping_sub(first));
                    let weights = from(weights, (first / GROUP).wrapping_mul(depth))?;
                    let first = group.wrapping_add(first);
                    for slot in slots.clone() {
                        let at = pixel.wrapping_add(slot).wrapping_mul(outputs).wrapping_add(first);
                        let values = part(patches, patch(slot), depth)?;
                        let output = part_mut(output, at, channels)?;
                        self.multiply(values, weights, from(rescalers, first)?, sums, output)?;
                    }
                }
            }
            first_input = first_input.wrapping_add(self.group_inputs);
        }
        Ok(())
    }
}

impl<R: Drain> WideConv<R> {
    /// One block for one window.
    #[inline(never)]
    fn multiply(
        &self,
        values: &[i16],
        weights: &[u32],
        rescalers: &[R],
        sums: &mut [i32],
        output: &mut [i16],
    ) -> Result<(), Fault> {
        if !R::WRAPS {
            return multiply::<HalfwordDots, R>(values, weights, rescalers, output, &self.output);
        }
        // The weights that fill out a last group are zeros, so its spare sums stay at zero.
        let groups = part_mut(sums.as_chunks_mut().0, 0, output.len().div_ceil(GROUP))?;
        dot_s16::run(values, weights, values.len(), groups)?;
        R::drain(rescalers, sums, output, &self.output)
    }

    /// Copies the window at `corner` to `patch`.
    #[inline(never)]
    fn gather(
        &self,
        input: &[i16],
        corner: Corner,
        row_length: usize,
        mut patch: &mut [i16],
    ) -> Result<(), Fault> {
        let Window { rows, columns } = &self.window;
        for row in 0..rows.filter {
            let down = row.wrapping_mul(rows.dilation).wrapping_mul(row_length);
            for column in 0..columns.filter {
                let across =
                    column.wrapping_mul(columns.dilation).wrapping_mul(self.input_channels);
                let start = corner.tap(across, row_length).map(|start| start.wrapping_add(down));
                // One loop for values and padding, which no call of `memcpy` or `memset` replaces.
                let mut values = start.and_then(|start| input.get(start..)).unwrap_or(&[]).iter();
                for slot in cut(&mut patch, self.group_inputs)? {
                    *slot = values.next().copied().unwrap_or(0);
                }
            }
        }
        Ok(())
    }
}
