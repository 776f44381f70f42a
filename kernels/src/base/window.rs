//! The geometry of a filter or pool that slides over an image.

use core::ops::Range;

/// How a window slides along one axis. Lengths are in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The input's length.
    pub input: usize,
    /// The output's length.
    pub output: usize,
    /// The number of taps.
    pub filter: usize,
    /// The distance between the windows of neighbouring outputs.
    pub stride: usize,
    /// The distance between neighbouring taps.
    pub dilation: usize,
    /// The padding before the input. What follows it is implied by `output`.
    pub padding: usize,
}

impl Axis {
    /// An axis along which each output reads the input at its own position.
    pub const fn pointwise(length: usize) -> Self {
        Self { input: length, output: length, filter: 1, stride: 1, dilation: 1, padding: 0 }
    }

    /// The distance that a window covers, from its first tap to its last.
    #[inline]
    pub const fn extent(&self) -> usize {
        self.filter.wrapping_sub(1).wrapping_mul(self.dilation).wrapping_add(1)
    }

    /// The input under `tap` of the window of `output`, or `None` in the padding.
    #[inline]
    pub const fn position(&self, output: usize, tap: usize) -> Option<usize> {
        let padded = output.wrapping_mul(self.stride).wrapping_add(tap.wrapping_mul(self.dilation));
        let position = padded.wrapping_sub(self.padding);
        if position < self.input { Some(position) } else { None }
    }

    /// The inputs that the window of `output` covers, padding left out.
    #[inline]
    pub fn covered(&self, output: usize) -> Range<usize> {
        let start = output.wrapping_mul(self.stride);
        let inside = |padded: usize| padded.saturating_sub(self.padding).min(self.input);
        inside(start)..inside(start.wrapping_add(self.extent()))
    }
}

/// How a window slides over an image whose layout is rows, columns, channels.
///
/// A band's input holds whole rows, from `rows.covered(first output row).start` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The vertical axis.
    pub rows: Axis,
    /// The horizontal axis.
    pub columns: Axis,
}

impl Window {
    /// The number of taps.
    #[inline]
    pub const fn taps(&self) -> usize {
        self.rows.filter.wrapping_mul(self.columns.filter)
    }

    /// The number of output pixels.
    #[inline]
    pub const fn pixels(&self) -> usize {
        self.rows.output.wrapping_mul(self.columns.output)
    }

    /// The row and column of an output pixel.
    #[inline]
    pub const fn locate(&self, pixel: usize) -> (usize, usize) {
        match pixel.checked_div(self.columns.output) {
            Some(row) => (row, pixel.wrapping_sub(row.wrapping_mul(self.columns.output))),
            None => (0, 0),
        }
    }
}
