//! Consecutive tasks that run together, a band of each in turn, so that the tensors between them
//! pass through line buffers. Nothing is computed twice.
//!
//! A cluster grows backwards from its last task. At each tick, an earlier task produces exactly as
//! many bytes as its readers move on by, and runs just far enough ahead to fill their windows.

use dunnock_kernels::base::copy::Slide;
use dunnock_kernels::schedule::{Access, Bands};

use super::lifetime::{Lifetimes, among};
use super::place::Overlap;
use super::single::fresh_output;
use super::stage::{Line, Stage};
use super::stalls::Stalls;
use super::sweep::{Sweep, gcd, lcm};
use crate::task::{BufferId, Cost, Home, Lowered, Task, Use, View};

/// Why a cluster cannot take the task before it.
pub enum Obstacle {
    /// That task's result cannot stream into the cluster.
    Data,
    /// The last task's bands would have to be this many times wider.
    Width(usize),
}

pub struct Cluster<'a> {
    lowered: &'a Lowered,
    lifetimes: &'a Lifetimes,
    last: usize,
    /// From the last task backwards. Tick 0 is the last task's first band.
    members: Vec<Member>,
    lines: Vec<Line>,
    /// Inputs that the cluster is the last to read, each with the clearance that the output needs
    /// below it; `None` if it is not read in a sweep.
    spent: Vec<(BufferId, Option<isize>)>,
    /// The bytes of whole buffers that are live at any point.
    whole_bytes: usize,
    /// The bytes of line buffers that keep rows from tick to tick.
    pub kept_bytes: usize,
    cycles: f64,
    stalls: Stalls,
}

#[derive(Clone, Copy)]
struct Member {
    first: isize,
    width: usize,
    /// The scratch, and the line buffers that keep nothing, while this task runs.
    passing_bytes: usize,
}

impl<'a> Cluster<'a> {
    /// A cluster of the task `last` alone, in bands of `width`: a multiple of its units in a row.
    pub fn new(lowered: &'a Lowered, lifetimes: &'a Lifetimes, last: usize, width: usize) -> Self {
        let (members, lines, spent) = Default::default();
        let whole_bytes = lifetimes.live_bytes[last];
        let mut cluster = Self {
            lowered,
            lifetimes,
            last,
            members,
            lines,
            spent,
            whole_bytes,
            kept_bytes: 0,
            cycles: 0.0,
            stalls: Stalls::default(),
        };
        cluster.join(last, 0, width);
        cluster
    }

    /// The index of the first task.
    pub fn first(&self) -> usize {
        self.last + 1 - self.members.len()
    }

    /// Whether only a part of `buffer` is held at a time.
    pub fn has_line_for(&self, buffer: BufferId) -> bool {
        self.lines.iter().any(|line| line.buffer == buffer)
    }

    /// Takes in the task before the first.
    pub fn grow(&mut self) -> Result<(), Obstacle> {
        let index = self.first().checked_sub(1).ok_or(Obstacle::Data)?;
        let task = &self.lowered.tasks[index];
        let output = self.streamed_output(task, index).ok_or(Obstacle::Data)?;
        let (id, unit_bytes) = (output.view.buffer, output.access.stride);
        let buffer = &self.lowered.buffers[id];
        let Line { start, bytes, rate, .. } = self.demand(id).ok_or(Obstacle::Data)?;
        let row_bytes = unit_bytes.saturating_mul(task.units_per_row());
        let step = lcm(row_bytes, buffer.alignment);
        if !rate.is_multiple_of(step) {
            return Err(Obstacle::Width(step / gcd(step, rate)));
        }
        let end = -(-start - bytes as isize).div_euclid(row_bytes as isize) * row_bytes as isize;
        let first = (end - rate as isize) / unit_bytes as isize;
        let start = start.min(end - rate as isize);
        let start = start - start.rem_euclid(buffer.alignment as isize);
        let line = Line { buffer: id, start, bytes: (end - start) as usize, rate };

        self.spent.retain(|&(buffer, _)| buffer != id);
        self.whole_bytes += self.lifetimes.dying_bytes[index];
        self.join(index, first, rate / unit_bytes);
        if self.lifetimes[id].is_dead_after(self.last) && line.bytes < buffer.bytes {
            self.hold_in(line, index);
        }
        Ok(())
    }

