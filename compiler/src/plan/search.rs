//! Chooses how each task runs: alone in bands of some width, or in a cluster.
//!
//! Every choice has an estimate of its time and of the arena that it needs. For a limit on the
//! arena, dynamic programming gives the fastest sequence of choices that each stay within it.

use super::Planned;
use super::cluster::{Cluster, Obstacle};
use super::lifetime::Lifetimes;
use super::single::Single;
use crate::task::Lowered;

/// The most tasks in a cluster.
const CLUSTER_TASKS: usize = 40;
/// The most bands of a cluster's last task.
const CLUSTER_TICKS: usize = 1024;
/// The steps from the least RAM to the most in which a plan without a budget is sought.
const LIMITS: usize = 32;

/// The tasks `first..=last` as one stage, with the last in bands of `width`.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub first: usize,
    pub last: usize,
    pub width: usize,
    pub need: usize,
    pub cycles: f64,
}

pub struct Planner {
    pub(super) lowered: Lowered,
    pub(super) lifetimes: Lifetimes,
    pub(super) singles: Vec<Single>,
    /// The bytes of all inputs or of all outputs, below which no plan goes.
    pub(super) floor: usize,
    /// By last task.
    choices: Vec<Vec<Choice>>,
    /// Whether an input that arrives by rows passes through a line buffer, as it then does in every plan.
    pub(super) passes_rows_on: bool,
}

/// What a plan costs when no budget is given.
pub fn price(lowered: &Lowered, ram_bytes: usize, cycles: f64) -> f64 {
    // The stack is there whatever the plan, so the last few bytes are worth little.
    libm::log(ram_bytes as f64 + 512.0) + lowered.time_weight * libm::log(cycles + 1.0)
}

impl Planner {
    pub fn new(lowered: Lowered) -> Self {
        let lifetimes = Lifetimes::new(&lowered);
        let singles: Vec<_> =
            (0..lowered.tasks.len()).map(|task| Single::new(&lowered, &lifetimes, task)).collect();
        let choices = singles.iter().enumerate().map(|(task, single)| {
            let bandings = single.bandings.iter();
            bandings
                .map(|way| Choice {
                    first: task,
                    last: task,
                    width: way.width,
                    need: way.need,
                    cycles: way.cycles,
                })
                .collect()
        });
        let buffers = lowered.buffers.iter().zip(&lifetimes.buffers);
        let inputs =
            buffers.filter(|(_, lifetime)| lifetime.is_input).map(|(buffer, _)| buffer.bytes);
        let floor = inputs.sum::<usize>().max(lifetimes.live_bytes[lowered.tasks.len()]);
        let choices = choices.collect();
        let mut planner =
            Self { choices, lowered, lifetimes, singles, floor, passes_rows_on: false };
        if planner.lowered.by_rows {
            planner.pass_rows_on();
        }
        planner
    }

    /// Leaves no way to hold the received input whole, if there is another.
    fn pass_rows_on(&mut self) {
        self.passes_rows_on = true;
        let tasks = 1..self.lowered.tasks.len().min(CLUSTER_TASKS);
        let clusters = tasks.flat_map(|last| self.clusters(last, usize::MAX));
        // Longer ones wait for `allow_fusion`, as they take more flash.
        let mut clusters = clusters.filter(|choice| choice.first == 0).peekable();
        let shortest = clusters.peek().map(|choice| choice.last);
        let clusters = Vec::from_iter(clusters.take_while(|it| Some(it.last) == shortest));
        self.passes_rows_on = shortest.is_some();
        if let Some(last) = shortest {
            self.choices[0].clear();
            self.choices[last].extend(clusters);
        }
    }

    /// Adds the clusters that need less than `ceiling` bytes, and end in a node that `may_end` one.
    pub fn allow_fusion(&mut self, ceiling: usize, may_end: &dyn Fn(usize) -> bool) {
        for (last, task) in self.lowered.tasks.iter().enumerate() {
            if may_end(task.node) {
                let clusters = self.clusters(last, ceiling);
                self.choices[last].extend(clusters);
            }
        }
    }

