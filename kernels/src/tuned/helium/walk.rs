//! How a window moves over an image, in bytes, for loops that find the padding themselves.

use core::marker::PhantomData;
use core::mem::offset_of;

use crate::tuned::routine::in_order;

/// The geometry of a windowed layer. Every distance is in bytes of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walk {
    /// Whether the image is one column, read as a single row so that its taps are adjacent. Then
    /// `columns`, `row_bytes`, `row_step`, `line_step` and `top` are unused.
    pub flat: bool,
    /// The output pixels in a row.
    pub columns: usize,
    /// The length of an input row.
    pub row_bytes: usize,
    /// From one tap to the next on its right.
    pub column_step: usize,
    /// From one tap to the one below.
    pub row_step: usize,
    /// From one output pixel's window to the next on its right.
    pub pixel_step: usize,
    /// From one output pixel's window to the one below.
    pub line_step: usize,
    /// The padding before a row.
    pub left: usize,
    /// The padding above the image.
    pub top: usize,
    /// What the padding holds.
    pub zero_point: i8,
}

/// What a loop reads at once: `rows` by `columns` runs of `run` bytes, which lie
/// [`Walk::row_step`] and [`Walk::column_step`] apart.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub rows: usize,
    pub columns: usize,
    pub run: usize,
}

/// A position in a [`Walk`] over one band's input, which loops advance. Offsets wrap: one in
/// the padding before the input compares as too large.
///
/// Byte `x` of the row at `y` exists if `x < row_bytes` and `y < y_end`, and lies at `x + y`.
/// Loops read nothing else, unless `x < x_inner` and `x + y < inner` shows that a whole
/// footprint is in the slice. So they stay inside it whatever the `Walk` says.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Scan<'a> {
    x: usize,
    y: usize,
    pixel_step: usize,
    /// The `x` that follows the last window of a row.
    right: usize,
    input: *const i8,
    x_inner: usize,
    inner: usize,
    column_step: usize,
    row_step: usize,
    /// The `x` of the first window of a row.
    left: usize,
    line_step: usize,
    row_bytes: usize,
    y_end: usize,
    zero_point: i32,
    lifetime: PhantomData<&'a [i8]>,
}

impl Walk {
    /// The position of output `pixel`, the first of the band that `input` belongs to. Windows start
    /// `shift` bytes into their pixel. Away from the edges, the loop loads `rows` by `columns`
    /// runs of `loaded` bytes without further checks.
    #[inline(always)]
    pub(super) fn scan<'a>(
        &self,
        input: &'a [i8],
        (pixel, shift): (usize, usize),
        Footprint { rows, columns, run }: Footprint,
        loaded: usize,
    ) -> Scan<'a> {
        let Self { column_step, row_step, pixel_step, line_step, .. } = *self;
        // The slice starts at the first window's top, unless that is in the padding.
        let start = |index: usize, step, padding: usize| {
            padding.saturating_sub(index.wrapping_mul(step)).wrapping_neg()
        };
        let left = shift.wrapping_sub(self.left);
        let (x, y, right, row_bytes) = if self.flat {
            let x = start(pixel, pixel_step, self.left).wrapping_add(shift);
            (x, 0, x, input.len())
        } else {
            let row = pixel.checked_div(self.columns).unwrap_or(0);
            let x = |column: usize| left.wrapping_add(column.wrapping_mul(pixel_step));
            let column = pixel.wrapping_sub(row.wrapping_mul(self.columns));
            (x(column), start(row, line_step, self.top), x(self.columns), self.row_bytes)
        };
        let places = |within: usize, length: usize| within.wrapping_add(1).saturating_sub(length);
        let across = columns.wrapping_sub(1).saturating_mul(column_step);
        let down = rows.wrapping_sub(1).saturating_mul(row_step);
        Scan {
            x,
            y,
            pixel_step,
            right,
            input: input.as_ptr(),
            x_inner: places(row_bytes, across.saturating_add(run)),
            inner: places(input.len(), down.saturating_add(across).saturating_add(loaded)),
            column_step,
            row_step,
            left,
            line_step,
            row_bytes,
            y_end: places(input.len(), row_bytes),
            zero_point: self.zero_point.into(),
            lifetime: PhantomData,
        }
    }
}

const _: () = assert!(
    in_order!(Scan: x, y, pixel_step, right, input, x_inner, inner, column_step, row_step)
        && in_order!(Scan: left, line_step)
        && in_order!(Scan: row_bytes, y_end)
        && Scan::X == 0
);

/// The offsets of the fields that assembly loads, alone or as the first of several.
#[cfg_attr(not(helium), allow(dead_code))]
impl Scan<'_> {
    pub(super) const X: usize = offset_of!(Self, x);
    pub(super) const COLUMN_STEP: usize = offset_of!(Self, column_step);
    pub(super) const ROW_STEP: usize = offset_of!(Self, row_step);
    pub(super) const LEFT: usize = offset_of!(Self, left);
    pub(super) const ROW_BYTES: usize = offset_of!(Self, row_bytes);
    pub(super) const ZERO_POINT: usize = offset_of!(Self, zero_point);
}

impl Scan<'_> {
    /// Moves back along the row.
    #[inline(always)]
    pub(super) fn rewind(&mut self, pixels: usize) {
        self.x = self.x.wrapping_sub(pixels.wrapping_mul(self.pixel_step));
    }

    /// Byte `index` of the run at `row` and `column` of this window. `input` is what the scan was made for.
    #[inline]
    pub(super) fn read(&self, input: &[i8], [row, column]: [usize; 2], index: usize) -> Option<i8> {
        let x = self.x.wrapping_add(column.wrapping_mul(self.column_step)).wrapping_add(index);
        let y = self.y.wrapping_add(row.wrapping_mul(self.row_step));
        let inside = x < self.row_bytes && y < self.y_end;
        if inside { input.get(x + y).copied() } else { Some(self.zero_point as i8) }
    }

    /// Moves to the next output pixel.
    pub(super) fn advance(&mut self) {
        self.x = self.x.wrapping_add(self.pixel_step);
        if self.x == self.right {
            (self.x, self.y) = (self.left, self.y.wrapping_add(self.line_step));
        }
    }
}
