//! Depthwise convolution of any shape, a tile of neighbouring pixels at a time.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::{Clamp, Dw, dw_s8};
use super::{clamp, inside};
use crate::base::{Layer, Operands, Window, from, from_mut};
use crate::tuned::Routine;

/// Consecutive tiles of a row that meet the padding in the same way.
#[derive(Clone, Copy, Debug)]
pub struct TileRun {
    /// The index of the tile after the run's last.
    pub end: usize,
    /// Computes each of them.
    pub dw: Routine<Dw>,
}

/// A depthwise convolution. Its inputs are the values and the records of [`Dw`]: those of every
/// input channel's first output, then those of its second, and so on. Its units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise<Runs> {
    /// The geometry.
    pub window: Window,
    /// Whether the image has been laid out as one row, as one-dimensional layers are. The units are
    /// then tiles, and a band is given only the pixels under its windows.
    pub line: bool,
    /// The tiles of a row: an array in generated code.
    pub runs: Runs,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl<Runs: AsRef<[TileRun]> + Sync> Layer for Depthwise<Runs> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (rows, tiles) = if self.line { (0..1, band) } else { (band, 0..usize::MAX) };
        let output = run_tiles(&self.window, self.runs.as_ref(), rows, tiles, operands)?;
        clamp(&self.clamp, output);
        Ok(())
    }
}

/// Computes `tiles` in each of `rows`, and returns the output. Layers with any number of runs share
/// this code.
#[inline(never)]
fn run_tiles<'a>(
    window: &Window,
    runs: &[TileRun],
    rows: Range<usize>,
    tiles: Range<usize>,
    operands: &mut Operands<'a>,
) -> Result<&'a mut [i8], Fault> {
    let (input, records, output) = (operands.input(0)?, operands.input(1)?, operands.output(0)?);
    let columns = &window.columns;
    let first_row = window.rows.covered(rows.start).start;
    let first_column = columns.covered(tiles.start.wrapping_mul(Dw::PIXELS)).start;
    let mut rest = &mut *output;
    for row in rows {
        let (taps, top) = inside(&window.rows, row, window.rows.filter, window.rows.dilation);
        let row_start = top.wrapping_sub(first_row).wrapping_mul(columns.input);
        let row_start = row_start.wrapping_sub(columns.padding).wrapping_sub(first_column);
        let mut index = tiles.start;
        for TileRun { end, dw } in runs {
            let Dw { pixels, first, stride, multiplier, values, .. } = dw.shape;
            let pixel_bytes = dw.shape.pixel_bytes();
            let in_padding = taps.is_empty() || dw.reach.row == 0;
            while index < tiles.end.min(*end) {
                let position = index.wrapping_mul(Dw::PIXELS).wrapping_mul(stride);
                let pixel = row_start.wrapping_add(position).wrapping_add(first);
                let input =
                    if in_padding { &[] } else { from(input, pixel.wrapping_mul(pixel_bytes))? };
                let mut records = records;
                for copy in 0..multiplier {
                    let output = from_mut(rest, copy.wrapping_mul(values.size()))?;
                    dw.run(dw_s8::Job { input, records, output, rows: taps.clone() })?;
                    records = from(records, dw.reach.records)?;
                }
                rest = from_mut(rest, pixels.wrapping_mul(pixel_bytes).wrapping_mul(multiplier))?;
                index = index.wrapping_add(1);
            }
        }
    }
    Ok(output)
}
