//! Convolutions whose filter is three rows high, two rows of outputs at a time.

use core::ops::Range;

use dunnock_core::Fault;

use super::blocks::{self, Blocks};
use super::loops::winograd_s8::{Job, PLANES};
use super::loops::{self, Clamp, Transform, fill_s16};
use super::stream::GROUP;
use super::{clamp, inside};
use crate::base::{Layer, Operands, Window, from, from_mut, keep_rolled};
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
            let (mut row, mut at) = (first, channels.start);
            // A band is never empty. Said this way, rustc makes no copy of the loop for one that is.
            loop {
                let is_pair = end.wrapping_sub(row) > 1;
                let mut under = [None; 4];
                for (tap, slot) in under.iter_mut().enumerate().take(3 + usize::from(is_pair)) {
                    keep_rolled();
                    if let Some(position) = rows.position(row, tap) {
                        *slot = Some(from(input, position.wrapping_sub(top).wrapping_mul(pitch))?);
                    }
                }
                let output = (from_mut(output, at)?, if is_pair { row_bytes } else { 0 });
                self.run_rows(&under, (stream, channels.len() / GROUP), output, padding, planes)?;
                (row, at) = (row.wrapping_add(2), at.wrapping_add(row_bytes << 1));
                if row >= end {
                    break;
                }
            }
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}

/// The four rows of input under two rows of outputs. `None` is padding.
type Under<'a> = [Option<&'a [i8]>; 4];

impl Winograd {
    /// Computes two rows, which lie `down` apart, for some `groups` of channels.
    #[inline(always)]
    fn run_rows(
        &self,
        under: &Under<'_>,
        (stream, groups): (&[i32], usize),
        (output, down): (&mut [i8], usize),
        padding: &[i8],
        planes: &mut [i16],
    ) -> Result<(), Fault> {
        let ([_, outputs], mut column) = (self.channels, 0usize);
        loop {
            let left = self.window.columns.output.wrapping_sub(column);
            // An odd column is a strip of its own.
            let count = left.min(self.strip).max(2) & !1;
            self.gather(under, column, count.min(left), padding, planes)?;
            self.winograd.run(Job {
                planes,
                stream,
                output: from_mut(output, column.wrapping_mul(outputs))?,
                groups,
                output_steps: [down, if left > 1 { outputs } else { 0 }],
                pairs: count / 2,
            })?;
            if count >= left {
                return Ok(());
            }
            column = column.wrapping_add(count);
        }
    }

    /// Transforms the input under `count` outputs from `column` on.
    #[inline(always)]
    fn gather(
        &self,
        under: &Under<'_>,
        column: usize,
        count: usize,
        padding: &[i8],
        planes: &mut [i16],
    ) -> Result<(), Fault> {
        let (columns, [channels, _]) = (&self.window.columns, self.channels);
        let width = count.wrapping_sub(1).wrapping_mul(columns.stride).wrapping_add(columns.filter);
        let (taps, left) = inside(columns, column, width, 1);
        for edge in [0..taps.start, taps.end..width] {
            if !edge.is_empty() {
                self.transform(&[None; 4], 0, edge, padding, planes)?;
            }
        }
        if taps.is_empty() {
            return Ok(());
        }
        self.transform(under, left.wrapping_mul(channels), taps, padding, planes)
    }

    /// Fills the planes' columns `taps`, from the bytes that follow the first `skipped` of each row.
    #[inline(never)]
    fn transform(
        &self,
        &[a, b, c, d]: &Under<'_>,
        skipped: usize,
        taps: Range<usize>,
        padding: &[i8],
        planes: &mut [i16],
    ) -> Result<(), Fault> {
        let [channels, _] = self.channels;
        let row = |row: Option<_>| row.map_or(Ok(padding), |row| from(row, skipped));
        let planes = from_mut(planes, taps.start.wrapping_mul(channels))?;
        self.transform.run(
            [row(a)?, row(b)?, row(c)?, row(d)?],
            taps.len().wrapping_mul(channels) / 4,
            planes,
        )
    }
}
