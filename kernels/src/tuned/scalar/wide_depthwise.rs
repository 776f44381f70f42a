use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::Drain;
use super::corners::{Corner, Corners};
use super::loops::dw_s16::{self, Job, Tap};
use crate::base::{Layer, Operands, OutputRange, Window, cut, from, part, part_mut};
use crate::tuned::dots::GROUP;

/// A depthwise convolution of int16 values whose sums fit a word, with four channels or more and no
/// multiplier. Units are output pixels.
///
/// The inputs are the values, the weights as `[group][tap][channel]`, and an `R` for each channel. The
/// last group steps back to end with the channels. The scratch holds a sum for each channel, then two
/// words for each tap.
#[derive(Clone, Copy, Debug)]
pub struct WideDepthwise<R> {
    /// The geometry.
    pub window: Window,
    /// The output's clamp.
    pub output: OutputRange,
    /// How sums are rescaled.
    pub rescaler: PhantomData<R>,
}

impl<R: Drain> Layer for WideDepthwise<R> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<i16>(0)?, operands.input::<u32>(1)?);
        let (rescalers, mut output) = (operands.input::<R>(2)?, operands.output::<i16>(0)?);
        let (channels, mut scratch) = (rescalers.len(), operands.output::<i32>(1)?);
        let sums = cut(&mut scratch, channels)?;
        let (whole, pitch) = (channels / GROUP, self.window.taps());
        let table = cut(&mut scratch, pitch.wrapping_mul(2))?;
        let table = bytemuck::try_cast_slice_mut(table).map_err(|_| Fault::Buffer)?;
        let mut corners = Corners::new(&self.window, channels, 0, band.start);
        while let Some(pixel) = output.split_off_mut(..channels.max(1)) {
            let corner = corners.take();
            let taps = self.taps(corner, [channels, corners.row_bytes, input.len()], table)?;
            let mut sum = |channel: usize, group: usize, groups: usize| {
                let sums = part_mut(sums, channel, groups.wrapping_mul(GROUP))?.as_chunks_mut().0;
                let weights = from(weights, group.wrapping_mul(pitch))?;
                dw_s16::run(Job { taps, input: from(input, channel)?, weights, pitch, sums })
            };
            if taps.is_empty() {
                sums.fill(0);
            } else {
                sum(0, 0, whole)?;
                if !channels.is_multiple_of(GROUP) {
                    sum(channels.wrapping_sub(GROUP), whole, 1)?;
                }
            }
            R::drain(rescalers, sums, pixel, &self.output)?;
        }
        Ok(())
    }
}

impl<R> WideDepthwise<R> {
    /// Lists the taps of the window at `corner` that lie in the input.
    #[inline(never)]
    fn taps<'a>(
        &self,
        corner: Corner,
        [channels, row_length, length]: [usize; 3],
        table: &'a mut [Tap],
    ) -> Result<&'a [Tap], Fault> {
        let (Window { rows, columns }, mut count, mut weights) = (&self.window, 0, 0u32);
        for row in 0..rows.filter {
            let down = row.wrapping_mul(rows.dilation).wrapping_mul(row_length);
            for column in 0..columns.filter {
                let across = column.wrapping_mul(columns.dilation).wrapping_mul(channels);
                let start = corner.tap(across, row_length).map(|start| start.wrapping_add(down));
                if let Some(start) = start.filter(|&start| start < length) {
                    let tap = Tap { value: (start as u32) << 1, weights };
                    *table.get_mut(count).ok_or(Fault::Buffer)? = tap;
                    count = count.wrapping_add(1);
                }
                weights = weights.wrapping_add(4);
            }
        }
        part(table, 0, count)
    }
}
