use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use super::corners::Corners;
use crate::base::{Layer, Operands, OutputRange, Window, from, part, part_mut};
use crate::tuned::rescale::Rescaler;

/// The channels that are summed together.
const GROUP: usize = 4;

/// A depthwise convolution of int16 values whose sums fit a word, with four channels or more and no
/// multiplier. Units are output pixels.
///
/// The inputs are the values, the weights as `[tap][channel]` halfwords, and an `R` for each channel.
/// The scratch holds two words for each tap.
#[derive(Clone, Copy, Debug)]
pub struct WideDepthwise<R> {
    /// The geometry.
    pub window: Window,
    /// The output's clamp.
    pub output: OutputRange,
    /// How sums are rescaled.
    pub rescaler: PhantomData<R>,
}

impl<R: Rescaler> Layer for WideDepthwise<R> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<i16>(0)?, operands.input::<i16>(1)?);
        let (rescalers, mut output) = (operands.input::<R>(2)?, operands.output::<i16>(0)?);
        let table = operands.output::<u32>(1)?.as_chunks_mut().0;
        let (Window { rows, columns }, channels) = (&self.window, rescalers.len());
        let mut corners = Corners::new(&self.window, channels, 0, band.start);
        while let Some(pixel) = output.split_off_mut(..channels.max(1)) {
            let (corner, mut count, mut weight) = (corners.take(), 0, 0usize);
            for row in 0..rows.filter {
                let down = row.wrapping_mul(rows.dilation).wrapping_mul(corners.row_bytes);
                for column in 0..columns.filter {
                    let across = column.wrapping_mul(columns.dilation).wrapping_mul(channels);
                    let start =
                        corner.tap(across, corners.row_bytes).map(|start| start.wrapping_add(down));
                    if let Some(start) = start.filter(|&start| start < input.len()) {
                        *table.get_mut(count).ok_or(Fault::Buffer)? = [start as u32, weight as u32];
                        count = count.wrapping_add(1);
                    }
                    weight = weight.wrapping_add(channels);
                }
            }
            let taps = part(table, 0, count)?;
            for first in (0..channels).step_by(GROUP) {
                // The last group overlaps the one before.
                let first = first.min(channels.wrapping_sub(GROUP));
                let sums =
                    sums(taps, from(input, first)?, from(weights, first)?).ok_or(Fault::Buffer)?;
                let group =
                    part_mut(pixel, first, GROUP)?.iter_mut().zip(part(rescalers, first, GROUP)?);
                for ((output, rescaler), sum) in group.zip(sums) {
                    *output =
                        rescaler.apply(sum.into()).max(self.output.min).min(self.output.max) as i16;
                }
            }
        }
        Ok(())
    }
}

/// One group's sums over `taps`, which are the offsets of the values and of the weights.
#[inline(never)]
fn sums(taps: &[[u32; 2]], input: &[i16], weights: &[i16]) -> Option<[i32; GROUP]> {
    let mut sums = [0i32; GROUP];
    for &[value, weight] in taps {
        let values = input.get(value as usize..)?.first_chunk::<GROUP>()?;
        let weights = weights.get(weight as usize..)?.first_chunk::<GROUP>()?;
        for ((sum, &value), &weight) in sums.iter_mut().zip(values).zip(weights) {
            *sum = sum.wrapping_add(i32::from(value).wrapping_mul(weight.into()));
        }
    }
    Some(sums)
}
