//! 3x3 depthwise convolution.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::{Clamp, Dw3x3, dw3x3_s8};
use super::{clamp, inside};
use crate::base::{Axis, Layer, Operands, from, from_mut};
use crate::tuned::Routine;

/// A 3x3 depthwise convolution. Its inputs are the values and the
/// [`Record`](dw3x3_s8::Record)s: those of every input channel's first output, then those of its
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
    pub top: Option<Routine<Dw3x3>>,
    /// Computes the rows whose filter is inside the image.
    pub middle: Option<Routine<Dw3x3>>,
    /// Computes the rows whose filter ends below the image.
    pub bottom: Option<Routine<Dw3x3>>,
    /// The activation, if it clamps more than saturation does.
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
            let (dw3x3, rows) = match (taps.start, taps.end) {
                (0, 3) => (&self.middle, middle_rows),
                (1, 3) => (&self.top, 1),
                (0, 2) => (&self.bottom, 1),
                _ => return Err(Fault::Shape),
            };
            let dw3x3 = dw3x3.as_ref().ok_or(Fault::Shape)?;
            let Dw3x3 { inputs, channels, multiplier, values, .. } = dw3x3.shape;
            let skipped =
                top.wrapping_sub(first_row).wrapping_mul(inputs).wrapping_mul(values.size());
            let input = from(input, skipped.wrapping_mul(channels))?;
            for copy in 0..multiplier {
                let records = from(records, copy.wrapping_mul(channels))?;
                dw3x3.run(dw3x3_s8::Job {
                    input,
                    records,
                    output: from_mut(rest, copy.wrapping_mul(values.size()))?,
                    rows,
                })?;
            }
            rest = from_mut(rest, rows.wrapping_mul(dw3x3.reach.row))?;
            row = row.wrapping_add(rows);
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}
