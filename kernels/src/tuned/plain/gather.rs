//! Copies the windows of a tile's pixels, one after another.

use dunnock_core::Fault;

use super::loops::runs_u8;
use super::{Conv, Isa};
use crate::base::{CopyRuns, Window, from, from_mut, part, part_mut};

/// The windows of a tile.
pub struct Gather<'a> {
    pub conv: &'a Conv<'a>,
    pub input: &'a [i8],
    /// The first input channel that they read.
    pub offset: usize,
    /// The row and the column of the first pixel.
    pub corner: (usize, usize),
    /// The pixels.
    pub count: usize,
}

impl Gather<'_> {
    /// Copies `length` values of each window, from its `first` on.
    #[inline(never)]
    pub fn run(&self, first: usize, length: usize, mut windows: &mut [i8]) -> Result<(), Fault> {
        let Conv { window: Window { rows, columns }, input_channels, group_inputs, .. } =
            *self.conv;
        // A *run* is as much of a window as adjoins in the input.
        let taps = if columns.dilation == 1 && group_inputs == input_channels {
            columns.filter
        } else {
            1
        };
        let (run, pitch) =
            (taps.wrapping_mul(group_inputs), columns.input.wrapping_mul(input_channels));
        let step = columns.stride.wrapping_mul(input_channels);
        let ((mut row, mut column), mut left) = (self.corner, self.count);
        while let count @ 1.. = left.min(columns.output.wrapping_sub(column)) {
            let (mut row_tap, mut tap, mut skipped, mut done) = (0usize, 0usize, first, 0);
            while done < length {
                if let Some(rest @ 1..) = run.checked_sub(skipped) {
                    let line = |row: usize| part(self.input, row.wrapping_mul(pitch), pitch);
                    let line = rows.position(row, row_tap).map_or(Ok(&[][..]), line)?;
                    let padded = column
                        .wrapping_mul(columns.stride)
                        .wrapping_add(tap.wrapping_mul(columns.dilation));
                    let start = padded.wrapping_sub(columns.padding).wrapping_mul(input_channels);
                    let runs = CopyRuns {
                        bytes: rest.min(length.wrapping_sub(done)),
                        from_stride: step,
                        to_stride: length,
                    };
                    let start = start.wrapping_add(self.offset).wrapping_add(skipped);
                    self.copy(runs, count, (line, start), from_mut(windows, done)?)?;
                    done = done.wrapping_add(runs.bytes);
                }
                (tap, skipped) = (tap.wrapping_add(taps), skipped.saturating_sub(run));
                if tap >= columns.filter {
                    (row_tap, tap) = (row_tap.wrapping_add(1), 0);
                }
            }
            windows = from_mut(windows, count.wrapping_mul(length))?;
            (row, column, left) = (row.wrapping_add(1), 0, left.wrapping_sub(count));
        }
        Ok(())
    }

    /// Copies `count` runs of a line from `start` on, which may lie before it. What it lacks is padding.
    #[inline(always)]
    fn copy(
        &self,
        runs: CopyRuns,
        count: usize,
        (line, start): (&[i8], usize),
        to: &mut [i8],
    ) -> Result<(), Fault> {
        let CopyRuns { bytes, from_stride, to_stride } = runs;
        let start_of = |index: usize| start.wrapping_add(index.wrapping_mul(from_stride));
        let places = line.len().wrapping_add(1).saturating_sub(bytes);
        let mut inside = 0..count;
        while inside.start < inside.end {
            let edge = match [inside.start, inside.end.wrapping_sub(1)] {
                [first, _] if start_of(first) >= places => inside.next(),
                [_, last] if start_of(last) >= places => inside.next_back(),
                _ => {
                    let to = from_mut(to, inside.start.wrapping_mul(to_stride))?;
                    return runs_u8::run(
                        Isa::NATIVE,
                        runs,
                        inside.len(),
                        from(line, start_of(inside.start))?,
                        to,
                    );
                }
            };
            let index = edge.unwrap_or(0);
            self.copy_edge(
                line,
                start_of(index),
                part_mut(to, index.wrapping_mul(to_stride), bytes)?,
            )?;
        }
        Ok(())
    }

    #[inline(never)]
    fn copy_edge(&self, line: &[i8], start: usize, run: &mut [i8]) -> Result<(), Fault> {
        run.fill(self.conv.zero_point);
        let (before, start) =
            if (start as isize) < 0 { (start.wrapping_neg(), 0) } else { (0, start) };
        let (Some(to), Some(from)) = (run.get_mut(before..), line.get(start..)) else {
            return Ok(());
        };
        match to.len().min(from.len()) {
            0 => Ok(()),
            bytes => runs_u8::run(
                Isa::NATIVE,
                CopyRuns { bytes, from_stride: 0, to_stride: bytes },
                1,
                from,
                to,
            ),
        }
    }
}
