//! Convolution of any shape, a strip of neighbouring pixels at a time.

use core::ops::Range;

use dunnock_core::Fault;

use super::blocks::{self, Blocks};
use super::loops::{Clamp, Gemm, Gemv, Im2col, fill_s16, gemm_s8, gemv_s8, im2col_s8};
use super::{clamp, inside};
use crate::base::{Layer, Operands, Window, from, from_mut, part_mut};
use crate::tuned::Routine;

/// A convolution. Its inputs are the values and the stream, its outputs the result and the scratch,
/// and its units output pixels.
///
/// The input under a strip is widened into the scratch column by column. Each window is then one
/// run of halfwords, and neighbouring windows share the columns that they have in common.
#[derive(Clone, Copy, Debug)]
pub struct Conv {
    /// The geometry.
    pub window: Window,
    /// Whether the image has been laid out as one row, of which a band is given only the pixels
    /// under its windows. One-dimensional layers are, so that their strips are long.
    pub line: bool,
    /// The bytes of an input pixel.
    pub pixel_bytes: usize,
    /// The input's zero point, which fills the padding.
    pub zero_point: i16,
    /// The number of groups.
    pub groups: usize,
    /// The output channels that one group writes.
    pub group_outputs: usize,
    /// The words of the stream that one group takes.
    pub group_words: usize,
    /// How the stream of a group is divided. The strips are widened again for each block.
    pub blocks: Blocks,
    /// The most pixels in a strip.
    pub strip: usize,
    /// The outputs from one pixel of a strip to the next. Under a dilated filter, windows that are
    /// this far apart share columns where neighbours do not.
    pub phases: usize,
    /// The input pixels from one widened column to the next.
    pub column_step: usize,
    /// The widened columns from one window of a strip to the next, or `None` if each has columns of its own.
    pub window_step: Option<usize>,
    /// Fills the scratch.
    pub im2col: Routine<Im2col>,
    /// Computes two pixels at a time, unless their inputs are too far apart.
    pub gemm: Option<Routine<Gemm>>,
    /// Computes a pixel that is left over. Where that is rare, a pair does it instead.
    pub gemv: Option<Routine<Gemv>>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

/// The input under one row of outputs.
struct Rows<'a> {
    /// From the first row inside the image.
    input: &'a [i8],
    /// The rows of the filter that are inside the image.
    taps: Range<usize>,
    /// The column at which `input` starts.
    origin: usize,
}

impl Layer for Conv {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let (room, scratch) = self.blocks.divide(scratch)?;
        for group in 0..self.groups {
            let output = from_mut(output, self.bytes(group.wrapping_mul(self.group_outputs)))?;
            for nth in 0..self.blocks.count {
                let block = self.blocks.in_turn(blocks::round(&band), nth);
                let stream = self.blocks.fetch(block, stream, band.len(), room)?;
                let channels = self.blocks.channels(block, self.group_outputs);
                let output = from_mut(output, self.bytes(channels.start))?;
                self.run_block(band.clone(), input, (stream, channels.len()), output, scratch)?;
            }
            // A band whose windows all lie in the padding has no input.
            if !input.is_empty() {
                input = from(input, self.im2col.shape.pixel_bytes())?;
            }
            stream = from(stream, self.group_words)?;
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}

// Inlined into an unoptimised build, the larger of these would add up their frames.
impl Conv {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_block(
        &self,
        band: Range<usize>,
        input: &[i8],
        block: (&[i32], usize),
        mut output: &mut [i8],
        scratch: &mut [i16],
    ) -> Result<(), Fault> {
        let Window { rows, columns } = &self.window;
        let pixel_bytes = self.bytes(self.groups.wrapping_mul(self.group_outputs));
        let output_step = pixel_bytes.wrapping_mul(self.phases);
        let (mut row, mut column) = self.window.locate(band.start);
        let first_row = rows.covered(row).start;
        let origin = if self.line { columns.covered(column).start } else { 0 };
        let mut left = band.len();
        loop {
            let (taps, top) = inside(rows, row, rows.filter, rows.dilation);
            let skipped = top.wrapping_sub(first_row).wrapping_mul(self.pitch());
            let input = if taps.is_empty() { &[] } else { from(input, skipped)? };
            let under = Rows { input, taps, origin };
            let count = left.min(columns.output.wrapping_sub(column));
            for phase in 0..self.phases.min(count) {
                let mut at = phase;
                let last = count.wrapping_sub(phase).wrapping_sub(1);
                let mut waiting = last.checked_div(self.phases).unwrap_or(0).wrapping_add(1);
                while waiting > 0 {
                    let pixels = waiting.min(self.strip);
                    self.gather(&under, column.wrapping_add(at), pixels, scratch)?;
                    let output = from_mut(output, at.wrapping_mul(pixel_bytes))?;
                    self.multiply(scratch, block, (output, output_step), pixels)?;
                    at = at.wrapping_add(pixels.wrapping_mul(self.phases));
                    waiting = waiting.wrapping_sub(pixels);
                }
            }
            left = left.wrapping_sub(count);
            if left == 0 {
                return Ok(());
            }
            output = from_mut(output, count.wrapping_mul(pixel_bytes))?;
            (row, column) = (row.wrapping_add(1), 0);
        }
    }

