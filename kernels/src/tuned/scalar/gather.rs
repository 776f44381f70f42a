//! The ways in which a convolution finds its inputs and interleaves them into a tile's patches.

use dunnock_core::Fault;

use super::corners::{Corner, Corners};
use super::loops::im2col_s8::{OUTSIDE, Source};
use super::loops::pick_s8::Table;
use super::loops::{Im2col, Pick};
use crate::base::{Operands, Window, from_mut};
use crate::tuned::routine::times;

/// Fills patches: for each step and each pair of pixels, two words with a pixel in each lane.
pub trait Gather: Sync {
    /// Calls `walk` at the band's first `pixel`, for the group that starts at `channel`. The position
    /// is lent to it, since returning it would leave several copies on the stack.
    fn start(
        &self,
        operands: &Operands<'_>,
        pixel: usize,
        channel: usize,
        walk: impl FnOnce(&mut Fill<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault>;
}

/// Gathers so many of the next pixels. Beside an odd one out, the upper lane holds any inputs.
type Fill<'a> = dyn FnMut(usize, &mut [i32]) -> Result<(), Fault> + 'a;

/// Calls `fill` for each pair with the number of pixels left, its first patch word and the pitch.
#[inline(always)]
fn each_pair(
    pixels: usize,
    patches: &mut [i32],
    mut fill: impl FnMut(usize, &mut [i32], usize) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (pitch, mut first) = (pixels.wrapping_add(1) & !1, 0);
    while first < pixels {
        fill(pixels - first, from_mut(patches, first)?, pitch)?;
        first += 2;
    }
    Ok(())
}

/// For a pointwise convolution with one group, whose band has exactly its own pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pixels {
    /// The channels of an input pixel.
    pub channels: usize,
}

impl Gather for Pixels {
    #[inline(always)]
    fn start(
        &self,
        operands: &Operands<'_>,
        _: usize,
        _: usize,
        walk: impl FnOnce(&mut Fill<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut input = operands.input(0)?;
        walk(&mut |pixels, patches| self.fill(&mut input, pixels, patches))
    }
}

impl Pixels {
    #[inline(always)]
    fn fill(&self, input: &mut &[i8], pixels: usize, patches: &mut [i32]) -> Result<(), Fault> {
        let tile = input.split_off(..pixels.wrapping_mul(self.channels)).ok_or(Fault::Buffer)?;
        // The first pixel stands in for a last one that is missing.
        let source = Source { input: tile, padding: tile, starts: [0, self.channels] };
        self.im2col(pixels).run(&source, patches)
    }

    /// Each pair of `pixels` is a row.
    #[inline(always)]
    pub(super) const fn im2col(&self, pixels: usize) -> Im2col {
        let (run, pairs) = (self.channels, pixels.div_ceil(2));
        Im2col { run, rows: pairs, down: run << 1, pitch: pairs << 1, advance: 2 }
    }
}

/// Takes each tap's channels as a run, rounded up to whole steps. The table is padding, as long as
/// the longest run.
#[derive(Clone, Copy, Debug)]
pub struct Runs {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub channels: usize,
    /// The channels that one group reads.
    pub run: usize,
    /// The bytes of a window's row if it is one run of whole steps, or else more than an input row.
    pub row_run: usize,
}

impl Gather for Runs {
    #[inline(always)]
    fn start(
        &self,
        operands: &Operands<'_>,
        pixel: usize,
        channel: usize,
        walk: impl FnOnce(&mut Fill<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (input, padding) = (operands.input(0)?, operands.input(3)?);
        let mut corners = Corners::new(&self.window, self.channels, channel, pixel);
        walk(&mut |pixels, patches| self.fill(&mut corners, &[input, padding], pixels, patches))
    }
}

impl Runs {
    #[inline(never)]
    fn fill(
        &self,
        corners: &mut Corners,
        &[input, padding]: &[&[i8]; 2],
        pixels: usize,
        patches: &mut [i32],
    ) -> Result<(), Fault> {
        let (columns, row_bytes) = (&self.window.columns, corners.row_bytes);
        let inner_columns = row_bytes.wrapping_add(1).saturating_sub(self.row_run);
        each_pair(pixels, patches, |left, patches, pitch| {
            let [low, high] = corners.take_pair(left);
            let (rows, tap_words) = self.im2col(row_bytes, pitch);
            if low.column < inner_columns && high.column < inner_columns {
                let source = Source { input, padding, starts: [low.offset, high.offset] };
                return Im2col { run: self.row_run, ..rows }.run(&source, patches);
            }
            for tap in 0..columns.filter {
                let across = tap.wrapping_mul(columns.dilation).wrapping_mul(self.channels);
                let start = |corner: Corner| corner.tap(across, row_bytes).unwrap_or(OUTSIDE);
                let source = Source { input, padding, starts: [start(low), start(high)] };
                rows.run(&source, from_mut(patches, tap.wrapping_mul(tap_words))?)?;
            }
            Ok(())
        })
    }

    /// One column of taps, and the words from its patches to the next column's.
    #[inline(always)]
    const fn im2col(&self, row_bytes: usize, pitch: usize) -> (Im2col, usize) {
        let Window { rows, columns } = &self.window;
        let tap_words = self.run.div_ceil(2).wrapping_mul(pitch);
        let (down, advance) =
            (rows.dilation.wrapping_mul(row_bytes), tap_words.wrapping_mul(columns.filter));
        (Im2col { run: self.run, rows: rows.filter, down, pitch, advance }, tap_words)
    }

    pub(super) const fn fits(&self, tile: usize) -> bool {
        let Some(row_bytes) = times(self.window.columns.input, self.channels) else { return false };
        let (column, tap_words) = self.im2col(row_bytes, tile);
        let whole_rows = Im2col { run: self.row_run, ..column };
        times(self.window.columns.filter, tap_words).is_some()
            && column.reach().is_some()
            && (self.row_run > row_bytes || whole_rows.reach().is_some())
    }
}

/// Takes inputs one by one, which suits few channels. The table has a
/// [`Step`](super::loops::pick_s8::Step) for each two.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    /// The geometry.
    pub window: Window,
    /// The channels of an input pixel.
    pub channels: usize,
    /// The value of the padding.
    pub zero_point: i8,
}

impl Gather for Elements {
    #[inline(always)]
    fn start(
        &self,
        operands: &Operands<'_>,
        pixel: usize,
        channel: usize,
        walk: impl FnOnce(&mut Fill<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let table = Table::new(operands.input(0)?, operands.input(3)?);
        let mut corners = Corners::new(&self.window, self.channels, channel, pixel);
        walk(&mut |pixels, patches| self.fill(&mut corners, &table, pixels, patches))
    }
}

impl Elements {
    #[inline(never)]
    fn fill(
        &self,
        corners: &mut Corners,
        table: &Table<'_>,
        pixels: usize,
        patches: &mut [i32],
    ) -> Result<(), Fault> {
        let (row_bytes, zero_point) = (corners.row_bytes, self.zero_point);
        each_pair(pixels, patches, |left, patches, pitch| {
            let pick = Pick { steps: table.steps(), pitch, row_bytes, zero_point };
            pick.run(table, corners.take_pair(left), patches)
        })
    }

    pub(super) const fn fits(&self, steps: usize, tile: usize) -> bool {
        let Some(row_bytes) = times(self.window.columns.input, self.channels) else { return false };
        Pick { steps, pitch: tile, row_bytes, zero_point: self.zero_point }.reach().is_some()
    }
}
