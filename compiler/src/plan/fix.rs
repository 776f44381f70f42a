//! Works out at build time which bytes the steps of a stream touch, as its calls are many and short.

use dunnock_kernels::schedule::{Access, Bands};

use super::{Location, Plan, PlannedGroup, PlannedOperand, PlannedStep};

impl Plan {
    /// Makes [fixed](dunnock_kernels::schedule::Pace::is_fixed) steps of those that can be, and joins their groups.
    pub(crate) fn fix_steps(&mut self) {
        let is_plain = |group: &PlannedGroup| group.ticks == 1 && group.guard.is_none();
        for mut group in std::mem::take(&mut self.groups) {
            if group.ticks == 1 {
                group.steps.iter_mut().for_each(fix);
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
