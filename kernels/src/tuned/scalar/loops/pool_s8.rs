//! The pools' loop, which folds up to four taps of a run of windows, channel by channel.

#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{at, require};
use crate::tuned::routine::checked;
#[cfg(thumb1)]
use crate::tuned::routine::in_order;

/// Evenly spaced windows. Their results follow each other without a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The number of windows.
    pub windows: usize,
    /// From one window to the next.
    pub step: usize,
    /// The channels that are taken of each pixel.
    pub channels: usize,
}

/// The elements of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    /// From each tap on.
    pub input: usize,
    pub results: usize,
}

impl Pool {
    /// The operands' lengths, or `None` if the loop cannot take this shape. Its counts have no
    /// limit of their own, so [`Windows`] keeps the answer for all the taps of a run.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { windows, step, channels } = *self;
        let last = checked!(checked!(windows.checked_sub(1)).checked_mul(step));
        let input = checked!(last.checked_add(channels));
        let results = checked!(windows.checked_mul(channels));
        let fits = input | results <= i32::MAX as usize;
        if fits && results > 0 { Some(Reach { input, results }) } else { None }
    }
}

/// The offsets of four taps from the start of their window.
pub type Taps = [usize; 4];

/// What becomes of the taps.
#[allow(missing_docs)]
pub enum Fold<'a> {
    /// Writes their greatest, clamped. If `again`, `output` takes the first tap's place.
    Max { again: bool, clamp: [i32; 2], output: &'a mut [i8] },
    /// Adds the first `count` of them to `sums`.
    Sum { count: usize, sums: &'a mut [i32] },
}

/// An input that has been held to a shape's reach.
pub struct Windows<'a> {
    /// From the first window on.
    input: &'a [i8],
    step: usize,
    channels: usize,
    results: usize,
    /// The greatest offset of a tap that the input holds for every window.
    last_tap: usize,
}

impl<'a> Windows<'a> {
    /// `None` if the shape has no reach, or `input` falls short of it.
    #[inline(never)]
    pub fn new(shape: Pool, input: &'a [i8]) -> Option<Self> {
        let (Pool { step, channels, .. }, reach) = (shape, shape.reach()?);
        let last_tap = input.len().checked_sub(reach.input)?;
        Some(Self { input, step, channels, results: reach.results, last_tap })
    }

    /// Folds the same taps of every window.
    #[inline(always)]
    pub fn run(&self, taps: &Taps, fold: Fold<'_>) -> Result<(), Fault> {
        let results = match &fold {
            Fold::Max { output, .. } => output.len(),
            Fold::Sum { sums, .. } => sums.len(),
        };
        require(results == self.results && taps.iter().all(|&tap| tap <= self.last_tap))?;
        cfg_select! {
            thumb1 => { self.call(taps, fold) }
            _ => { self.twin(taps, fold) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, taps: &Taps, fold: Fold<'_>) -> Result<(), Fault> {
        let value = |result: usize, tap: usize| {
            let start = result / self.channels * self.step + result % self.channels;
            at(self.input, start.saturating_add(tap))
        };
        match fold {
            Fold::Max { again, clamp: [min, max], output } => {
                let [first, others @ ..] = *taps;
                for (index, output) in (0..self.results).zip(output) {
                    let mut greatest = if again { *output } else { value(index, first)? };
                    for tap in others {
                        greatest = greatest.max(value(index, tap)?);
                    }
                    *output = i32::from(greatest).max(min).min(max) as i8;
                }
            }
            Fold::Sum { count, sums } => {
                for (index, sum) in (0..self.results).zip(sums) {
                    for &tap in taps.iter().take(count) {
                        *sum = sum.wrapping_add(value(index, tap)?.into());
                    }
                }
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, taps: &Taps, fold: Fold<'_>) -> Result<(), Fault> {
        let (assembly, job): (unsafe extern "C" fn(Job), _) = match fold {
            Fold::Max { again, clamp, output } => {
                let mut job = self.job(taps, output, clamp);
                if again {
                    (job.taps[0], job.steps[0]) = (job.results, self.channels);
                }
                (assembly::<true, 4>, job)
            }
            Fold::Sum { count, sums } => {
                let assembly = match count {
                    0 => return Ok(()),
                    1 => assembly::<false, 1>,
                    2 => assembly::<false, 2>,
                    3 => assembly::<false, 3>,
                    _ => assembly::<false, 4>,
                };
                (assembly, self.job(taps, sums, [0; 2]))
            }
        };
        // SAFETY: `run` has checked each tap of the last window, and the number of results.
        unsafe { assembly(job) };
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn job<T>(&self, &[a, b, c, d]: &Taps, results: &mut [T], clamp: [i32; 2]) -> Job {
        let end = |tap: usize| self.input.as_ptr().wrapping_add(self.channels).wrapping_add(tap);
        let results = results.as_mut_ptr_range();
        Job {
            taps: [end(a), end(b), end(c), end(d)],
            index: (self.channels as isize).wrapping_neg(),
            results: results.start.wrapping_add(self.channels).cast(),
            clamp,
            results_end: results.end.cast(),
            steps: [self.step; 2],
        }
    }
}

/// The index counts up to zero, so the pointers are the ends of the first window's channels.
#[cfg(thumb1)]
#[repr(C)]
struct Job {
    taps: [*const i8; 4],
    index: isize,
    results: *mut i8,
    clamp: [i32; 2],
    results_end: *mut i8,
    /// From one window to the next: for the first tap, and for the others.
    steps: [usize; 2],
}

#[cfg(thumb1)]
const _: () = assert!(in_order!(Job: taps, index, results, clamp, results_end, steps));

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const MAX: bool, const TAPS: usize>(job: Job) {
    crate::tuned::routine::assembly!(
        ["pool_s8.s"],
        max = MAX,
        taps = TAPS,
        index = offset_of!(Job, index),
        results = offset_of!(Job, results),
        results_end = offset_of!(Job, results_end),
        steps = offset_of!(Job, steps),
    )
}
