//! The checker, which shares no reasoning with the planner.
//!
//! It tags every byte with the write that made it. It runs the lowered tasks once with a memory for
//! each buffer, and then replays the plan, band by band, in one arena: each band must find the same
//! tags in its operands.

mod reference;
mod tags;

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;

use dunnock_kernels::base::copy::Slide;
use reference::{Reference, only_moves, value};
use tags::{Run, Tags};

use super::{Location, Plan, Planned, PlannedOperand, PlannedStep};
use crate::task::{BufferId, Home, Lowered, Task, Use};

/// Holds plans to what a lowered model means.
#[derive(Clone)]
pub struct Checker {
    lowered: Rc<Lowered>,
    inputs: Vec<Range<usize>>,
    outputs: Vec<Range<usize>>,
    states: Vec<(BufferId, usize)>,
}

impl Checker {
    /// For plans that keep their inputs, outputs and state where `planned` does.
    pub(crate) fn new(lowered: Rc<Lowered>, planned: &Planned) -> Self {
        let Planned { inputs, outputs, states, .. } = planned.clone();
        Self { lowered, inputs, outputs, states }
    }

    /// Says how `plan` would compute something else than the model, if it would.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        let lowered = &*self.lowered;
        let (reference, done) = (Reference::new(lowered), vec![0..0; lowered.tasks.len()]);
        let mut replay = Replay { lowered, plan, reference, memory: Tags::default(), done };
        let states = self
            .states
            .iter()
            .map(|(buffer, offset)| (plan.arena_bytes + offset, &replay.reference.states[buffer]));
        let (before, after): (Vec<_>, Vec<_>) =
            states.map(|(at, [before, after])| ((at, before.clone()), (at, after.clone()))).unzip();
        let starts =
            |spans: &[Range<usize>]| spans.iter().map(|span| span.start).collect::<Vec<_>>();
        if self.inputs.iter().chain(&self.outputs).any(|span| span.end > plan.arena_bytes) {
            return Err("an input or output lies outside the arena".into());
        }
        for (at, tags) in
            starts(&self.inputs).into_iter().zip(replay.reference.inputs.clone()).chain(before)
        {
            tags.copied(0..usize::MAX, at)
                .into_iter()
                .for_each(|run| replay.memory.write(run.start..run.end, [run]));
        }
        for (index, group) in plan.groups.iter().enumerate() {
            for (tick, step) in
                (0..group.ticks).flat_map(|tick| group.steps.iter().map(move |step| (tick, step)))
            {
                replay
                    .call(step, tick, group.guard)
                    .map_err(|fault| format!("in group {index}, at tick {tick}, {fault}"))?;
            }
        }
        let mut tasks = lowered.tasks.iter().zip(&replay.done);
        if let Some(task) =
            tasks.position(|(task, done)| done.len() != task.units && !only_moves(lowered, task))
        {
            return Err(format!("task {task} does not run in full"));
        }
        let mut results =
            starts(&self.outputs).into_iter().zip(replay.reference.outputs.clone()).chain(after);
        match results.all(|(at, tags)| replay.finds(&tags, 0..usize::MAX, at)) {
            true => Ok(()),
            false => Err("an output or the state ends up overwritten".into()),
        }
    }
}

struct Replay<'a> {
    lowered: &'a Lowered,
    plan: &'a Plan,
    reference: Reference,
    /// The arena, and after it the state.
    memory: Tags,
    /// For each task, the units that have run.
    done: Vec<Range<usize>>,
}

/// What a band touches of an operand.
#[derive(Clone)]
struct Touched {
    /// Counted from the operand's start.
    bytes: Range<usize>,
    /// In memory. Empty for a constant.
    span: Range<usize>,
}

type Verdict = Result<(), &'static str>;

