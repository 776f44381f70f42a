//! The ways in which a convolution finds its inputs and interleaves them into a tile's patches.

use dunnock_core::Fault;

use super::corners::{Corner, Corners};
use super::from_mut;
use super::loops::elements::Table;
use super::loops::strips::{self, OUTSIDE, Strips};
use crate::base::{Operands, Window};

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
        let pairs = pixels.div_ceil(2);
        // Each pair is a row, and the first pixel stands in for a last one that is missing.
        let strips = Strips {
            input: tile,
            padding: tile,
            starts: [0, self.channels],
            count: self.channels,
            rows: pairs,
            down: self.channels << 1,
            pitch: pairs << 1,
            advance: 2,
        };
        strips::interleave(&strips, patches)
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
        let (Window { rows, columns }, row_bytes) = (&self.window, corners.row_bytes);
        let inner_columns = row_bytes.wrapping_add(1).saturating_sub(self.row_run);
        each_pair(pixels, patches, |left, patches, pitch| {
            let [low, high] = corners.take_pair(left);
            let tap_words = self.run.div_ceil(2).wrapping_mul(pitch);
            let mut strips = Strips {
                input,
                padding,
                starts: [low.offset, high.offset],
                count: self.row_run,
                rows: rows.filter,
                down: rows.dilation.wrapping_mul(row_bytes),
                pitch,
                advance: tap_words.wrapping_mul(columns.filter),
            };
            if low.column < inner_columns && high.column < inner_columns {
                return strips::interleave(&strips, patches);
            }
            strips.count = self.run;
            for tap in 0..columns.filter {
                let across = tap.wrapping_mul(columns.dilation).wrapping_mul(self.channels);
                let start = |corner: Corner| corner.tap(across, row_bytes).unwrap_or(OUTSIDE);
                strips.starts = [start(low), start(high)];
                strips::interleave(&strips, from_mut(patches, tap.wrapping_mul(tap_words))?)?;
            }
            Ok(())
        })
    }
}

/// Takes inputs one by one, which suits few channels. For each step, the table has both
/// inputs' offsets from the window's corner, and then their offsets within their rows.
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
        let row_bytes = corners.row_bytes;
        each_pair(pixels, patches, |left, patches, pitch| {
            table.gather(corners.take_pair(left), (row_bytes, self.zero_point), patches, pitch)
        })
    }
}
