//! Puts runs of consecutive inputs of two pixels into the lanes of a tile's patches.

use dunnock_core::Fault;

use super::{require, require_small};

/// A start that stays outside any input, however many rows follow.
pub const OUTSIDE: usize = 1 << 31;

/// For each of two pixels, runs of one length at even distances.
pub struct Strips<'a> {
    pub input: &'a [i8],
    /// What stands in for a run that does not lie within `input`.
    pub padding: &'a [i8],
    /// The offsets of the first runs.
    pub starts: [usize; 2],
    /// The length of a run.
    pub count: usize,
    /// The number of runs.
    pub rows: usize,
    /// From one run to the next in the input.
    pub down: usize,
    /// From one step's two words to the next's.
    pub pitch: usize,
    /// From one run's first word to the next's.
    pub advance: usize,
}

/// The arguments of the assembly; distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub input: *const i8,
    pub patches: *mut i32,
    pub starts: [usize; 2],
    pub down: usize,
    /// The first offset at which a run would end beyond the input.
    pub limit: usize,
    pub padding: *const i8,
    pub count: usize,
    pub pitch: usize,
    pub advance: usize,
    /// Where the run after the last would go.
    pub patches_end: *mut i32,
}

/// After an odd run, the last step's second word is left as it was; its weight is zero.
#[inline(always)]
pub fn interleave(strips: &Strips<'_>, patches: &mut [i32]) -> Result<(), Fault> {
    let (last_step, last_row) = (strips.count.wrapping_sub(1) / 2, strips.rows.wrapping_sub(1));
    require_small(last_step | last_row | strips.pitch | strips.advance.wrapping_sub(1))?;
    let last = last_step.wrapping_mul(strips.pitch).wrapping_add(1);
    require(last_row.wrapping_mul(strips.advance).wrapping_add(last) < patches.len())?;
    require(strips.count <= strips.padding.len())?;
    run(strips, patches);
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn run(strips: &Strips<'_>, patches: &mut [i32]) {
    let Strips { input, padding, starts, count, rows, down, pitch, advance } = *strips;
    let patches = patches.as_mut_ptr();
    let job = Job {
        input: input.as_ptr(),
        patches,
        starts,
        down,
        limit: input.len().wrapping_add(1).saturating_sub(count),
        padding: padding.as_ptr(),
        count,
        pitch: pitch << 2,
        advance: advance << 2,
        patches_end: patches.wrapping_add(rows.wrapping_mul(advance)),
    };
    // SAFETY: `interleave` has checked the last word and the padding; the assembly checks each run.
    unsafe { super::assembly::strips(job) }
}

#[cfg(not(thumb1))]
fn run(strips: &Strips<'_>, patches: &mut [i32]) {
    for row in 0..strips.rows {
        let [low, high] = strips.starts.map(|start| {
            let start = start.wrapping_add(row * strips.down);
            crate::base::part(strips.input, start, strips.count).unwrap_or(strips.padding)
        });
        for index in 0..strips.count {
            let word = row * strips.advance + index / 2 * strips.pitch + index % 2;
            patches[word] = super::lanes(low[index], high[index]);
        }
    }
}
