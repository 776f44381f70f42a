//! Puts scattered inputs of two pixels into the lanes of a tile's patches.

#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at_mut, lanes, require};
use crate::base::part;
#[cfg(thumb1)]
use crate::tuned::routine::in_order;
use crate::tuned::scalar::Corner;

/// The windows of two pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Half the inputs of a window.
    pub steps: usize,
    /// From one step's two words to the next's.
    pub pitch: usize,
    /// The bytes of an input row. What lies beyond them, or outside the input, is padding.
    pub row_bytes: usize,
    /// The value of the padding.
    pub zero_point: i8,
}

/// The elements of each operand. The input may have any length.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub steps: usize,
    pub patches: usize,
}

/// Where two inputs of a window lie.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Step {
    /// From the window's corner.
    pub offsets: [u32; 2],
    /// From the corner's column.
    pub columns: [u32; 2],
}
dunnock_core::pod!(Step { offsets, columns });

/// An input and a window's steps. Those are constant data, so their bounds are worked out here.
#[cfg_attr(not(thumb1), allow(dead_code))]
pub struct Table<'a> {
    input: &'a [i8],
    steps: &'a [Step],
    /// The first corner whose window would end beyond the input.
    limit: usize,
    /// The greatest of the steps' columns.
    width: usize,
}

impl<'a> Table<'a> {
    /// Looks over all `steps`.
    #[inline(never)]
    pub fn new(input: &'a [i8], steps: &'a [Step]) -> Self {
        let (mut last, mut width) = (0, 0);
        for &Step { offsets: [first, second], columns: [first_column, second_column] } in steps {
            last = last.max(first).max(second);
            width = width.max(first_column).max(second_column);
        }
        let limit = input.len().saturating_sub(last as usize);
        Self { input, steps, limit, width: width as usize }
    }

    /// The number of steps.
    #[inline(always)]
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Whether the window at `corner` has no padding.
    #[cfg(thumb1)]
    #[inline(always)]
    fn holds(&self, corner: Corner, row_bytes: usize) -> bool {
        corner.offset < self.limit && corner.column < row_bytes.saturating_sub(self.width)
    }
}

impl Pick {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let last_step = self.steps.wrapping_sub(1);
        if last_step | self.pitch >= LIMIT {
            return None;
        }
        let patches = last_step.wrapping_mul(self.pitch).wrapping_add(2);
        Some(Reach { steps: self.steps, patches })
    }

    /// Interleaves the windows at two corners.
    #[inline(always)]
    pub fn run(
        &self,
        table: &Table<'_>,
        corners: [Corner; 2],
        patches: &mut [i32],
    ) -> Result<(), Fault> {
        let reach = self.reach().ok_or(Fault::Shape)?;
        require(reach.steps <= table.steps.len() && reach.patches <= patches.len())?;
        cfg_select! {
            thumb1 => { self.call(table, corners, patches) }
            _ => { self.twin(table, corners, patches) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        table: &Table<'_>,
        corners: [Corner; 2],
        patches: &mut [i32],
    ) -> Result<(), Fault> {
        let steps = part(table.steps, 0, self.reach().ok_or(Fault::Shape)?.steps)?;
        for (index, step) in steps.iter().enumerate() {
            for (word, (offset, column)) in step.offsets.into_iter().zip(step.columns).enumerate() {
                let [low, high] = corners.map(|corner| {
                    let input = table.input.get(corner.offset.wrapping_add(offset as usize));
                    let in_row = corner.column.wrapping_add(column as usize) < self.row_bytes;
                    *input.filter(|_| in_row).unwrap_or(&self.zero_point)
                });
                *at_mut(patches, index * self.pitch + word)? = lanes(low, high);
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(
        &self,
        table: &Table<'_>,
        [low, high]: [Corner; 2],
        patches: &mut [i32],
    ) -> Result<(), Fault> {
        let Self { steps, pitch, row_bytes, zero_point } = *self;
        let job = Job {
            input: table.input.as_ptr(),
            patches: patches.as_mut_ptr(),
            steps: table.steps.as_ptr(),
            pitch: pitch << 2,
            steps_end: table.steps.as_ptr().wrapping_add(steps),
            offsets: [low.offset, high.offset],
        };
        let (columns, input_bytes) = ([low.column, high.column], table.input.len());
        // SAFETY: `run` has held the operands to the reach. Either the table holds both windows, or
        // the assembly checks each input.
        unsafe {
            if table.holds(low, row_bytes) && table.holds(high, row_bytes) {
                assembly::<_, false>(job);
            } else {
                let zero_point = zero_point.into();
                assembly::<_, true>(Clipped { job, columns, input_bytes, row_bytes, zero_point });
            }
        }
        Ok(())
    }
}

/// Distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
struct Job {
    input: *const i8,
    patches: *mut i32,
    steps: *const Step,
    pitch: usize,
    steps_end: *const Step,
    offsets: [usize; 2],
}

/// The job of the loop that checks each input.
#[cfg(thumb1)]
#[repr(C)]
struct Clipped {
    job: Job,
    columns: [usize; 2],
    input_bytes: usize,
    row_bytes: usize,
    zero_point: i32,
}

#[cfg(thumb1)]
const _: () = assert!(in_order!(Job: input, patches, steps, pitch, steps_end, offsets));
#[cfg(thumb1)]
const _: () = assert!(in_order!(Clipped: job, columns, input_bytes, row_bytes, zero_point));

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<J, const CLIPPED: bool>(job: J) {
    crate::tuned::routine::assembly!(
        ["pick_s8.s"],
        thumb2 = cfg!(thumb2),
        clipped = CLIPPED,
        steps_end = offset_of!(Job, steps_end),
        offsets = offset_of!(Job, offsets),
        columns = offset_of!(Step, columns),
        step_bytes = size_of::<Step>(),
        step_shift = size_of::<Step>().ilog2(),
    )
}
