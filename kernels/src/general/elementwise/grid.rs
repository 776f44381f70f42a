//! The one rule behind broadcasting and reduction.

use core::ops::Range;

/// The most axes of a [`Grid`].
pub const MAX_AXES: usize = 6;

/// The positions of a tensor, beside which lie smaller tensors that lack some of its axes: the
/// inputs of a broadcast, or the result of a reduction.
///
/// A smaller tensor is described by a mask, in which bit `i` is set if it lacks axis `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The length of each axis, the innermost first. Unused axes have length one.
    pub lengths: [usize; MAX_AXES],
}

/// Consecutive positions along the innermost axis.
pub(crate) struct Run {
    row: usize,
    column: usize,
    /// The positions of the band that come before the run.
    pub start: usize,
    pub length: usize,
}

impl Grid {
    /// The positions in `band`, run by run.
    #[inline]
    pub(crate) fn runs(&self, band: &Range<usize>) -> impl Iterator<Item = Run> + use<> {
        let ([width, ..], total) = (self.lengths, band.len());
        let (mut row, mut column) = divide(band.start, width);
        let mut start = 0;
        core::iter::from_fn(move || {
            let length = width.wrapping_sub(column).min(total.wrapping_sub(start));
            let run = Run { row, column, start, length };
            (row, column, start) = (row.wrapping_add(1), 0, start.wrapping_add(length));
            (length != 0).then_some(run)
        })
    }

    /// Where `run` starts in a tensor that lacks the axes in `missing`.
    #[inline(never)]
    pub(crate) fn locate(&self, run: &Run, mut missing: u8) -> usize {
        let (mut offset, mut stride) = (0usize, 1usize);
        let (mut index, mut rest) = (run.column, run.row);
        let [mut length, ref outer @ ..] = self.lengths;
        let mut outer = outer.iter();
        loop {
            if missing & 1 == 0 {
                offset = offset.wrapping_add(index.wrapping_mul(stride));
                stride = stride.wrapping_mul(length);
            }
            let (Some(&next), 1..) = (outer.next(), rest) else { return offset };
            (rest, index) = divide(rest, next);
            (length, missing) = (next, missing >> 1);
        }
    }
}

/// The quotient and remainder. Grids of two axes rarely divide, which is a library call on Armv6-M.
#[inline]
fn divide(value: usize, length: usize) -> (usize, usize) {
    if value < length || length == 0 { (0, value) } else { (value / length, value % length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_may_start_and_end_inside_a_run() {
        let grid = Grid { lengths: [4, 3, 2, 1, 1, 1] };
        let place = |run: Run| (run.length, grid.locate(&run, 0b010), grid.locate(&run, 0b101));
        assert!(grid.runs(&(6..17)).map(place).eq([(2, 2, 1), (4, 0, 2), (4, 4, 0), (1, 4, 1)]));
    }
}