    #[inline(always)]
    fn bytes(&self, values: usize) -> usize {
        values.wrapping_mul(self.im2col.shape.values.size())
    }

    #[inline(always)]
    fn pitch(&self) -> usize {
        self.window.columns.input.wrapping_mul(self.pixel_bytes)
    }

    /// Widens the windows of `pixels` outputs from `column` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn gather(
        &self,
        under: &Rows<'_>,
        column: usize,
        pixels: usize,
        mut scratch: &mut [i16],
    ) -> Result<(), Fault> {
        let Im2col { channels, output_step: height, .. } = self.im2col.shape;
        let filter = self.window.columns.filter;
        let (patches, width) = match self.window_step {
            Some(step) => (1, pixels.wrapping_sub(1).wrapping_mul(step).wrapping_add(filter)),
            None => (pixels, filter),
        };
        for column in column..column.wrapping_add(patches) {
            let patch = part_mut(scratch, 0, width.wrapping_mul(height))?;
            let (taps, left) = inside(&self.window.columns, column, width, self.column_step);
            let start = taps.start.wrapping_mul(height);
            if under.taps.len() < self.window.rows.filter {
                fill_s16::run(patch, self.zero_point);
            } else if taps.len() < width {
                fill_s16::run(part_mut(patch, 0, start)?, self.zero_point);
                fill_s16::run(from_mut(patch, taps.end.wrapping_mul(height))?, self.zero_point);
            }
            if !under.taps.is_empty() && !taps.is_empty() {
                let skipped = left.wrapping_sub(under.origin).wrapping_mul(self.pixel_bytes);
                let above = under.taps.start.wrapping_mul(channels);
                self.im2col.run(im2col_s8::Job {
                    input: from(under.input, skipped)?,
                    pitch: self.pitch().wrapping_mul(self.window.rows.dilation),
                    output: from_mut(patch, start.wrapping_add(above))?,
                    rows: under.taps.len(),
                    columns: taps.len(),
                })?;
            }
            scratch = from_mut(scratch, width.wrapping_mul(height))?;
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn multiply(
        &self,
        scratch: &mut [i16],
        (stream, outputs): (&[i32], usize),
        (output, output_step): (&mut [i8], usize),
        pixels: usize,
    ) -> Result<(), Fault> {
        let mut done = 0;
        while done < pixels {
            let left = pixels.wrapping_sub(done);
            let distance = self.gemm.as_ref().map_or(0, |gemm| gemm.shape.distance);
            let widened = from_mut(scratch, done.wrapping_mul(distance))?;
            let output = from_mut(output, done.wrapping_mul(output_step))?;
            if let (Some(gemv), 1) = (&self.gemv, left) {
                let inputs = bytemuck::try_cast_slice(widened).map_err(|_| Fault::Buffer)?;
                let output = part_mut(output, 0, self.bytes(outputs))?;
                return gemv.run(gemv_s8::Job { inputs, stream, output });
            }
            let (pairs, output_step) = if left == 1 { (1, 0) } else { (left / 2, output_step) };
            let job =
                gemm_s8::Job { bytes: &[], widened, stream, output, outputs, output_step, pairs };
            self.gemm.as_ref().ok_or(Fault::Shape)?.run(job)?;
            done = done.wrapping_add(pairs << 1);
        }
        Ok(())
    }
}
