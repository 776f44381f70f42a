//! Convolutions and dense layers. Inputs 1 and 2 of each are its weights and its constants.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::gemv_s8::Filters;
use super::loops::{Gemm, Gemv, Im2col};
use super::{Limits, Scale, Walk};
use crate::base::{Layer, Operands, from_mut, part, part_mut};
use crate::tuned::Routine;

/// A convolution with any window. Units are output pixels, and output 1 is scratch for a tile.
#[derive(Clone, Copy, Debug)]
pub struct Conv {
    /// The geometry.
    pub walk: Walk,
    /// Gathers the windows of a tile.
    pub im2col: Routine<Im2col>,
    /// Multiplies them by one group's filters.
    pub gemm: Routine<Gemm>,
    /// Does the same for an odd pixel.
    pub gemv: Routine<Gemv>,
    /// The pixels in a tile.
    pub tile: usize,
    /// The number of groups, whose filters follow each other.
    pub groups: usize,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for Conv {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut filters) = (operands.input(0)?, filters(operands)?);
        let (mut output, scratch) = (operands.output::<i8>(0)?, operands.output(1)?);
        let tile_bytes = self.tile.wrapping_mul(self.gemm.shape.pitch);
        for group in 0..self.groups {
            // Each run of a grouped convolution is one group's channels of one tap.
            let shift = group.wrapping_mul(self.im2col.shape.run);
            let mut windows = self.im2col.start(&self.walk, input, (band.start, shift));
            let (mut left, mut rest) = (band.len(), &mut *output);
            while left > 0 {
                let pixels = left.min(self.tile);
                windows.run(pixels, scratch)?;
                multiply((&self.gemm, &self.gemv), pixels, scratch, rest, filters, self.limits)?;
                left = left.wrapping_sub(pixels);
                rest = rest.get_mut(tile_bytes..).unwrap_or_default();
            }
            filters = filters.after(self.gemm.shape.channels.div_ceil(4), &self.gemm.reach)?;
            output = from_mut(output, self.gemm.shape.output_bytes())?;
        }
        Ok(())
    }
}

/// A convolution that copies each input column under a row of windows once, as a *strip*. A window
/// is then consecutive strips. Units are output pixels, and output 1 is scratch for a tile.
#[derive(Clone, Copy, Debug)]
pub struct StripConv {
    /// The geometry of a window one column wide, with a pixel for each strip.
    pub walk: Walk,
    /// Gathers the strips of a tile.
    pub im2col: Routine<Im2col>,
    /// Multiplies them by the filters.
    pub gemm: Routine<Gemm>,
    /// Does the same for an odd pixel.
    pub gemv: Routine<Gemv>,
    /// The most pixels in a tile, which ends with its row.
    pub tile: usize,
    /// The output pixels in a row.
    pub columns: usize,
    /// The strips from one window to the next.
    pub stride: usize,
    /// The strips that neighbouring windows share.
    pub shared: usize,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for StripConv {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, filters) = (operands.input(0)?, filters(operands)?);
        let (mut output, scratch) = (operands.output::<i8>(0)?, operands.output(1)?);
        let row = band.start.checked_div(self.columns).ok_or(Fault::Shape)?;
        let first =
            band.start.wrapping_mul(self.stride).wrapping_add(row.wrapping_mul(self.shared));
        let mut strips = self.im2col.start(&self.walk, input, (first, 0));
        let mut row_end = row.wrapping_add(1).wrapping_mul(self.columns);
        let mut pixel = band.start;
        while pixel < band.end {
            let pixels = row_end.min(band.end).wrapping_sub(pixel).min(self.tile);
            strips.run(pixels.wrapping_mul(self.stride).wrapping_add(self.shared), scratch)?;
            multiply((&self.gemm, &self.gemv), pixels, scratch, output, filters, self.limits)?;
            output =
                output.get_mut(pixels.wrapping_mul(self.gemm.shape.pitch)..).unwrap_or_default();
            pixel = pixel.wrapping_add(pixels);
            if pixel == row_end {
                row_end = row_end.wrapping_add(self.columns);
            } else {
                strips.rewind(self.shared);
            }
        }
        Ok(())
    }
}

