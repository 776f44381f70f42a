//! Puts runs of consecutive inputs of two pixels into the lanes of a tile's patches.

#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at_mut, lanes, require};
use crate::base::part;
#[cfg(thumb1)]
use crate::tuned::routine::in_order;

/// A start that stays outside any input, however many rows follow.
pub const OUTSIDE: usize = 1 << 31;

/// For each of two pixels, runs of one length at even distances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Im2col {
    /// The length of a run.
    pub run: usize,
    /// The number of runs.
    pub rows: usize,
    /// From one run to the next in the input.
    pub down: usize,
    /// From one step's two words to the next's.
    pub pitch: usize,
    /// From one run's first word to the next's.
    pub advance: usize,
}

/// The elements of each operand. The input may have any length.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub padding: usize,
    pub patches: usize,
}

/// Where the runs are read.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The band's input.
    pub input: &'a [i8],
    /// What stands in for a run that does not lie within `input`.
    pub padding: &'a [i8],
    /// The offset of each pixel's first run.
    pub starts: [usize; 2],
}

impl Im2col {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { run, rows, pitch, advance, .. } = *self;
        let (last_step, last_row) = (run.wrapping_sub(1) / 2, rows.wrapping_sub(1));
        if last_step | last_row | pitch | advance.wrapping_sub(1) >= LIMIT {
            return None;
        }
        let last = last_step.wrapping_mul(pitch).wrapping_add(last_row.wrapping_mul(advance));
        Some(Reach { padding: run, patches: last.wrapping_add(2) })
    }

    /// After an odd run, the last step's second word is left as it was; its weight is zero.
    #[inline(always)]
    pub fn run(&self, source: &Source<'_>, patches: &mut [i32]) -> Result<(), Fault> {
        let reach = self.reach().ok_or(Fault::Shape)?;
        require(reach.patches <= patches.len() && reach.padding <= source.padding.len())?;
        cfg_select! {
            thumb1 => { self.call(source, patches) }
            _ => { self.twin(source, patches) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, source: &Source<'_>, patches: &mut [i32]) -> Result<(), Fault> {
        let padding = part(source.padding, 0, self.reach().ok_or(Fault::Shape)?.padding)?;
        for row in 0..self.rows {
            let [low, high] = source.starts.map(|start| {
                let start = start.wrapping_add(row.wrapping_mul(self.down));
                part(source.input, start, self.run).unwrap_or(padding)
            });
            for (index, (&low, &high)) in low.iter().zip(high).enumerate() {
                let word = row * self.advance + index / 2 * self.pitch + index % 2;
                *at_mut(patches, word)? = lanes(low, high);
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, source: &Source<'_>, patches: &mut [i32]) -> Result<(), Fault> {
        let (Self { run, rows, down, pitch, advance }, patches) = (*self, patches.as_mut_ptr());
        let job = Job {
            input: source.input.as_ptr(),
            patches,
            starts: source.starts,
            down,
            limit: source.input.len().wrapping_add(1).saturating_sub(run),
            padding: source.padding.as_ptr(),
            run,
            pitch: pitch << 2,
            advance: advance << 2,
            patches_end: patches.wrapping_add(rows.wrapping_mul(advance)),
        };
        // SAFETY: `run` has held the operands to the reach, and the assembly checks each run.
        unsafe { assembly(job) };
        Ok(())
    }
}

/// Distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
struct Job {
    input: *const i8,
    patches: *mut i32,
    starts: [usize; 2],
    down: usize,
    /// The first offset at which a run would end beyond the input.
    limit: usize,
    padding: *const i8,
    run: usize,
    pitch: usize,
    advance: usize,
    /// Where the run after the last would go.
    patches_end: *mut i32,
}

#[cfg(thumb1)]
const _: () = assert!(in_order!(Job: input, patches, starts, down, limit, padding, run, pitch));

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(job: Job) {
    crate::tuned::routine::assembly!(
        ["im2col_s8.s"],
        thumb2 = cfg!(thumb2),
        down = offset_of!(Job, down),
        limit = offset_of!(Job, limit),
        padding = offset_of!(Job, padding),
        run = offset_of!(Job, run),
        pitch = offset_of!(Job, pitch),
        advance = offset_of!(Job, advance),
        patches_end = offset_of!(Job, patches_end),
    )
}
