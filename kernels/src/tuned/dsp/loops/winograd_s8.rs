//! Winograd's F(2, 3): two rows of outputs from four products, where three taps take six.

use dunnock_core::Fault;

use super::{Transform, extent, holds};
use crate::base::{from, part, part_mut};
use crate::tuned::Routine;
use crate::tuned::dsp::stream::{self, Format, GROUP};
use crate::tuned::routine::{checked, routine};

/// The planes of a [`Transform`].
pub const PLANES: usize = 4;

/// Multiplies the planes of a [`Transform`] by a filter with the rows `f, g, h`, for two columns and
/// four channels at a time.
///
/// A group's constants are its starting sums, doubled, and then for each step a word of each
/// channel's `f + g + h`, and likewise of `f - g + h`. The sums `s` after the first plane and `t` after
/// both give the lower row's start as `s - t / 2`, and the upper row's as `t / 2`. The rest is two
/// [`stream`] groups without starting sums: of `h` for the lower row, and of `f` for the upper one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Winograd {
    /// Half the inputs under one row of the filter.
    pub steps: usize,
    /// The halfwords from one column's inputs to the next one's: an even number.
    pub distance: usize,
    /// The halfwords from one plane to the next.
    pub plane: usize,
    /// How the two groups are packed. They share halfwords, and are not deep.
    pub format: Format,
}

impl Winograd {
    /// The words of a group's constants, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<usize> {
        let Self { steps, distance, plane, format } = *self;
        checked!(Transform { plane }.reach());
        let fits = matches!(steps, 1..=Transform::MAX_PLANE)
            && distance <= plane
            && distance.is_multiple_of(2)
            && !format.deep
            && !format.is_plain();
        if !fits {
            return None;
        }
        Some(2 * GROUP * steps + 2 * checked!(format.group_words(steps)) - GROUP)
    }

    /// The steps of a pass: as many as divide a plane, and leave the code within 1 KB.
    pub const fn body(&self) -> usize {
        let mut body = if self.format.shift.is_some() { 6 } else { 4 };
        while !self.steps.is_multiple_of(body) {
            body -= 1;
        }
        body
    }
}

/// The operands of a [`Winograd`].
pub struct Job<'a> {
    /// From the first column's inputs.
    pub planes: &'a [i16],
    /// The groups' constants.
    pub stream: &'a [i32],
    /// From the upper row's first column and channel.
    pub output: &'a mut [i8],
    /// The groups of channels.
    pub groups: usize,
    /// The bytes from one output row to the next, and from one column to the next. Where a step is
    /// zero, only the first is kept.
    pub output_steps: [usize; 2],
    /// Half the columns.
    pub pairs: usize,
}

impl Routine<Winograd> {
    /// Computes the job's pixels.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let Winograd { steps, distance, plane, .. } = self.shape;
        let Job { groups, output_steps: [down, across], pairs, .. } = *job;
        if pairs == 0 || groups == 0 {
            return Err(Fault::Shape);
        }
        let columns = pairs.checked_mul(2).ok_or(Fault::Buffer)?;
        holds(job.planes, extent(PLANES, plane, extent(columns, distance, steps << 1)))?;
        holds(job.stream, groups.saturating_mul(self.reach))?;
        holds(job.output, extent(2, down, extent(columns, across, groups.saturating_mul(GROUP))))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let [down, across] = job.output_steps;
        for column in (0..2 * job.pairs).map(|column| column ^ 1) {
            let planes = from(job.planes, column * self.shape.distance)?;
            for group in 0..job.groups {
                let words = part(job.stream, group * self.reach, self.reach)?;
                let rows = self.outputs(planes, words).ok_or(Fault::Buffer)?;
                for (outputs, row) in rows.iter().zip([down, 0]) {
                    let at = row + column * across + group * GROUP;
                    part_mut(job.output, at, GROUP)?.copy_from_slice(outputs);
                }
            }
        }
        Ok(())
    }

    /// One column's outputs for a group, in the lower row and the upper one.
    fn outputs(&self, planes: &[i16], mut words: &[i32]) -> Option<[[i8; GROUP]; 2]> {
        let Winograd { steps, plane, format, .. } = self.shape;
        let inputs = |index: usize| {
            Some(planes.get(index * plane..)?.get(..2 * steps)?.as_chunks::<2>().0.iter().copied())
        };
        let mut sums = [*words.split_off(..GROUP)?.first_chunk::<GROUP>()?; 2];
        for index in 0..2 {
            let weights = words.split_off(..GROUP * steps)?.as_chunks::<GROUP>().0;
            for ([first, second], weights) in inputs(index)?.zip(weights) {
                for (sum, &word) in sums[1].iter_mut().zip(weights) {
                    let low = i32::from(first) * i32::from(word as i16);
                    *sum = sum.wrapping_add(low).wrapping_add(i32::from(second) * (word >> 16));
                }
            }
            if index == 0 {
                sums[0] = sums[1];
            }
        }
        let [lower, upper] = &mut sums;
        for (lower, upper) in lower.iter_mut().zip(upper) {
            *upper >>= 1;
            *lower = lower.wrapping_sub(*upper);
        }
        let mut rows = [[0; GROUP]; 2];
        for ((outputs, [a, b, c, d]), index) in rows.iter_mut().zip(sums).zip(2..) {
            let starts = [(a << 8).wrapping_add(b), b, (c << 8).wrapping_add(d), d];
            stream::continue_group(format, starts, inputs(index)?, &mut words, outputs)?;
        }
        Some(rows)
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { planes, stream, output, groups, output_steps: [down, across], pairs } = job;
        let output = output.as_mut_ptr();
        let last = output.wrapping_add(groups.wrapping_sub(1).wrapping_mul(GROUP));
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(planes.as_ptr(), stream.as_ptr(), output, last, across, down, pairs) };
        Ok(())
    }
}

routine! {
    dsp: Winograd -> usize,
    // `last` is the first pixel's last group.
    fn(
        planes: *const i16, stream: *const i32, output: *mut i8, last: *mut i8,
        output_step: usize, row_step: usize, pairs: usize,
    ),
    ["winograd_s8.s"],
    |shape| {
        steps = shape.steps,
        body = shape.body(),
        distance = shape.distance,
        plane = shape.plane,
        rectified = shape.format.form.is_rectified(),
        general = false,
        bits = 8,
        shift = shape.format.shift_or_zero(),
    }
}
