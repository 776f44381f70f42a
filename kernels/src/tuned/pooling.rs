//! Divides a pool's band into runs of windows that have one size, for every instruction set.

use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Axis, Window};

/// Windows that lie [`window_step`] apart, cut to the input.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The first window's first pixel in the band's input.
    pub start: usize,
    /// The number of windows.
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
}

/// The input pixels from one window of a run to the next. Runs go along a row, or down the image if
/// the output is one column.
#[inline(always)]
pub const fn window_step(Window { rows, columns }: &Window) -> usize {
    if columns.output == 1 { rows.stride.wrapping_mul(columns.input) } else { columns.stride }
}

/// Calls `pool` with each run of the output pixels in `band`, in order.
#[inline(always)]
pub(super) fn each_run(
    window: &Window,
    band: Range<usize>,
    mut pool: impl FnMut(Run) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let Window { rows, columns } = window;
    let (mut row, mut column) = window.locate(band.start);
    let (first_row, mut left) = (rows.covered(row).start, band.len());
    while left > 0 {
        let (down, across) = (rows.covered(row), columns.covered(column));
        let count;
        if columns.output == 1 {
            count = alike(rows, row, &down).min(left);
            row = row.wrapping_add(count);
        } else {
            count = alike(columns, column, &across).min(left);
            column = column.wrapping_add(count);
            if column >= columns.output {
                (row, column) = (row.wrapping_add(1), 0);
            }
        }
        let top = down.start.wrapping_sub(first_row).wrapping_mul(columns.input);
        let start = top.wrapping_add(across.start);
        pool(Run { start, count, rows: down.len(), columns: across.len() })?;
        left = left.wrapping_sub(count);
    }
    Ok(())
}

/// How many windows from that of `output` on the edges do not cut, or else one.
#[inline(always)]
fn alike(axis: &Axis, output: usize, covered: &Range<usize>) -> usize {
    if covered.len() < axis.filter {
        return 1;
    }
    let more = axis.input.wrapping_sub(covered.end).checked_div(axis.stride).unwrap_or(0);
    more.wrapping_add(1).min(axis.output.wrapping_sub(output)).max(1)
}
