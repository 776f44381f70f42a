use core::ops::Range;

use dunnock_core::Fault;

use super::loops::Windows;
use super::loops::windows_f32::{Job, Steps};
use crate::base::{Layer, Operands, Window, from, from_mut};
use crate::tuned::{Routine, Stretch};

/// A convolution, a depthwise convolution or a pool, which reads its windows where they lie and
/// leaves out the taps in the padding. Units are output pixels. The constants, if any, are the weights
/// in groups of channels, and the biases.
#[derive(Clone, Copy, Debug)]
pub struct Windowed {
    /// The geometry. Every window has a tap inside the input.
    pub window: Window,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The same geometry as distances.
    pub steps: Steps,
    /// The output channels that read the same inputs in a convolution, and otherwise all of them.
    pub part: usize,
    /// The groups that go over the band together, so that a cache holds their weights.
    pub block: usize,
    /// The loop for whole groups.
    pub body: Routine<Windows>,
    /// The loop for a narrower last one in each part.
    pub tail: Option<Routine<Windows>>,
}

/// Consecutive groups of channels, with each operand from their first.
struct Block<'a> {
    windows: &'a Routine<Windows>,
    groups: usize,
    input: &'a [f32],
    weights: &'a [f32],
    biases: &'a [f32],
    output: &'a mut [f32],
}

impl Windowed {
    /// Cuts the band into rectangles whose windows have the same taps, and runs each.
    #[inline(always)]
    fn sweep(&self, band: &Range<usize>, block: Block<'_>) -> Result<(), Fault> {
        let Self { window: Window { rows, columns }, steps, .. } = self;
        let Block { windows, groups, input, weights, biases, output } = block;
        let (mut row, mut column) = self.window.locate(band.start);
        let (first_row, mut done) = (rows.covered(row).start, 0);
        while let left @ 1.. = band.len().wrapping_sub(done) {
            let down = Stretch::at(rows, row).ok_or(Fault::Shape)?;
            let whole_rows = left.checked_div(columns.output).filter(|_| column == 0).unwrap_or(0);
            let height = down.outputs.min(whole_rows).max(1);
            let (start, end) = (column, column.wrapping_add(left).min(columns.output));
            let top = down.position.wrapping_sub(first_row).wrapping_mul(columns.input);
            while column < end {
                let across = Stretch::at(columns, column).ok_or(Fault::Shape)?;
                let width = across.outputs.min(end.wrapping_sub(column));
                let corner = top.wrapping_add(across.position).wrapping_mul(self.input_channels);
                let tap = (down.first_tap.wrapping_mul(steps.filter_row))
                    .wrapping_add(across.first_tap.wrapping_mul(steps.depth));
                let pixel = done.wrapping_add(column).wrapping_sub(start);
                windows.run(Job {
                    input: from(input, corner)?,
                    // A pool has none.
                    weights: weights
                        .get(tap.wrapping_mul(windows.shape().width)..)
                        .unwrap_or_default(),
                    biases,
                    output: from_mut(output, pixel.wrapping_mul(steps.output[1]))?,
                    steps,
                    pixels: [height, width],
                    taps: [down.taps, across.taps],
                    groups,
                })?;
                column = column.wrapping_add(width);
            }
            done = done.wrapping_add(height.wrapping_mul(end.wrapping_sub(start)));
            (row, column) = (row.wrapping_add(height), 0);
        }
        Ok(())
    }
}

impl Layer for Windowed {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, output) = (operands.input(0)?, operands.output(0)?);
        let (weights, biases) = (operands.input(1)?, operands.input::<f32>(2)?);
        let (Windows { fold, width, .. }, mut channel) = (*self.body.shape(), 0usize);
        while channel < self.steps.output[1] {
            let part = channel.checked_div(self.part).ok_or(Fault::Shape)?;
            let left = self.part.wrapping_sub(channel % self.part);
            let (windows, groups) = match left.checked_div(width) {
                Some(whole @ 1..) => (&self.body, whole.min(self.block)),
                _ => (self.tail.as_ref().ok_or(Fault::Shape)?, 1),
            };
            let first = if fold.is_conv() { part.wrapping_mul(self.steps.depth) } else { channel };
            let block = Block {
                windows,
                groups,
                input: from(input, first)?,
                weights: from(weights, channel.wrapping_mul(self.steps.filter))?,
                biases: biases.get(channel..).unwrap_or_default(),
                output: from_mut(output, channel)?,
            };
            self.sweep(&band, block)?;
            channel = channel.wrapping_add(groups.wrapping_mul(windows.shape().width));
        }
        Ok(())
    }
}
