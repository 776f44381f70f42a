//! Fixes the bytes that short steps touch at build time.

use dunnock_kernels::schedule::{Access, Bands};

use super::{Location, Plan, PlannedGroup, PlannedOperand, PlannedStep};

/// The cycles that a call saves by being fixed.
const SAVED_CYCLES: f64 = 200.0;
/// A step that takes no longer need never be cut into bounded steps.
const SHORT_CYCLES: f64 = 4000.0;
/// The share of a model's time, and the number of calls, that repay the flash of `run_fixed`.
const LEAST_SAVING: (f64, usize) = (0.02, 16);

impl Plan {
    /// Fixes the short steps of a model that spends much of its time on starting them, unless that would
    /// keep a loop from being rolled.
    pub(crate) fn fix_short_steps(&mut self) {
        let alone = self.groups.iter().filter(|group| group.ticks == 1 && group.guard.is_none());
        let short =
            alone.flat_map(|group| &group.steps).filter(|it| it.cycles <= SHORT_CYCLES).count();
        let (cycles, (share, calls)) =
            (self.steps().map(|step| step.cycles).sum::<f64>(), LEAST_SAVING);
        let pays = short >= calls && short as f64 * SAVED_CYCLES > share * cycles;
        if pays && self.rolled().groups.len() == self.groups.len() {
            self.fix_steps(SHORT_CYCLES);
        }
    }

    /// Makes [fixed](dunnock_kernels::schedule::Pace::is_fixed) steps of those that can be and take at most
    /// `cycles`, and joins their groups.
    pub(crate) fn fix_steps(&mut self, cycles: f64) {
        let is_plain = |group: &PlannedGroup| group.ticks == 1 && group.guard.is_none();
        for mut group in std::mem::take(&mut self.groups) {
            if group.ticks == 1 {
                group.steps.iter_mut().filter(|step| step.cycles <= cycles).for_each(fix);
            }
            match self.groups.last_mut().filter(|last| is_plain(last) && is_plain(&group)) {
                Some(last) => last.steps.extend(group.steps),
                None => self.groups.push(group),
            }
        }
    }
}

fn fix(step: &mut PlannedStep) {
    let band = 0..step.bands.units;
    let whole = |&PlannedOperand { location, access }: &PlannedOperand| {
        let span = access.span(&band);
        let location = match location {
            Location::Arena { .. } | Location::State(_) if span.is_empty() => Location::State(0),
            Location::Arena { origin, .. } => {
                Location::Arena { origin: origin + span.start as isize, drift: 0 }
            }
            Location::State(offset) => Location::State(offset + span.start),
            Location::Constant { index, offset } => {
                Location::Constant { index, offset: offset + span.start }
            }
        };
        PlannedOperand { location, access: Access::whole(span.len()) }
    };
    let outputs = Vec::from_iter(step.outputs.iter().map(whole));
    let suits =
        matches!(outputs[..], [_] | [_, PlannedOperand { location: Location::Arena { .. }, .. }]);
    if suits && !band.is_empty() && step.bands.at(0) == band {
        step.result = step.result.map(|start| start + step.outputs[0].access.span(&band).start);
        (step.inputs, step.outputs) = (step.inputs.iter().map(whole).collect(), outputs);
        (step.bands, step.pace.granule) = (Bands::all(band.end), 0);
    }
}
