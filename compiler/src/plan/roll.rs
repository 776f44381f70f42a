//! Turns the passes of an unrolled loop back into the ticks of one group, so that they take no flash.
//!
//! Passes are alike if they differ only in their layers and their places in the arena, each by the same
//! amount from one to the next. The rolled schedule makes the very same calls.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Location, Plan, PlannedGroup, PlannedOperand, PlannedStep};
use crate::task::Markers;

/// The most steps in a pass. Placement can take a few passes of the model's loop to repeat itself.
const LONGEST_PASS: usize = 256;

impl Plan {
    /// The plan as firmware holds it.
    pub fn rolled(&self) -> Self {
        let (forms, mut groups, mut start) = (forms(&self.groups), Vec::new(), 0);
        while start < self.groups.len() {
            let (rest, forms) = (&self.groups[start..], &forms[start..]);
            let rolls = (1..=LONGEST_PASS).map(|length| (length, passes(rest, forms, length)));
            let (length, count) =
                rolls.min_by_key(|(length, count)| !(length * (count - 1))).unwrap_or((1, 1));
            groups.push(if count > 1 { roll(&rest[..2 * length], count) } else { rest[0].clone() });
            start += length * count;
        }
        let Self { arena_bytes, state, constants, .. } = self;
        Self {
            arena_bytes: *arena_bytes,
            state: state.clone(),
            constants: constants.clone(),
            groups,
            regions: Vec::new(),
        }
    }
}

/// For each group that is one unguarded call, a number that those which are alike share.
fn forms(groups: &[PlannedGroup]) -> Vec<Option<usize>> {
    let (mut markers, mut literals, mut numbers) =
        (Markers::default(), HashMap::new(), HashMap::new());
    let form = |group: &PlannedGroup| {
        let (1, None, [step]) = (group.ticks, group.guard, &group.steps[..]) else { return None };
        let PlannedStep { kernel, bands, pace, inputs, outputs, result, .. } = step;
        let literal: &Rc<str> = literals
            .entry(Rc::as_ptr(kernel).cast::<()>())
            .or_insert_with(|| kernel.literal(&mut markers).into());
        let anywhere = |&operand: &PlannedOperand| match operand.location {
            Location::Arena { .. } => {
                PlannedOperand { location: Location::Arena { origin: 0, drift: 0 }, ..operand }
            }
            _ => operand,
        };
        let operands = [inputs, outputs].map(|list| Vec::from_iter(list.iter().map(anywhere)));
        let (key, next) = (
            (literal.clone(), bands.at(0), (pace.work, pace.granule), operands, *result),
            numbers.len(),
        );
        Some(*numbers.entry(key).or_insert(next))
    };
    groups.iter().map(form).collect()
}

/// A step's layer, and then the origin of each operand.
fn places(group: &PlannedGroup) -> impl Iterator<Item = isize> {
    let step = &group.steps[0];
    let origin = |operand: &PlannedOperand| match operand.location {
        Location::Arena { origin, .. } => origin,
        _ => 0,
    };
    [step.layer as isize].into_iter().chain(step.inputs.iter().chain(&step.outputs).map(origin))
}

/// How many passes of `length` groups at the start are alike.
fn passes(groups: &[PlannedGroup], forms: &[Option<usize>], length: usize) -> usize {
    let moves = |at: usize| {
        places(&groups[at]).zip(places(&groups[at + length])).map(|(from, to)| to - from)
    };
    let repeats = |&at: &usize| {
        forms[at].is_some()
            && forms[at] == forms[at + length]
            && moves(at).eq(moves(at % length))
            && moves(at).next().is_some_and(|layers| layers >= 0 && Some(layers) == moves(0).next())
    };
    1 + (0..groups.len().saturating_sub(length)).take_while(repeats).count() / length
}

/// The group for `ticks` passes, given the first two.
fn roll(groups: &[PlannedGroup], ticks: usize) -> PlannedGroup {
    let (first, second) = groups.split_at(groups.len() / 2);
    let step = |(group, next): (&PlannedGroup, &PlannedGroup)| {
        let mut step = group.steps[0].clone();
        step.bands.advance = 0;
        for (operand, later) in
            step.inputs.iter_mut().chain(&mut step.outputs).zip(places(next).skip(1))
        {
            if let Location::Arena { origin, drift } = &mut operand.location {
                *drift = later - *origin;
            }
        }
        step
    };
    let layers_per_tick = second[0].first_layer() - first[0].first_layer();
    PlannedGroup {
        ticks,
        layers_per_tick,
        guard: None,
        steps: first.iter().zip(second).map(step).collect(),
    }
}
