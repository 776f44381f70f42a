use core::ops::Range;

use dunnock_core::Fault;

use super::arithmetic::in_blocks;
use super::{Arithmetic, Rows};
use crate::base::{Axis, Layer, Operands, Window, part};

/// A convolution with weights `[output channel][row][column][input channel of the group]`.
/// Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Conv<A> {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The input channels that one group reads.
    pub group_inputs: usize,
    /// The output channels that one group writes.
    pub group_outputs: usize,
    /// The types and their quantization.
    pub arithmetic: A,
}

impl<A: Arithmetic> Conv<A> {
    /// The weights that one output channel applies to one image.
    fn depth(&self) -> usize {
        self.window.taps().wrapping_mul(self.group_inputs)
    }

    /// Adds the window of one output pixel to `sums`. The group's first channel of the image's
    /// first pixel is at `origin` in `input`, which wraps if that row is not in the band.
    fn accumulate(
        &self,
        sums: &mut [A::Sum],
        (input, origin): (&[A::Value], usize),
        filters: Rows<'_, A::Weight>,
        (row, column): (usize, usize),
    ) -> Result<(), Fault> {
        let Window { rows, columns } = &self.window;
        let contiguous = columns.dilation == 1 && self.group_inputs == self.input_channels;
        for row_tap in 0..rows.filter {
            let Some(y) = rows.position(row, row_tap) else { continue };
            let mut tap = 0;
            while tap < columns.filter {
                let mut taps = 1;
                if let Some(x) = columns.position(column, tap) {
                    if contiguous {
                        taps = columns.filter.wrapping_sub(tap).min(columns.input.wrapping_sub(x));
                    }
                    let pixel = y.wrapping_mul(columns.input).wrapping_add(x);
                    let start = pixel.wrapping_mul(self.input_channels).wrapping_add(origin);
                    let values = part(input, start, taps.wrapping_mul(self.group_inputs))?;
                    let tap = row_tap.wrapping_mul(columns.filter).wrapping_add(tap);
                    let filters = filters.skip(tap.wrapping_mul(self.group_inputs));
                    self.arithmetic.dots(sums, values, filters)?;
                }
                tap = tap.wrapping_add(taps);
            }
        }
        Ok(())
    }
}

impl<A: Arithmetic> Layer for Conv<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input(0)?, operands.input(1)?);
        let (channels, mut output) = (operands.input::<A::Channel>(2)?, operands.output(0)?);
        let first_row = self.window.rows.covered(self.window.locate(band.start).0).start;
        let row_values = self.window.columns.input.wrapping_mul(self.input_channels);
        let groups = channels.len().checked_div(self.group_outputs).ok_or(Fault::Shape)?;
        let depth = self.depth();
        for pixel in band {
            let position = self.window.locate(pixel);
            for group in 0..groups {
                let first_input = group.wrapping_mul(self.group_inputs);
                let origin = first_input.wrapping_sub(first_row.wrapping_mul(row_values));
                let first_output = group.wrapping_mul(self.group_outputs);
                let channels = part(channels, first_output, self.group_outputs)?;
                in_blocks(&self.arithmetic, channels, &mut output, |channel, sums| {
                    let first = first_output.wrapping_add(channel).wrapping_mul(depth);
                    self.accumulate(
                        sums,
                        (input, origin),
                        Rows { weights, first, stride: depth },
                        position,
                    )
                })?;
            }
        }
        Ok(())
    }
}

/// A convolution of a stack of images, with weights `[output channel][plane][row][column][input
/// channel]`. Units are the output pixels of all planes, and a band is given whole input planes.
#[derive(Clone, Copy, Debug)]
pub struct Conv3d<A> {
    /// How the window slides from plane to plane.
    pub planes: Axis,
    /// What happens within a plane. It has one group.
    pub plane: Conv<A>,
}

impl<A: Arithmetic> Layer for Conv3d<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let Self { planes, plane: conv @ Conv { window, .. } } = self;
        let (input, weights) = (operands.input(0)?, operands.input(1)?);
        let (channels, mut output) = (operands.input::<A::Channel>(2)?, operands.output(0)?);
        let plane_of = |unit: usize| unit.checked_div(window.pixels()).ok_or(Fault::Shape);
        let first_plane = planes.covered(plane_of(band.start)?).start;
        let plane_values =
            window.rows.input.wrapping_mul(window.columns.input).wrapping_mul(conv.input_channels);
        let stride = planes.filter.wrapping_mul(conv.depth());
        for unit in band {
            let plane = plane_of(unit)?;
            let position = window.locate(unit.wrapping_sub(plane.wrapping_mul(window.pixels())));
            in_blocks(&conv.arithmetic, channels, &mut output, |channel, sums| {
                (0..planes.filter).try_for_each(|tap| {
                    let Some(z) = planes.position(plane, tap) else { return Ok(()) };
                    let origin = z.wrapping_sub(first_plane).wrapping_mul(plane_values);
                    let first = channel.wrapping_mul(planes.filter).wrapping_add(tap);
                    let filters = Rows { weights, first: first.wrapping_mul(conv.depth()), stride };
                    conv.accumulate(sums, (input, origin), filters, position)
                })
            })?;
        }
        Ok(())
    }
}
