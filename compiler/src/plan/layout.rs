//! Turns a choice of stages into a plan, by placing their buffers.

use super::cluster::Cluster;
use super::place::{Block, Overlap, place};
use super::search::{Choice, Planner};
use super::single::Banding;
use super::stage::{Stage, assemble};
use super::{Need, Planned, Region};
use crate::task::{BufferId, Home, Task};

/// How much slower than in one band a layer may become, to give placement more freedom.
const CHEAP_BANDS: f64 = 1.01;

/// A block of the arena. It is one buffer, or all the scratch and line buffers of a stage.
struct Item {
    block: Block,
    /// Each buffer with its offset in the block.
    buffers: Vec<(BufferId, usize)>,
    working: bool,
}

impl Planner {
    /// Places the buffers of `choices`, which cover every task in order.
    pub(super) fn lay_out(&self, choices: &[Choice]) -> Planned {
        let lowered = &self.lowered;
        let (mut stages, overlaps): (Vec<_>, Vec<_>) =
            choices.iter().map(|choice| self.draft(choice)).unzip();
        let mut items = self.items(choices, &stages);
        // Small working blocks go first, so that an overlapping output can rest against one.
        items.sort_by_key(|item| {
            (item.block.first, !item.working, std::cmp::Reverse(item.block.bytes))
        });
        let mut item_of = vec![0; lowered.buffers.len()];
        for (index, item) in items.iter().enumerate() {
            item.buffers.iter().for_each(|&(buffer, _)| item_of[buffer] = index);
        }
        let overlaps = overlaps.into_iter().flatten();
        let overlaps = overlaps.map(|overlap| Overlap {
            input: item_of[overlap.input],
            output: item_of[overlap.output],
            ..overlap
        });
        let blocks: Vec<_> = items.iter().map(|item| item.block).collect();
        let goal = choices.iter().map(|choice| choice.need).fold(self.floor, usize::max);
        let (starts, size) =
            place(&blocks, &overlaps.collect::<Vec<_>>(), goal.next_multiple_of(16));

        let mut offsets = vec![0; lowered.buffers.len()];
        for (item, start) in items.iter().zip(&starts) {
            item.buffers.iter().for_each(|&(buffer, offset)| offsets[buffer] = start + offset);
        }
        for (stage, choice) in
            stages.iter_mut().zip(choices).filter(|(_, choice)| choice.first == choice.last)
        {
            *stage =
                self.singles[choice.last].stage(&lowered.tasks[choice.last], lowered, &offsets);
        }
        stages.retain(|stage| !matches!(&stage.steps[..], [(task, _)] if self.copies_onto_itself(task, &offsets)));
        let mut planned = assemble(lowered, &stages, &offsets, size);
        let regions =
            items.iter().zip(starts).map(|(item, start)| self.region(item, start, choices));
        planned.plan.regions = regions.collect();
        planned.needs = choices.iter().flat_map(|choice| self.needs(choice)).collect();
        planned
    }

    fn needs(&self, choice: &Choice) -> impl Iterator<Item = Need> {
        let tasks = &self.lowered.tasks[choice.first..=choice.last];
        let (fused, last) = (tasks.len() > 1, &self.lowered.tasks[choice.last]);
        let (mut bytes, mut width) = (choice.need, choice.width);
        if let Some(banding) = self.tightest(choice).filter(|it| !fused && it.need < bytes) {
            (bytes, width) = (banding.need, banding.width);
        }
        let scratch = tasks.iter().map(|task| self.lowered.scratch_bytes(task)).max();
        let (other_bytes, bands) = (bytes - scratch.unwrap_or(0), last.units.div_ceil(width));
        tasks.iter().map(move |task| Need { node: task.node, other_bytes, bands, fused })
    }

    /// The closest overlap that a lone task can have for next to no more time than was chosen.
    fn tightest(&self, choice: &Choice) -> Option<&Banding> {
        let bandings = &self.singles[choice.last].bandings;
        let affordable = choice.cycles.max(bandings[0].cycles * CHEAP_BANDS);
        bandings.iter().rfind(|banding| banding.cycles <= affordable)
    }

    /// A choice's stage, and how its buffers may overlap. A single task's bands are settled later.
    fn draft(&self, choice: &Choice) -> (Stage, Vec<Overlap>) {
        if choice.first == choice.last {
            let (single, banding) = (&self.singles[choice.last], self.tightest(choice));
            let overlaps =
                single.in_place.iter().copied().chain(banding.and_then(|banding| banding.overlap));
            return (Stage::whole(&self.lowered.tasks[choice.last]), overlaps.collect());
        }
        let mut cluster = Cluster::new(&self.lowered, &self.lifetimes, choice.last, choice.width);
        while cluster.first() > choice.first && cluster.grow().is_ok() {}
        (cluster.stage(), cluster.overlap().into_iter().collect())
    }

