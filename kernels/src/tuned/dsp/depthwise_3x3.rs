//! 3x3 depthwise convolution.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Clamp, Routine, Walk, clamp, from, from_mut, inside};
use crate::base::{Axis, Layer, Operands};

/// A 3x3 depthwise convolution. Its inputs are the values and the
/// [`Record3x3`](super::Record3x3)s: those of every input channel's first output, then those of its
/// second, and so on. Its units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise3x3 {
    /// The vertical axis.
    pub rows: Axis,
    /// The output row after the last whose filter ends inside the image.
    pub middle_end: usize,
    /// The most rows to take through one channel before turning to the next.
    pub depth: usize,
    /// Computes the rows whose filter starts above the image, if there are any.
    pub top: Option<Routine<Walk>>,
    /// Computes the rows whose filter is inside the image.
    pub middle: Option<Routine<Walk>>,
    /// Computes the rows whose filter ends below the image.
    pub bottom: Option<Routine<Walk>>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Depthwise3x3 {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, records, output) =
            (operands.input(0)?, operands.input(1)?, operands.output(0)?);
        let first_row = self.rows.covered(band.start).start;
        let mut rest = &mut *output;
        let mut row = band.start;
        while row < band.end {
            let (taps, top) = inside(&self.rows, row, 3, self.rows.dilation);
            let middle_rows = self.middle_end.min(band.end).wrapping_sub(row).min(self.depth);
            let (walk, rows) = match (taps.start, taps.end) {
                (0, 3) => (&self.middle, middle_rows),
                (1, 3) => (&self.top, 1),
                (0, 2) => (&self.bottom, 1),
                _ => return Err(Fault::Shape),
            };
            let walk = walk.as_ref().ok_or(Fault::Shape)?;
            let Walk { inputs, outputs, channels, multiplier, .. } = walk.shape;
            let skipped = top.wrapping_sub(first_row).wrapping_mul(inputs);
            let input = from(input, skipped.wrapping_mul(channels));
            for copy in 0..multiplier {
                let records = from(records, copy.wrapping_mul(channels));
                walk.run(input, records, from_mut(rest, copy), rows)?;
            }
            let pixels = rows.wrapping_mul(outputs);
            rest = from_mut(rest, pixels.wrapping_mul(channels).wrapping_mul(multiplier));
            row = row.wrapping_add(rows);
        }
        clamp::apply(&self.clamp, output);
        Ok(())
    }
}
