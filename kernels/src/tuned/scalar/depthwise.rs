//! Depthwise convolutions. The inputs of both are `[values, weights, scales, padding]`.
//!
//! With a depth multiplier, each makes one *pass* over the input channels for each multiple, and
//! the weights and scales are in the order of the passes.

use core::hint::black_box;
use core::ops::Range;

use dunnock_core::Fault;

use super::corners::{Corner, Corners};
use super::loops::dw_s8::Table;
use super::loops::dw3x3_s8::Weights;
use super::loops::im2col_s8::OUTSIDE;
use super::loops::{Dw, Dw3x3, Requantize};
use super::{Scale, TILE};
use crate::base::{Layer, Operands, OutputRange, Window, cut, from, from_mut, part, part_mut};

/// How a depthwise layer's channels are divided.
#[derive(Clone, Copy, Debug)]
pub struct Channels {
    /// The channels of an input pixel.
    pub inputs: usize,
    /// The output channels that each input channel feeds.
    pub multiplier: usize,
    /// The channels that are summed and then requantized together.
    pub block: usize,
}

/// Channels that are summed together.
struct Block {
    /// The first one's index among the weights and scales.
    index: usize,
    /// The first one's input channel.
    input: usize,
    /// The first one's output channel.
    output: usize,
    count: usize,
}

impl Channels {
    /// Whether a full block of `pixels` can be requantized.
    const fn fit(&self, pixels: usize, pitch: usize) -> bool {
        let (pixel_stride, channel_stride) =
            (self.inputs.saturating_mul(self.multiplier), self.multiplier);
        Requantize { pixels, pitch, pixel_stride, channel_stride }.reach(self.block).is_some()
    }

    #[inline(always)]
    fn each_block(&self, mut work: impl FnMut(Block) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut index = 0;
        for pass in 0..self.multiplier {
            let mut input = 0;
            while input < self.inputs {
                let count = self.block.min(self.inputs - input);
                let output = input.wrapping_mul(self.multiplier).wrapping_add(pass);
                work(Block { index, input, output, count })?;
                (index, input) = (index.wrapping_add(count), input + count);
            }
        }
        Ok(())
    }
}

/// Any window, in tiles of up to six pixels. The padding is one pixel, and the scratch holds
/// `6 * (taps + block)` words. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise {
    /// The geometry.
    pub window: Window,
    /// The channels.
    pub channels: Channels,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Depthwise {
    /// Whether each loop has a reach for the largest shape that the layer gives it.
    pub const fn fits(&self) -> bool {
        let taps = self.window.rows.filter.saturating_mul(self.window.columns.filter);
        let Channels { inputs: first, block: channels, .. } = self.channels;
        Dw { taps, pairs: TILE / 2, first, channels }.reach().is_some()
            && self.channels.fit(TILE, TILE)
    }

    /// Enters each tap of the next `pixels`, column by column; an odd one out is entered twice.
    #[inline(never)]
    fn enter(
        &self,
        table: &mut Table<'_>,
        corners: &mut Corners,
        pixels: usize,
    ) -> Result<(), Fault> {
        let Window { rows, columns } = &self.window;
        let (mut tile, pairs) = ([[Corner::default(); 2]; TILE / 2], pixels.div_ceil(2));
        for (index, pair) in part_mut(&mut tile, 0, pairs)?.iter_mut().enumerate() {
            *pair = corners.take_pair(pixels.wrapping_sub(index << 1));
        }
        let (mut offsets, mut across, row_bytes) = ([0; TILE], 0, corners.row_bytes);
        for _ in 0..columns.filter {
            for (offset, corner) in offsets.iter_mut().zip(black_box(&tile).as_flattened()) {
                *offset = corner.tap(across, row_bytes).unwrap_or(OUTSIDE);
            }
            table.push(
                &offsets,
                pairs << 1,
                [rows.filter, rows.dilation.wrapping_mul(row_bytes)],
            )?;
            across = across.wrapping_add(columns.dilation.wrapping_mul(self.channels.inputs));
        }
        Ok(())
    }
}