    /// The clusters that end in the task `last` and need less than `ceiling` bytes.
    fn clusters(&self, last: usize, ceiling: usize) -> Vec<Choice> {
        let (task, mut found) = (&self.lowered.tasks[last], Vec::new());
        let received = self.lowered.received().filter(|_| self.passes_rows_on);
        let row = task.units_per_row();
        let doubling = std::iter::successors(Some(row), |width| width.checked_mul(2));
        let mut widths: Vec<_> =
            doubling.take_while(|&width| width < task.units).chain([3 * row]).collect();
        let mut tried = 0;
        while let Some(&width) = widths.get(tried) {
            tried += 1;
            if !(2..=CLUSTER_TICKS).contains(&task.units.div_ceil(width)) {
                continue;
            }
            let mut cluster = Cluster::new(&self.lowered, &self.lifetimes, last, width);
            while last - cluster.first() + 1 < CLUSTER_TASKS && cluster.kept_bytes < ceiling {
                match cluster.grow() {
                    Ok(()) => {
                        let (first, need, cycles) =
                            (cluster.first(), cluster.need(), cluster.cycles());
                        let holds_input = first == 0
                            && received.is_some_and(|rows| !cluster.has_line_for(rows.buffer));
                        if need < ceiling && !holds_input {
                            found.push(Choice { first, last, width, need, cycles });
                        }
                    }
                    Err(Obstacle::Width(factor)) => {
                        let wider = [1, 2, 3]
                            .map(|times| width.saturating_mul(factor).saturating_mul(times));
                        for wider in wider.into_iter().filter(|&wider| wider < task.units) {
                            if !widths.contains(&wider) && widths.len() < 32 {
                                widths.push(wider);
                            }
                        }
                        break;
                    }
                    Err(Obstacle::Data) => break,
                }
            }
        }
        found
    }

    /// The least limit for which there is a sequence of choices.
    fn least_need(&self) -> usize {
        let mut needs = vec![self.floor];
        for choices in &self.choices {
            let need = choices.iter().map(|choice| choice.need.max(needs[choice.first])).min();
            needs.push(need.unwrap_or(usize::MAX));
        }
        needs[self.choices.len()]
    }

    /// The fastest choices that each need at most `limit`, which is the least need or more.
    fn fastest(&self, limit: usize) -> Vec<Choice> {
        let mut best: Vec<(f64, Option<&Choice>)> = vec![(0.0, None)];
        for choices in &self.choices {
            let fitting = choices.iter().filter(|choice| choice.need <= limit);
            let totals = fitting.map(|choice| (best[choice.first].0 + choice.cycles, Some(choice)));
            best.push(totals.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, None)));
        }
        let backwards =
            std::iter::successors(best[self.choices.len()].1, |choice| best[choice.first].1);
        let mut choices: Vec<_> = backwards.copied().collect();
        choices.reverse();
        choices
    }

    fn peak(&self, choices: &[Choice]) -> usize {
        choices.iter().map(|choice| choice.need).fold(self.floor, usize::max)
    }

    /// The plan that saves RAM where that costs next to no time.
    pub fn balanced(&self) -> Planned {
        let (least, most) = (self.least_need(), self.peak(&self.fastest(usize::MAX)));
        let limits = (0..=LIMITS).map(|step| least + (most - least) * step.pow(2) / LIMITS.pow(2));
        let priced = limits.map(|limit| self.fastest(limit)).map(|choices| {
            (
                price(
                    &self.lowered,
                    self.peak(&choices),
                    choices.iter().map(|choice| choice.cycles).sum(),
                ),
                choices,
            )
        });
        self.lay_out(&priced.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1)
    }

    /// The plan with the least need, and the nodes of its neediest stage.
    pub fn smallest(&self) -> (Planned, Vec<usize>) {
        let choices = self.fastest(self.least_need());
        let peak = self.peak(&choices);
        let neediest = choices.iter().filter(|choice| choice.need == peak).take(1);
        let mut nodes: Vec<_> = neediest
            .flat_map(|choice| &self.lowered.tasks[choice.first..=choice.last])
            .map(|task| task.node)
            .collect();
        nodes.dedup();
        (self.lay_out(&choices), nodes)
    }

    /// The fastest plan found whose arena and state fit `budget`.
    pub fn within(&self, budget: usize) -> Option<Planned> {
        let (least, mut limit) = (self.least_need(), budget);
        // Placement can need more than the estimate, and the state comes on top.
        for _ in 0..8 {
            let choices = (limit >= least).then(|| self.fastest(limit))?;
            let planned = self.lay_out(&choices);
            let Some(excess @ 1..) = planned.plan.ram_bytes().checked_sub(budget) else {
                return Some(planned);
            };
            let peak = self.peak(&choices);
            limit = (peak > least).then(|| peak.saturating_sub(excess).max(least))?;
        }
        None
    }
}