/// A convolution that copies the input under a column of windows once, row by row. A window is then
/// consecutive rows, which suits tall filters with short rows. Units are runs of output rows, and
/// output 1 is scratch for a column of one.
#[derive(Clone, Copy, Debug)]
pub struct ColumnConv {
    /// The geometry of a window that covers a whole run of rows.
    pub walk: Walk,
    /// Gathers such a window.
    pub im2col: Routine<Im2col>,
    /// Multiplies the windows in it by the filters. Its pitch is an output row.
    pub gemm: Routine<Gemm>,
    /// Does the same for an odd row.
    pub gemv: Routine<Gemv>,
    /// The output rows of a run.
    pub rows: usize,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for ColumnConv {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, filters) = (operands.input(0)?, filters(operands)?);
        let (output, scratch) = (operands.output::<i8>(0)?, operands.output(1)?);
        let (pitch, first) = (self.gemm.shape.pitch, band.start.wrapping_mul(self.walk.columns));
        let mut windows = self.im2col.start(&self.walk, input, (first, 0));
        for mut output in output.chunks_mut(self.rows.wrapping_mul(pitch).max(1)) {
            let rows = output.len().checked_div(pitch).ok_or(Fault::Shape)?;
            for _ in 0..self.walk.columns {
                windows.run(1, scratch)?;
                multiply((&self.gemm, &self.gemv), rows, scratch, output, filters, self.limits)?;
                output = from_mut(output, self.gemm.shape.output_bytes())?;
            }
        }
        Ok(())
    }
}

/// A convolution whose windows are the input's own pixels. Units are pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pointwise {
    /// Multiplies the pixels by the filters.
    pub gemm: Routine<Gemm>,
    /// Does the same for an odd pixel.
    pub gemv: Routine<Gemv>,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for Pointwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, filters) = (operands.input(0)?, filters(operands)?);
        multiply(
            (&self.gemm, &self.gemv),
            band.len(),
            input,
            operands.output(0)?,
            filters,
            self.limits,
        )
    }
}

/// A dense layer. Units are runs of outputs: whole groups, and in the last run a group at least.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// Multiplies the input by the filters.
    pub gemv: Routine<Gemv>,
    /// The groups of a unit.
    pub unit_groups: usize,
    /// The scale of a uniform shape.
    pub scale: Scale,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let skipped = band.start.wrapping_mul(self.unit_groups);
        let filters = filters(operands)?.after(skipped, &self.gemv.reach)?;
        self.gemv.run(operands.input(0)?, operands.output(0)?, filters, (self.scale, self.limits))
    }
}

#[inline(always)]
fn filters<'a>(operands: &Operands<'a>) -> Result<Filters<'a>, Fault> {
    Ok(Filters { weights: operands.input(1)?, constants: operands.input(2)? })
}

/// Computes `pixels` pixels: the pairs, and then any that is left. The two loops share the filters.
#[inline(always)]
fn multiply(
    (gemm, gemv): (&Routine<Gemm>, &Routine<Gemv>),
    pixels: usize,
    input: &[i8],
    output: &mut [i8],
    filters: Filters<'_>,
    limits: Limits,
) -> Result<(), Fault> {
    gemm.run(pixels / 2, input, output, filters, limits)?;
    if pixels.is_multiple_of(2) {
        return Ok(());
    }
    let (Gemm { depth, step, pitch, .. }, last) = (gemm.shape, pixels & !1);
    let input = part(input, last.wrapping_mul(step), depth)?;
    let output = part_mut(output, last.wrapping_mul(pitch), gemm.shape.output_bytes())?;
    gemv.run(input, output, filters, (Scale::UNUSED, limits))
}