impl Replay<'_> {
    fn call(&mut self, step: &PlannedStep, tick: usize, guard: Option<usize>) -> Verdict {
        let band = step.bands.at(tick);
        if band.is_empty() {
            return Ok(());
        }
        let touch = |operands: &[PlannedOperand]| -> Result<Vec<_>, _> {
            operands.iter().map(|operand| self.touched(operand, tick, &band)).collect()
        };
        let (reads, writes) = (touch(&step.inputs)?, touch(&step.outputs)?);
        let Some(index) = step.task else { return self.slide(step, &writes) };
        let task = &self.lowered.tasks[index];
        if !(self.are_bound(&step.inputs, &task.inputs)
            && self.are_bound(&step.outputs, &task.outputs))
            || guard.is_some() != task.guard.is_some()
        {
            return Err("a step has other operands than its task");
        }
        self.advance(index, band)?;
        check_disjoint(task, &reads, &writes)?;
        if only_moves(self.lowered, task) {
            let runs = self.memory.copied(reads[0].span.clone(), writes[0].span.start);
            self.memory.write(writes[0].span.clone(), runs);
            return Ok(());
        }
        let expected = &self.reference.tasks[index];
        let mut operands =
            expected.inputs.iter().zip(&reads).chain(expected.outputs.iter().zip(&writes));
        let intact = operands
            .all(|(tags, touched)| self.finds(tags, touched.bytes.clone(), touched.span.start));
        if !intact || guard.is_some_and(|guard| !self.finds(&expected.guard, 0..1, guard)) {
            return Err("a kernel reads bytes that were overwritten or are not there yet");
        }
        for (output, Touched { bytes, span }) in writes.into_iter().enumerate() {
            let run = Run {
                start: bytes.start,
                end: bytes.end,
                value: value(index, output),
                byte: bytes.start,
            };
            self.memory.write(span.clone(), [run.moved(bytes.start, span.start)]);
            if self.lowered.buffers[task.outputs[output].view.buffer].home != Home::Scratch {
                self.reference.tasks[index].outputs[output].write(bytes, [run]);
            }
        }
        Ok(())
    }

    fn touched(
        &self,
        operand: &PlannedOperand,
        tick: usize,
        band: &Range<usize>,
    ) -> Result<Touched, &'static str> {
        let (arena, bytes) = (self.plan.arena_bytes, operand.access.span(band));
        let (origin, region) = match operand.location {
            _ if bytes.is_empty() => return Ok(Touched { bytes, span: 0..0 }),
            Location::Constant { .. } => return Ok(Touched { bytes, span: 0..0 }),
            Location::Arena { origin, drift } => (origin + drift * tick as isize, 0..arena),
            Location::State(offset) => {
                ((arena + offset) as isize, arena..arena + self.plan.state.len())
            }
        };
        match bytes.start.checked_add_signed(origin) {
            Some(start) if start >= region.start && start + bytes.len() <= region.end => {
                Ok(Touched { span: start..start + bytes.len(), bytes })
            }
            _ => Err("an operand lies outside its memory"),
        }
    }

    fn are_bound(&self, operands: &[PlannedOperand], uses: &[Use]) -> bool {
        let is_bound = |(operand, used): (&PlannedOperand, &Use)| match (
            operand.location,
            &self.lowered.buffers[used.view.buffer].home,
        ) {
            _ if used.view.bytes == 0 => operand.access.bytes == 0,
            _ if operand.access != used.access => false,
            (Location::Constant { index, offset }, Home::Constant(bytes)) => {
                offset == used.view.offset && Rc::ptr_eq(&self.plan.constants[index].bytes, bytes)
            }
            (Location::Constant { .. }, _) | (_, Home::Constant(_)) => false,
            _ => true,
        };
        operands.len() == uses.len() && operands.iter().zip(uses).all(is_bound)
    }

    /// Each unit must run once, and in order if the task asks for that.
    fn advance(&mut self, task: usize, band: Range<usize>) -> Verdict {
        let (done, task) = (&mut self.done[task], &self.lowered.tasks[task]);
        *done = match band {
            _ if band.end > task.units => return Err("a band lies outside its task"),
            _ if band.start == done.end => done.start..band.end,
            _ if !task.ordered && Range::is_empty(done) => band,
            _ if !task.ordered && band.end == done.start => band.start..done.end,
            _ => return Err("a band runs twice or out of order"),
        };
        Ok(())
    }

    /// Whether memory holds the `bytes` of an operand, from `at` on.
    fn finds(&self, operand: &Tags, bytes: Range<usize>, at: usize) -> bool {
        operand.read(bytes.clone()).all(|run| self.memory.holds(run.moved(bytes.start, at)))
    }

    fn slide(&mut self, step: &PlannedStep, writes: &[Touched]) -> Verdict {
        let (Some(Slide { distance }), [Touched { span, .. }]) =
            ((&*step.kernel as &dyn Any).downcast_ref(), writes)
        else {
            return Err("a step belongs to no task");
        };
        let kept = self.memory.copied(span.start + distance..span.end, span.start);
        self.memory.write(span.clone(), kept);
        Ok(())
    }
}

/// An output shares no byte with another operand, unless the kernel can run in place.
fn check_disjoint(task: &Task, reads: &[Touched], writes: &[Touched]) -> Verdict {
    let meet =
        |a: &Touched, b: &Touched| a.span.start.max(b.span.start) < a.span.end.min(b.span.end);
    for (index, write) in writes.iter().enumerate() {
        let in_place = |read: &Touched, used: &Use| {
            task.in_place
                && index == 0
                && read.span == write.span
                && used.access == task.outputs[0].access
        };
        let mut reads = reads.iter().zip(&task.inputs);
        if reads.any(|(read, used)| meet(read, write) && !in_place(read, used))
            || writes[..index].iter().any(|other| meet(other, write))
        {
            return Err("an output overlaps another operand");
        }
    }
    Ok(())
}
