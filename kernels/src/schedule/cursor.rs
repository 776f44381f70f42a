use core::ops::Range;

use dunnock_core::Fault;

use super::{Group, Memory, Operand, Pace, Step};
use crate::base::Operands;

/// One band of one step.
#[derive(Clone)]
pub struct Call<'s> {
    /// The step.
    pub step: &'s Step<'s>,
    /// The index of the model's layer that it belongs to.
    pub layer: usize,
    /// The tick of the step's group.
    pub tick: usize,
    /// The units to compute.
    pub band: Range<usize>,
}

impl Call<'_> {
    /// The work that a call counts for by itself, so that many small ones also fill a step.
    const OVERHEAD: usize = 300;

    /// Binds the operands and runs the kernel.
    #[inline(never)]
    pub fn run(&self, memory: &mut Memory<'_>) -> Result<(), Fault> {
        self.run_inline::<false>(memory)
    }

    #[inline(always)]
    fn run_inline<const PLAIN: bool>(&self, memory: &mut Memory<'_>) -> Result<(), Fault> {
        let mut operands = Operands::default();
        memory.bind::<PLAIN>(self, &mut operands)?;
        self.step.layer.run(self.band.clone(), &mut operands)
    }

    /// The bytes of the arena, the state or the constant that the call touches.
    #[inline(always)]
    pub fn span(&self, operand: &Operand<'_>) -> Range<usize> {
        operand.span(self.tick, &self.band)
    }

    /// The work of this band, in multiply-accumulates or their equivalent.
    pub fn work(&self) -> usize {
        self.band.len().saturating_mul(self.step.pace.work).saturating_add(Self::OVERHEAD)
    }

    /// Cuts the band to the whole granules that fit into `work`, but to no less than one.
    pub fn shorten(&mut self, work: usize) {
        if self.work() > work && !self.step.pace.is_fixed() {
            let Pace { work: per_unit, granule } = self.step.pace;
            let per_granule = per_unit.saturating_mul(granule);
            let granules = work.saturating_sub(Self::OVERHEAD).checked_div(per_granule);
            let units = granules.unwrap_or(0).max(1).saturating_mul(granule.max(1));
            self.band.end = self.band.end.min(self.band.start.saturating_add(units));
        }
    }
}

/// A position in a schedule.
#[derive(Clone)]
pub struct Cursor<'s> {
    /// The current group and those after it.
    groups: &'s [Group<'s>],
    tick: usize,
    step: usize,
    /// The units of the current band that have been handed out.
    done: usize,
}

impl<'s> Cursor<'s> {
    /// The start of `schedule`.
    pub const fn new(schedule: &'s [Group<'s>]) -> Self {
        Self { groups: schedule, tick: 0, step: 0, done: 0 }
    }

    /// The next call, without moving past it. `arena` is read for the groups' guards.
    pub fn peek(&mut self, arena: &[u8]) -> Option<Call<'s>> {
        loop {
            let (group, later) = self.groups.split_first()?;
            let begun = (self.tick, self.step, self.done) != (0, 0, 0);
            if !begun && group.is_skipped(arena) || self.tick >= group.ticks {
                *self = Self::new(later);
            } else if let Some(step) = group.steps.get(self.step) {
                let mut call = group.call(step, self.tick);
                call.band.start = call.band.start.wrapping_add(self.done);
                if !call.band.is_empty() {
                    return Some(call);
                }
                (self.step, self.done) = (self.step.wrapping_add(1), 0);
            } else {
                (self.tick, self.step) = (self.tick.wrapping_add(1), 0);
            }
        }
    }

    /// The next call, which it moves past, and whether that is of its group's first step.
    #[inline(always)]
    pub fn take(&mut self, arena: &[u8]) -> Option<(Call<'s>, bool)> {
        let (call, is_first) = (self.peek(arena)?, self.step == 0);
        (self.step, self.done) = (self.step.wrapping_add(1), 0);
        Some((call, is_first))
    }

    /// Moves past `call`: what [`peek`](Self::peek) gave, or a first part of its band.
    pub fn pass(&mut self, call: &Call<'_>) {
        self.done = self.done.wrapping_add(call.band.len());
    }
}

/// Runs a whole schedule: the same calls as a [`Cursor`] gives, for less.
#[inline(never)]
pub fn run(schedule: &[Group<'_>], memory: &mut Memory<'_>) -> Result<(), Fault> {
    run_all::<false>(schedule, memory)
}

/// The same in less flash, for a schedule whose calls are all *plain*: each writes a result, and perhaps
/// scratch, to bytes of the arena. Any other call is a fault.
#[inline(never)]
pub fn run_plain(schedule: &[Group<'_>], memory: &mut Memory<'_>) -> Result<(), Fault> {
    run_all::<true>(schedule, memory)
}

#[inline(always)]
fn run_all<const PLAIN: bool>(
    schedule: &[Group<'_>],
    memory: &mut Memory<'_>,
) -> Result<(), Fault> {
    for group in schedule {
        if group.is_skipped(memory.arena) {
            continue;
        }
        for tick in 0..group.ticks {
            for step in group.steps {
                let call = group.call(step, tick);
                if !call.band.is_empty() {
                    call.run_inline::<PLAIN>(memory)?;
                }
            }
        }
    }
    Ok(())
}