    /// The result of the task `index`, if it is written in a sweep and is all that the task shares
    /// with the cluster, apart from things that both only read.
    fn streamed_output(&self, task: &'a Task, index: usize) -> Option<&'a Use> {
        let output = fresh_output(task, self.lifetimes, index)?;
        let bytes = self.lowered.buffers[output.view.buffer].bytes;
        let none_inside = |tasks: &[usize]| among(tasks, index + 1..=self.last).is_empty();
        let fits = task.guard == self.lowered.tasks[self.last].guard
            && self.lifetimes[output.view.buffer].writers.len() == 1
            && output.access.stride > 0
            && output.access == Access::linear(bytes, output.access.stride)
            && task
                .inputs
                .iter()
                .all(|used| none_inside(&self.lifetimes[used.view.buffer].writers))
            && task.outputs[1..]
                .iter()
                .all(|used| none_inside(&self.lifetimes[used.view.buffer].users));
        fits.then_some(output)
    }

    /// What the members read of a buffer, if they do and all move on by the same amount.
    fn demand(&self, buffer: BufferId) -> Option<Line> {
        let mut demand: Option<Line> = None;
        for &reader in among(&self.lifetimes[buffer].users, self.first()..=self.last) {
            let Member { first, width, .. } = self.members[self.last - reader];
            let uses = self.lowered.tasks[reader].inputs.iter();
            for Use { view, access } in uses.filter(|used| used.view.buffer == buffer) {
                let (per_row, stride) = (access.units_per_row.max(1), access.stride);
                let rate = Some(width / per_row * stride).filter(|&rate| rate > 0)?;
                let start = first / per_row as isize * stride as isize + view.offset as isize
                    - access.padding as isize;
                let end = start + (rate - stride + access.extent) as isize;
                let other = demand.unwrap_or(Line { buffer, start, bytes: 0, rate });
                let (start, end) =
                    (start.min(other.start), end.max(other.start + other.bytes as isize));
                demand = Some(Line { buffer, start, bytes: (end - start) as usize, rate });
                (other.rate == rate).then_some(())?;
            }
        }
        demand
    }

    fn join(&mut self, index: usize, first: isize, width: usize) {
        let task = &self.lowered.tasks[index];
        self.members.push(Member { first, width, passing_bytes: self.lowered.scratch_bytes(task) });
        self.cycles += task.cost.total(task.units, width);
        self.stalls = self.stalls.with(task, width);
        let last = &self.lowered.tasks[self.last];
        let output =
            last.outputs.first().and_then(|used| Sweep::new(used, 0, self.members[0].width));
        for input in task
            .inputs
            .iter()
            .filter(|used| self.lifetimes[used.view.buffer].is_dead_after(self.last))
        {
            // An earlier task has read this tick's band by the time the last one writes.
            let sweep = Sweep::new(input, first, width)
                .map(|sweep| if index == self.last { sweep } else { sweep.next() });
            let clearance = output.zip(sweep).map(|(output, input)| output.clearance(input));
            match self.spent.iter_mut().find(|(buffer, _)| *buffer == input.view.buffer) {
                Some((_, known)) => *known = known.zip(clearance).map(|(a, b)| a.max(b)),
                None => self.spent.push((input.view.buffer, clearance)),
            }
        }
    }

    fn hold_in(&mut self, line: Line, producer: usize) {
        let bytes = self.lowered.buffers[line.buffer].bytes;
        self.whole_bytes -= bytes;
        if line.keeps_rows() {
            self.kept_bytes += line.bytes.next_multiple_of(4);
            self.cycles += slide_cost(self.lowered, &line).total(bytes.div_ceil(line.rate), 1);
        } else {
            let reader =
                self.lifetimes[line.buffer].users.last().map_or(producer, |&reader| reader);
            let members = &mut self.members[self.last - reader..];
            members
                .iter_mut()
                .for_each(|member| member.passing_bytes += line.bytes.next_multiple_of(4));
        }
        self.lines.push(line);
    }

    /// How the last task's output may overlap the input that this saves most on.
    pub fn overlap(&self) -> Option<Overlap> {
        let last = &self.lowered.tasks[self.last];
        let output = fresh_output(last, self.lifetimes, self.last)?.view.buffer;
        let overlaps = self.spent.iter().filter_map(|&(input, clearance)| {
            let written =
                !among(&self.lifetimes[input].writers, self.first()..=self.last).is_empty();
            let guards = last.guard.is_some_and(|guard| guard.buffer == input);
            let above = clearance.filter(|_| !written && !guards)?;
            Some(Overlap { above, ..Overlap::none(self.lowered, input, output) })
        });
        overlaps.max_by_key(|overlap| overlap.saving(self.lowered))
    }

    pub fn cycles(&self) -> f64 {
        self.cycles + self.stalls.cycles()
    }

    /// The arena bytes in use, at best.
    pub fn need(&self) -> usize {
        let passing = self.members.iter().map(|member| member.passing_bytes).max().unwrap_or(0);
        let saving = self.overlap().map_or(0, |overlap| overlap.saving(self.lowered));
        self.whole_bytes + self.kept_bytes + passing - saving
    }

    pub fn stage(&self) -> Stage {
        // The earlier tasks run ahead, so they start some ticks before the last.
        let ticks_to = |unit: isize, width: usize| -(-unit).div_euclid(width as isize);
        let ahead = self
            .members
            .iter()
            .map(|member| ticks_to(member.first, member.width))
            .max()
            .unwrap_or(0);
        let tasks = self.lowered.tasks[self.first()..=self.last].iter();
        let steps =
            tasks.zip(self.members.iter().rev()).map(|(task, &Member { first, width, .. })| {
                let advance = width as isize;
                (
                    task.clone(),
                    Bands { units: task.units, first: first - ahead * advance, width, advance },
                )
            });
        let mut steps: Vec<_> = steps.collect();
        let end = |bands: &Bands| ticks_to(bands.units as isize - bands.first, bands.width);
        let ticks = steps.iter().map(|(_, bands)| end(bands)).max().unwrap_or(0) as usize;
        let lines = self
            .lines
            .iter()
            .rev()
            .map(|line| Line { start: line.start - ahead * line.rate as isize, ..*line });
        let lines: Vec<_> = lines.collect();
        for line in lines.iter().filter(|line| line.keeps_rows()) {
            let mut users =
                self.lifetimes[line.buffer].users.iter().map(|task| &steps[task - self.first()]);
            let Some((producer, bands)) = users.next() else { continue };
            let start = -bands.first / bands.advance;
            let units =
                (users.map(|(_, bands)| end(bands) - 1).max().unwrap_or(0) - start).max(0) as usize;
            let view = View { buffer: line.buffer, offset: 0, bytes: line.bytes };
            let slide =
                Task::new(Slide { distance: line.rate }, units, slide_cost(self.lowered, line));
            let task =
                Task { node: producer.node, guard: producer.guard, ..slide.write(view.whole()) };
            steps.push((task, Bands { units, first: -start, width: 1, advance: 1 }));
        }
        steps.retain(|(task, _)| task.units > 0);
        Stage { ticks, steps, lines }
    }
}

/// What it takes, at the end of a tick, to move a line buffer's kept rows to its front.
fn slide_cost(lowered: &Lowered, line: &Line) -> Cost {
    let kept = line.bytes - line.rate;
    let per_unit =
        Task::CYCLES_PER_COPIED_BYTE * kept as f64 + 30.0 * kept.div_ceil(line.rate) as f64;
    Cost { per_band: lowered.call_cycles, per_unit, granule: 1 }
}

impl Lowered {
    pub(super) fn scratch_bytes(&self, task: &Task) -> usize {
        let scratch =
            task.outputs.iter().filter(|used| self.buffers[used.view.buffer].home == Home::Scratch);
        scratch.map(|used| used.view.bytes.next_multiple_of(4)).sum()
    }
}

impl Task {
    /// The fewest units that are whole rows of every operand.
    pub(super) fn units_per_row(&self) -> usize {
        let uses = self.inputs.iter().chain(&self.outputs);
        uses.fold(1, |units, used| lcm(units, used.access.units_per_row.max(1)))
    }
}
