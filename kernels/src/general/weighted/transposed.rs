use core::ops::Range;

use dunnock_core::Fault;

use super::arithmetic::in_blocks;
use super::{Arithmetic, Rows};
use crate::base::{Axis, Layer, Operands, Window, part};
use crate::schedule::Access;

/// A transposed convolution with weights `[output channel][row][column][input channel]`. Each
/// output collects from the inputs that reach it, so no image of sums is needed. Units are output
/// pixels.
#[derive(Clone, Copy, Debug)]
pub struct TransposedConv<A> {
    /// The geometry. Here it is the inputs whose windows slide, over the output, with no dilation.
    pub window: Window,
    /// The part of the input that a band is given.
    pub source: Access,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The types and their quantization.
    pub arithmetic: A,
}

/// The inputs whose windows cover `output` in a transposed convolution.
#[inline]
pub fn reaching(axis: &Axis, output: usize) -> Range<usize> {
    let count_starting_before = |position: usize| {
        let rounded_up = position.wrapping_add(axis.stride).wrapping_sub(1);
        rounded_up.checked_div(axis.stride).unwrap_or(0).min(axis.input)
    };
    let next = output.wrapping_add(axis.padding).wrapping_add(1);
    count_starting_before(next.saturating_sub(axis.filter))..count_starting_before(next)
}

/// The tap through which `input` reaches `output`.
#[inline]
fn tap(axis: &Axis, input: usize, output: usize) -> usize {
    output.wrapping_add(axis.padding).wrapping_sub(input.wrapping_mul(axis.stride))
}

impl<A: Arithmetic> Layer for TransposedConv<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let Self { window: window @ Window { rows, columns }, input_channels, .. } = self;
        let (input, weights) = (operands.input::<A::Value>(0)?, operands.input(1)?);
        let (channels, mut output) = (operands.input::<A::Channel>(2)?, operands.output(0)?);
        let origin = self.source.span(&band).start.checked_div(size_of::<A::Value>()).unwrap_or(0);
        let depth = window.taps().wrapping_mul(*input_channels);
        for pixel in band {
            let (row, column) = window.locate(pixel);
            let (ys, xs) = (reaching(rows, row), reaching(columns, column));
            in_blocks(&self.arithmetic, channels, &mut output, |channel, sums| {
                for y in ys.clone() {
                    let first_tap = tap(rows, y, row).wrapping_mul(columns.filter);
                    for x in xs.clone() {
                        let pixel = y.wrapping_mul(columns.input).wrapping_add(x);
                        let start = pixel.wrapping_mul(*input_channels).wrapping_sub(origin);
                        let first = first_tap
                            .wrapping_add(tap(columns, x, column))
                            .wrapping_mul(*input_channels)
                            .wrapping_add(channel.wrapping_mul(depth));
                        let values = part(input, start, *input_channels)?;
                        self.arithmetic.dots(
                            sums,
                            values,
                            Rows { weights, first, stride: depth },
                        )?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
