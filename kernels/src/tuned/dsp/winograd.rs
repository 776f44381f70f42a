//! Convolutions whose filter is three rows high, two rows of outputs at a time.

use core::ops::Range;

use dunnock_core::Fault;

use super::blocks::{self, Blocks};
use super::loops::winograd_s8::{Job, PLANES};
use super::loops::{self, Clamp, Transform, fill_s16};
use super::stream::GROUP;
use super::{clamp, inside};
use crate::base::{Layer, Operands, Window, from, from_mut};
use crate::tuned::Routine;

/// A convolution by Winograd's F(2, 3) down its rows. Its inputs are the values and the constants,
/// its outputs the result and the scratch, and its units pairs of output rows.
///
/// After any room for a block, the scratch holds the planes of one strip, and a plane's worth of bytes
/// that stand in for the padding.
#[derive(Clone, Copy, Debug)]
pub struct Winograd {
    /// The geometry. The filter is not dilated, and has a stride of one downwards.
    pub window: Window,
    /// The channels of an input pixel, and of an output pixel: whole words.
    pub channels: [usize; 2],
    /// The input's zero point.
    pub zero_point: i8,
    /// How the constants are divided. The strips are transformed again for each block.
    pub blocks: Blocks,
    /// The most columns of outputs in a strip: an even number.
    pub strip: usize,
    /// Fills the planes.
    pub transform: Routine<Transform>,
    /// Computes two columns at a time.
    pub winograd: Routine<loops::Winograd>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Winograd {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let (room, scratch) = self.blocks.divide(scratch)?;
        let planes = self.transform.shape.plane.wrapping_mul(PLANES);
        let (planes, padding) = scratch.split_at_mut_checked(planes).ok_or(Fault::Buffer)?;
        fill_s16::run(padding, i16::from_ne_bytes([self.zero_point as u8; 2]));
        let padding = bytemuck::try_cast_slice(padding).map_err(|_| Fault::Buffer)?;

        let (Window { rows, columns }, [inputs, outputs]) = (&self.window, self.channels);
        let (first, end) = (band.start << 1, rows.output.min(band.end << 1));
        let (top, pitch) = (rows.covered(first).start, columns.input.wrapping_mul(inputs));
        let row_bytes = columns.output.wrapping_mul(outputs);
        for nth in 0..self.blocks.count {
            let block = self.blocks.in_turn(blocks::round(&band), nth);
            let stream = self.blocks.fetch(block, stream, Blocks::MIN_STAGED_PIXELS, room)?;
            let channels = self.blocks.channels(block, outputs);
            for row in (first..end).step_by(2) {
                let is_pair = end.wrapping_sub(row) > 1;
                let start = |tap| {
                    let position = rows.position(row, tap).filter(|_| tap < 3 || is_pair)?;
                    Some(position.wrapping_sub(top).wrapping_mul(pitch))
                };
                let starts = [start(0), start(1), start(2), start(3)];
                let down = if is_pair { row_bytes } else { 0 };
                let mut at = row.wrapping_sub(first).wrapping_mul(row_bytes);
                let mut column = 0;
                while let left @ 1.. = columns.output.wrapping_sub(column) {
                    // An odd column is a strip of its own.
                    let count = left.min(self.strip).max(2) & !1;
                    self.gather(input, starts, column, count.min(left), padding, planes)?;
                    self.winograd.run(Job {
                        planes,
                        stream,
                        output: from_mut(output, at.wrapping_add(channels.start))?,
                        groups: channels.len() / GROUP,
                        output_steps: [down, if left > 1 { outputs } else { 0 }],
                        pairs: count / 2,
                    })?;
                    at = at.wrapping_add(count.wrapping_mul(outputs));
                    column = column.wrapping_add(count.min(left));
                }
            }
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}

impl Winograd {
    /// Transforms the input under `count` outputs from `column` on. A row without a start is padding.
    #[inline(always)]
    fn gather(
        &self,
        input: &[i8],
        starts: [Option<usize>; 4],
        column: usize,
        count: usize,
        padding: &[i8],
        planes: &mut [i16],
    ) -> Result<(), Fault> {
        let (columns, [channels, _]) = (&self.window.columns, self.channels);
        let width = count.wrapping_sub(1).wrapping_mul(columns.stride).wrapping_add(columns.filter);
        let (taps, left) = inside(columns, column, width, 1);
        let mut transform = |rows, taps: Range<usize>| match taps.len() {
            0 => Ok(()),
            pixels => {
                let planes = from_mut(planes, taps.start.wrapping_mul(channels))?;
                self.transform.run(rows, pixels.wrapping_mul(channels) / 4, planes)
            }
        };
        transform([padding; 4], 0..taps.start)?;
        transform([padding; 4], taps.end..width)?;
        let row = |start: Option<usize>| match start.filter(|_| !taps.is_empty()) {
            Some(start) => from(input, start.wrapping_add(left.wrapping_mul(channels))),
            None => Ok(padding),
        };
        let [a, b, c, d] = starts;
        transform([row(a)?, row(b)?, row(c)?, row(d)?], taps)
    }
}
