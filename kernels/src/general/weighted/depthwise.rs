use core::ops::Range;

use dunnock_core::Fault;

use super::Arithmetic;
use crate::base::{Axis, Layer, Operands, Window};

/// A depthwise convolution with weights `[row][column][output channel]`. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise<A> {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The output channels that each input channel feeds.
    pub multiplier: usize,
    /// The types and their quantization.
    pub arithmetic: A,
}

/// The taps of the window of `output` that lie inside the input, and the input under the first.
#[inline]
fn inside(axis: &Axis, output: usize) -> (Range<usize>, usize) {
    let is_inside = |&tap: &usize| axis.position(output, tap).is_some();
    let first = (0..axis.filter).find(is_inside).unwrap_or(0);
    let end = (0..axis.filter).rfind(is_inside).map_or(0, |last| last.wrapping_add(1));
    (first..end, axis.position(output, first).unwrap_or(0))
}

/// A walk in step through the input and the weights.
#[derive(Clone, Copy)]
struct Walk {
    value: usize,
    weight: usize,
}

impl Walk {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.wrapping_add(other.value),
            weight: self.weight.wrapping_add(other.weight),
        }
    }
}

impl<A: Arithmetic> Layer for Depthwise<A> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let Self { window: window @ Window { rows, columns }, input_channels, .. } = self;
        let (input, weights) = (operands.input::<A::Value>(0)?, operands.input(1)?);
        let channels = operands.input::<A::Channel>(2)?;
        let mut outputs = operands.output::<A::Value>(0)?.iter_mut();
        let first_row = rows.covered(window.locate(band.start).0).start;
        // The walk over so many pixels of the image, and so many taps of the filter.
        let walk = |[y, x]: [usize; 2], [row_tap, tap]: [usize; 2]| Walk {
            value: y.wrapping_mul(columns.input).wrapping_add(x).wrapping_mul(*input_channels),
            weight: row_tap
                .wrapping_mul(columns.filter)
                .wrapping_add(tap)
                .wrapping_mul(channels.len()),
        };
        let (down, across) =
            (walk([rows.dilation, 0], [1, 0]), walk([0, columns.dilation], [0, 1]));
        for pixel in band {
            let (row, column) = window.locate(pixel);
            let ((row_taps, y), (taps, x)) = (inside(rows, row), inside(columns, column));
            let mut corner = walk([y.wrapping_sub(first_row), x], [row_taps.start, taps.start]);
            let (row_count, row_weights) = (row_taps.len(), taps.len().wrapping_mul(across.weight));
            let mut uses = 0usize;
            for (channel, output) in channels.iter().zip(&mut outputs) {
                let (mut sum, mut start) = (A::Sum::default(), corner);
                for _ in 0..row_count {
                    let (mut at, end) = (start, start.weight.wrapping_add(row_weights));
                    while at.weight < end {
                        let value = *input.get(at.value).ok_or(Fault::Buffer)?;
                        sum = self.arithmetic.product(sum, value, weights, at.weight)?;
                        at = at.plus(across);
                    }
                    start = start.plus(down);
                }
                *output = self.arithmetic.finish(sum, channel);
                uses = uses.wrapping_add(1);
                if uses == self.multiplier {
                    (corner.value, uses) = (corner.value.wrapping_add(1), 0);
                }
                corner.weight = corner.weight.wrapping_add(1);
            }
        }
        Ok(())
    }
}