    /// The blocks to place. Time 0 is when the inputs are written, and stage `n` runs at `n + 1`.
    fn items(&self, choices: &[Choice], stages: &[Stage]) -> Vec<Item> {
        let time = |&task: &usize| 1 + choices.partition_point(|choice| choice.last < task);
        let mut whole: Vec<_> =
            self.lifetimes.buffers.iter().map(|lifetime| lifetime.in_arena).collect();
        stages.iter().flat_map(|stage| &stage.lines).for_each(|line| whole[line.buffer] = false);
        let buffers = self.lowered.buffers.iter().zip(&self.lifetimes.buffers).enumerate();
        let buffers =
            buffers.filter(|(id, _)| whole[*id]).filter_map(|(id, (buffer, lifetime))| {
                let first = if lifetime.is_input { 0 } else { time(lifetime.users.first()?) };
                let last = if lifetime.is_output {
                    choices.len() + 1
                } else {
                    lifetime.users.last().map_or(0, time)
                };
                let block = Block {
                    bytes: buffer.bytes,
                    alignment: buffer.placement_alignment(),
                    first,
                    last,
                };
                Some(Item { block, buffers: vec![(id, 0)], working: false })
            });
        let working = choices
            .iter()
            .zip(stages)
            .map(|(choice, stage)| self.working_item(choice, stage, time(&choice.last)));
        buffers.chain(working).filter(|item| item.block.bytes > 0).collect()
    }

    /// Packs a stage's scratch and line buffers, of which those that keep nothing share memory.
    fn working_item(&self, choice: &Choice, stage: &Stage, time: usize) -> Item {
        let part = |id: BufferId, bytes, whole_stage| {
            let users = &self.lifetimes[id].users;
            let (first, last) = if whole_stage {
                (choice.first, choice.last)
            } else {
                (users[0], users[users.len() - 1])
            };
            (
                id,
                Block {
                    bytes,
                    alignment: self.lowered.buffers[id].placement_alignment(),
                    first,
                    last,
                },
            )
        };
        let lines = stage.lines.iter().map(|line| part(line.buffer, line.bytes, line.keeps_rows()));
        let outputs = stage.steps.iter().flat_map(|(task, _)| &task.outputs).map(|used| used.view);
        let scratch =
            outputs.filter(|view| self.lowered.buffers[view.buffer].home == Home::Scratch);
        let mut parts: Vec<_> =
            lines.chain(scratch.map(|view| part(view.buffer, view.bytes, false))).collect();
        parts.sort_by_key(|(_, block)| (block.first, std::cmp::Reverse(block.last)));
        let (ids, blocks): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let live = |at| blocks.iter().filter(move |block| (block.first..=block.last).contains(&at));
        let needs = (choice.first..=choice.last)
            .map(|at| live(at).map(|block| block.bytes.next_multiple_of(4)).sum());
        let (offsets, bytes) = place(&blocks, &[], needs.max().unwrap_or(0));
        let alignment = blocks.iter().map(|block| block.alignment).fold(4, usize::max);
        let block = Block { bytes, alignment, first: time, last: time };
        Item { block, buffers: ids.into_iter().zip(offsets).collect(), working: true }
    }

    fn copies_onto_itself(&self, task: &Task, offsets: &[usize]) -> bool {
        let mut addresses = task.views().map(|view| {
            self.lifetimes[view.buffer].in_arena.then(|| offsets[view.buffer] + view.offset)
        });
        task.transfer
            && task.guard.is_none()
            && addresses.next().flatten().is_some_and(|from| addresses.next() == Some(Some(from)))
    }

    fn region(&self, item: &Item, start: usize, choices: &[Choice]) -> Region {
        let Block { bytes, first, last, .. } = item.block;
        let node = |task: usize| self.lowered.tasks[task].node;
        let choice = |time: usize| choices.get(time.wrapping_sub(1));
        let from = choice(first).map_or(0, |choice| node(choice.first));
        let to = choice(last)
            .map_or(if last == 0 { 0 } else { usize::MAX }, |choice| node(choice.last) + 1);
        let name = match choice(first) {
            Some(choice) if item.working && choice.first < choice.last => "line buffers",
            _ => &self.lowered.buffers[item.buffers[0].0].name,
        };
        Region { name: name.to_owned(), span: start..start + bytes, layers: from..to }
    }
}
