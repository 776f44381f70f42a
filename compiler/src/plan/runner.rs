//! Chooses the function that runs a whole schedule.

use super::{Location, Plan, PlannedGroup, PlannedOperand, PlannedStep};

impl Plan {
    /// The name of the smallest or quickest [`Runner`](dunnock_kernels::schedule::Runner) that can run it.
    pub(crate) fn runner(&self) -> &'static str {
        let all_plain =
            |group: &PlannedGroup| group.steps.iter().all(|step| is_plain(step, group.ticks));
        if self.steps().any(|step| step.pace.is_fixed()) {
            "run_fixed"
        } else if self.groups.iter().all(all_plain) {
            "run_plain"
        } else {
            "run"
        }
    }
}

/// Whether each of its calls writes a result, and perhaps scratch, to bytes of the arena.
fn is_plain(step: &PlannedStep, ticks: usize) -> bool {
    let mut bands = (0..ticks).map(|tick| step.bands.at(tick)).filter(|band| !band.is_empty());
    let in_arena = |output: &PlannedOperand| matches!(output.location, Location::Arena { .. });
    matches!(step.outputs.len(), 1..=2)
        && step.outputs.iter().all(in_arena)
        && bands.all(|band| step.outputs.iter().all(|it| !it.access.span(&band).is_empty()))
}
