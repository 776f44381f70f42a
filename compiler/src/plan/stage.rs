//! A schedule whose buffers have no addresses yet, and how it becomes a [`Plan`].

use std::collections::HashMap;
use std::ops::Range;

use dunnock_kernels::schedule::{Access, Bands, Pace};

use super::stalls::Stalls;
use super::{Constant, Location, Plan, Planned, PlannedGroup, PlannedOperand, PlannedStep};
use crate::task::{BufferId, Home, Lowered, Task, Use, View};

/// Tasks that run together, band by band.
#[derive(Clone)]
pub struct Stage {
    pub ticks: usize,
    pub steps: Vec<(Task, Bands)>,
    /// The buffers of which only a few rows are held at a time.
    pub lines: Vec<Line>,
}

/// The part of a buffer that is held at each tick.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub buffer: BufferId,
    /// The first byte held at tick 0, which may lie before the buffer.
    pub start: isize,
    pub bytes: usize,
    /// How far the held part moves each tick.
    pub rate: usize,
}

impl Line {
    /// Whether some rows stay from one tick to the next.
    pub fn keeps_rows(&self) -> bool {
        self.bytes > self.rate
    }
}

impl Stage {
    /// A task that runs on its own, in one band.
    pub fn whole(task: &Task) -> Self {
        Self { ticks: 1, steps: vec![(task.clone(), Bands::all(task.units))], lines: Vec::new() }
    }

    pub fn cycles(&self) -> f64 {
        let cycles =
            self.steps.iter().map(|(task, bands)| task.cost.total(task.units, bands.width));
        let tasks = self.steps.iter().filter(|(task, _)| task.id.is_some());
        let stalls =
            tasks.fold(Stalls::default(), |sum, (task, bands)| sum.with(task, bands.width));
        cycles.sum::<f64>() + stalls.cycles()
    }
}

/// Makes the plan, given the arena offset of every buffer that is used.
pub fn assemble(
    lowered: &Lowered,
    stages: &[Stage],
    offsets: &[usize],
    arena_bytes: usize,
) -> Planned {
    let plan = Plan { arena_bytes: arena_bytes.next_multiple_of(16), ..Plan::default() };
    let mut assembler = Assembler { lowered, offsets, plan, outside: HashMap::new() };
    for stage in stages {
        let guard = stage.steps[0].0.guard.map(|guard| offsets[guard.buffer] + guard.offset);
        let steps =
            stage.steps.iter().map(|(task, bands)| assembler.step(task, *bands, &stage.lines));
        let steps = steps.collect();
        assembler.plan.groups.push(PlannedGroup {
            ticks: stage.ticks,
            layers_per_tick: 0,
            guard,
            steps,
        });
    }
    let span = |view: &View| -> Range<usize> {
        let start = if view.bytes == 0 { 0 } else { offsets[view.buffer] + view.offset };
        start..start + view.bytes
    };
    let mut states: Vec<_> = assembler.outside.into_iter().collect();
    states.retain(|&(buffer, _)| matches!(lowered.buffers[buffer].home, Home::State(_)));
    states.sort_unstable();
    Planned {
        states,
        needs: Vec::new(),
        plan: assembler.plan,
        inputs: lowered.inputs.iter().map(span).collect(),
        outputs: lowered.outputs.iter().map(span).collect(),
        cycles: stages.iter().map(Stage::cycles).sum(),
    }
}

struct Assembler<'a> {
    lowered: &'a Lowered,
    offsets: &'a [usize],
    plan: Plan,
    /// The index of each constant, and the offset of each state.
    outside: HashMap<BufferId, usize>,
}

impl Assembler<'_> {
    fn step(&mut self, task: &Task, bands: Bands, lines: &[Line]) -> PlannedStep {
        // A multiply-accumulate takes up to this long in a tuned kernel. Slower work counts more.
        const CYCLES_PER_MAC: f64 = 2.5;
        // A step that the planner added works on a line buffer itself, not on its tensor.
        let lines = if task.id.is_some() { lines } else { &[] };
        let work = (task.macs as f64 / task.units as f64).max(task.cost.per_unit / CYCLES_PER_MAC);
        let [inputs, outputs] = [&task.inputs, &task.outputs]
            .map(|uses| uses.iter().map(|used| self.operand(used, task.node, lines)).collect());
        PlannedStep {
            layer: task.node,
            task: task.id,
            kernel: task.kernel.clone(),
            bands,
            pace: Pace {
                work: (work.ceil() as usize).clamp(1, 1 << 30),
                granule: task.cost.granule.max(1),
            },
            inputs,
            outputs,
            result: task.result,
            cycles: task.cost.total(task.units, bands.width),
        }
    }

    fn operand(
        &mut self,
        &Use { view, access }: &Use,
        layer: usize,
        lines: &[Line],
    ) -> PlannedOperand {
        if view.bytes == 0 {
            let location = Location::Arena { origin: 0, drift: 0 };
            return PlannedOperand { location, access: Access::whole(0) };
        }
        let (plan, outside) = (&mut self.plan, self.outside.entry(view.buffer));
        let location = match &self.lowered.buffers[view.buffer].home {
            Home::Constant(bytes) => {
                let index = *outside.or_insert_with(|| {
                    plan.constants.push(Constant { layer, bytes: bytes.clone() });
                    plan.constants.len() - 1
                });
                Location::Constant { index, offset: view.offset }
            }
            Home::State(bytes) => {
                let start = *outside.or_insert_with(|| {
                    let start = plan.state.len();
                    plan.state.extend_from_slice(bytes);
                    plan.state.resize(plan.state.len().next_multiple_of(8), 0);
                    start
                });
                Location::State(start + view.offset)
            }
            Home::Arena | Home::Scratch => {
                let origin = (self.offsets[view.buffer] + view.offset) as isize;
                match lines.iter().find(|line| line.buffer == view.buffer) {
                    Some(line) => Location::Arena {
                        origin: origin - line.start,
                        drift: -(line.rate as isize),
                    },
                    None => Location::Arena { origin, drift: 0 },
                }
            }
        };
        PlannedOperand { location, access }
    }
}
