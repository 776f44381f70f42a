//! Follows a window from one output pixel to the next without dividing.

use crate::base::Window;

/// Where a window starts, in values of a band's input. In the padding above or to the left, these
/// have wrapped below zero, so one unsigned comparison finds padding on either side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Corner {
    /// From the start of the input.
    pub offset: usize,
    /// From the start of its row.
    pub column: usize,
}

impl Corner {
    /// The offset of what lies `across` values to the right, unless that is beside the image.
    #[inline(always)]
    pub(super) fn tap(self, across: usize, row_bytes: usize) -> Option<usize> {
        (self.column.wrapping_add(across) < row_bytes).then_some(self.offset.wrapping_add(across))
    }
}

/// The corners of consecutive output pixels.
pub struct Corners {
    next: Corner,
    /// The pixels left in the row, `next` included.
    remaining: usize,
    row_pixels: usize,
    first_column: usize,
    column_step: usize,
    row_step: usize,
    /// The values of an input row.
    pub row_bytes: usize,
}

impl Corners {
    /// Starts at the band's first `pixel`, and at `channel` of the input's `channels`.
    #[inline(never)]
    pub fn new(window: &Window, channels: usize, channel: usize, pixel: usize) -> Self {
        let Window { rows, columns } = window;
        let (row, column) = window.locate(pixel);
        let row_bytes = columns.input.wrapping_mul(channels);
        let above = rows.padding.saturating_sub(row.wrapping_mul(rows.stride));
        let first_column = channel.wrapping_sub(columns.padding.wrapping_mul(channels));
        let column_step = columns.stride.wrapping_mul(channels);
        let start = first_column.wrapping_add(column.wrapping_mul(column_step));
        Self {
            next: Corner {
                offset: start.wrapping_sub(above.wrapping_mul(row_bytes)),
                column: start,
            },
            remaining: columns.output.wrapping_sub(column),
            row_pixels: columns.output,
            first_column,
            column_step,
            row_step: rows.stride.wrapping_mul(row_bytes),
            row_bytes,
        }
    }

    /// The corner of the next pixel.
    #[inline(always)]
    pub fn take(&mut self) -> Corner {
        let corner = self.next;
        self.remaining = self.remaining.wrapping_sub(1);
        let mut row = corner.offset.wrapping_sub(corner.column);
        let mut column = corner.column.wrapping_add(self.column_step);
        if self.remaining == 0 {
            (row, column) = (row.wrapping_add(self.row_step), self.first_column);
            self.remaining = self.row_pixels;
        }
        self.next = Corner { offset: row.wrapping_add(column), column };
        corner
    }

    /// The corners of the next two pixels; with one pixel `left`, its corner twice.
    #[inline(always)]
    pub fn take_pair(&mut self, left: usize) -> [Corner; 2] {
        let first = self.take();
        [first, if left > 1 { self.take() } else { first }]
    }
}