impl Layer for Depthwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<i8>(0)?, operands.input::<i8>(1)?);
        let (scales, padding) = (operands.input::<Scale>(2)?, operands.input::<i8>(3)?);
        let (mut output, scratch) = (operands.output::<i8>(0)?, operands.output::<u32>(1)?);
        let taps = self.window.taps();
        let (entries, sums) =
            scratch.split_at_mut_checked(taps.wrapping_mul(TILE)).ok_or(Fault::Buffer)?;
        let sums = bytemuck::try_cast_slice_mut(sums).map_err(|_| Fault::Buffer)?;
        let mut corners = Corners::new(&self.window, self.channels.inputs, 0, band.start);
        let (pixel_stride, channel_stride) = (scales.len(), self.channels.multiplier);
        let mut left = band.len();
        while left > 0 {
            let pixels = left.min(TILE);
            let pairs = pixels.div_ceil(2);
            let requantize = Requantize { pixels, pitch: pairs << 1, pixel_stride, channel_stride };
            let tile = cut(&mut output, pixels.wrapping_mul(pixel_stride))?;
            let mut table = Table::new(input, padding, entries);
            self.enter(&mut table, &mut corners, pixels)?;
            self.channels.each_block(|block| {
                let weights = from(weights, block.index.wrapping_mul(taps))?;
                Dw { taps, pairs, first: block.input, channels: block.count }
                    .run(&table, weights, sums)?;
                let (scales, output) =
                    (part(scales, block.index, block.count)?, from_mut(tile, block.output)?);
                requantize.run(scales, &self.output, sums, output)
            })?;
            left -= pixels;
        }
        Ok(())
    }
}

/// A 3x3 window with a column stride of 1 or 2 and at most one pixel of padding on each side. The
/// padding is one input row, and the scratch holds `block` rows of sums. Units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise3x3 {
    /// The geometry.
    pub window: Window,
    /// The channels.
    pub channels: Channels,
    /// The value of the padding.
    pub zero_point: i8,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Depthwise3x3 {
    /// Whether each loop has a reach for the largest shape that the layer gives it.
    pub const fn fits(&self) -> bool {
        // The reach is longest with no padding.
        let row = self.dw3x3([false; 2]);
        row.reach().is_some() && self.channels.fit(Requantize::PIXELS, row.outputs)
    }

    /// A row of a full block.
    #[inline(always)]
    const fn dw3x3(&self, padded: [bool; 2]) -> Dw3x3 {
        Dw3x3 {
            outputs: self.window.columns.output,
            stride: self.window.columns.stride,
            pixel_stride: self.channels.inputs,
            channels: self.channels.block,
            padded,
            zero_point: self.zero_point,
        }
    }
}

impl Layer for Depthwise3x3 {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<i8>(0)?, operands.input::<Weights>(1)?);
        let (scales, padding) = (operands.input::<Scale>(2)?, operands.input::<i8>(3)?);
        let (mut output, sums) = (operands.output::<i8>(0)?, operands.output::<i32>(1)?);
        let Window { rows, columns } = &self.window;
        let right_padded = columns.position(columns.output.wrapping_sub(1), 2).is_none();
        let mut line = self.dw3x3([columns.padding > 0, right_padded]);
        let (pixel_stride, channel_stride) = (scales.len(), self.channels.multiplier);
        let row_bytes = columns.input.wrapping_mul(line.pixel_stride);
        let first_row = rows.covered(band.start).start;
        for row in band {
            let input_row = |tap| match rows.position(row, tap) {
                Some(row) => {
                    part(input, row.wrapping_sub(first_row).wrapping_mul(row_bytes), row_bytes)
                }
                None => Ok(padding),
            };
            let (top, middle, bottom) = (input_row(0)?, input_row(1)?, input_row(2)?);
            let output = cut(&mut output, line.outputs.wrapping_mul(pixel_stride))?;
            self.channels.each_block(|block| {
                let rows = [
                    from(top, block.input)?,
                    from(middle, block.input)?,
                    from(bottom, block.input)?,
                ];
                line.channels = block.count;
                line.run(&rows, from(weights, block.index)?, sums)?;
                let (scales, mut first) = (part(scales, block.index, block.count)?, 0);
                while first < line.outputs {
                    let pitch = line.outputs;
                    let pixels = Requantize::PIXELS.min(pitch - first);
                    let at = first.wrapping_mul(pixel_stride).wrapping_add(block.output);
                    let (sums, output) = (from(sums, first)?, from_mut(output, at)?);
                    Requantize { pixels, pitch, pixel_stride, channel_stride }.run(
                        scales,
                        &self.output,
                        sums,
                        output,
                    )?;
                    first += pixels;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
