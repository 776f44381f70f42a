//! Puts scattered inputs of two pixels into the lanes of a tile's patches.

use dunnock_core::Fault;

use super::{require, require_small};
use crate::tuned::scalar::corners::Corner;

/// Two inputs' offsets from a window's corner, and then their offsets within their rows.
pub type Step = [u32; 4];

/// Where the inputs of a window lie.
pub struct Table<'a> {
    input: &'a [i8],
    steps: &'a [Step],
    /// The first corner whose window would end beyond the input.
    limit: usize,
    /// The greatest offset within a row.
    width: usize,
}

/// The arguments of the assembly; distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub input: *const i8,
    pub patches: *mut i32,
    pub steps: *const Step,
    pub pitch: usize,
    pub steps_end: *const Step,
    pub offsets: [usize; 2],
}

/// The arguments of the loop that checks each input.
#[cfg(thumb1)]
#[repr(C)]
pub struct ClippedJob {
    pub job: Job,
    pub columns: [usize; 2],
    pub input_bytes: usize,
    pub row_bytes: usize,
    pub zero_point: i32,
}

impl<'a> Table<'a> {
    #[inline(never)]
    pub fn new(input: &'a [i8], steps: &'a [Step]) -> Self {
        let (mut reach, mut width) = (0, 0);
        for &[first, second, first_column, second_column] in steps {
            reach = reach.max(first).max(second);
            width = width.max(first_column).max(second_column);
        }
        let limit = input.len().saturating_sub(reach as usize);
        Self { input, steps, limit, width: width as usize }
    }

    /// Interleaves two windows, with `pitch` words from step to step. What lies outside the input,
    /// or beyond `row_bytes` in its row, is the zero point.
    #[inline(always)]
    pub fn gather(
        &self,
        corners: [Corner; 2],
        edge: (usize, i8),
        patches: &mut [i32],
        pitch: usize,
    ) -> Result<(), Fault> {
        let last_step = self.steps.len().wrapping_sub(1);
        require_small(last_step | pitch)?;
        require(last_step.wrapping_mul(pitch).wrapping_add(1) < patches.len())?;
        let inner_columns = edge.0.saturating_sub(self.width);
        let is_inside =
            |corner: Corner| corner.offset < self.limit && corner.column < inner_columns;
        let edge = (!is_inside(corners[0]) || !is_inside(corners[1])).then_some(edge);
        self.run(corners, edge, patches, pitch);
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn run(
        &self,
        [low, high]: [Corner; 2],
        edge: Option<(usize, i8)>,
        patches: &mut [i32],
        pitch: usize,
    ) {
        let job = Job {
            input: self.input.as_ptr(),
            patches: patches.as_mut_ptr(),
            steps: self.steps.as_ptr(),
            pitch: pitch << 2,
            steps_end: self.steps.as_ptr_range().end,
            offsets: [low.offset, high.offset],
        };
        let Some((row_bytes, zero_point)) = edge else {
            // SAFETY: `gather` has checked the last word, and both windows against the limit.
            return unsafe { super::assembly::inside(job) };
        };
        let (columns, input_bytes) = ([low.column, high.column], self.input.len());
        let job =
            ClippedJob { job, columns, input_bytes, row_bytes, zero_point: zero_point.into() };
        // SAFETY: `gather` has checked the last word, and the assembly checks each input.
        unsafe { super::assembly::clipped(job) }
    }

    #[cfg(not(thumb1))]
    fn run(
        &self,
        corners: [Corner; 2],
        edge: Option<(usize, i8)>,
        patches: &mut [i32],
        pitch: usize,
    ) {
        for (index, step) in self.steps.iter().enumerate() {
            for word in 0..2 {
                let [low, high] = corners.map(|corner| {
                    let offset = corner.offset.wrapping_add(step[word] as usize);
                    let Some((row_bytes, zero_point)) = edge else { return self.input[offset] };
                    let in_row = corner.column.wrapping_add(step[2 + word] as usize) < row_bytes;
                    *self.input.get(offset).filter(|_| in_row).unwrap_or(&zero_point)
                });
                patches[index * pitch + word] = super::lanes(low, high);
            }
        }
    }
}
