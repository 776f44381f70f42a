//! Memory planning: which tasks run in bands or together, and where every buffer lies.

mod aligned;
mod check;
mod cluster;
mod coalesce;
mod fix;
mod layout;
mod lifetime;
mod place;
mod roll;
mod runner;
mod schedule;
mod search;
mod single;
mod stage;
mod stalls;
mod sweep;

use std::ops::Range;
use std::rc::Rc;

pub use aligned::AlignedBytes;
pub use check::Checker;
pub use schedule::{Constant, Location, Plan, PlannedGroup, PlannedOperand, PlannedStep, Region};
use search::Planner;
use stage::Stage;

use crate::base::{Problem, limits};
use crate::task::{BufferId, Home, Lowered};

/// A plan with the places of the model's inputs and outputs. Its layers are still the graph's nodes.
#[derive(Clone)]
pub struct Planned {
    pub plan: Plan,
    pub inputs: Vec<Range<usize>>,
    pub outputs: Vec<Range<usize>>,
    /// The offset of each state buffer.
    pub states: Vec<(BufferId, usize)>,
    /// One for each task.
    pub needs: Vec<Need>,
    /// With the stalls of a typical chip's flash.
    pub cycles: f64,
}

/// How a task runs in a plan.
#[derive(Clone, Copy)]
pub struct Need {
    pub node: usize,
    /// The arena bytes that are in use beside the scratch.
    pub other_bytes: usize,
    pub bands: usize,
    pub fused: bool,
}

/// A plan, and the model that it was made of.
#[derive(Clone)]
pub struct Solution {
    pub lowered: Rc<Lowered>,
    pub planned: Planned,
}

impl Solution {
    pub fn ram_bytes(&self) -> usize {
        self.planned.plan.ram_bytes()
    }

    /// The better of two plans when no budget is given.
    pub fn or_cheaper(self, other: Self) -> Self {
        let price = |it: &Self| search::price(&it.lowered, it.ram_bytes(), it.planned.cycles);
        if price(&other) < price(&self) { other } else { self }
    }

    pub fn or_faster(self, other: Self) -> Self {
        if other.planned.cycles < self.planned.cycles { other } else { self }
    }
}

/// The plan in which nothing shares memory and every task runs in one band.
pub fn apart(lowered: &Lowered) -> Planned {
    let mut end = 0usize;
    let lifetimes = lifetime::Lifetimes::new(lowered);
    let offsets = lowered.buffers.iter().zip(&lifetimes.buffers).map(|(buffer, lifetime)| {
        let start = end.next_multiple_of(buffer.placement_alignment());
        if lifetime.in_arena || (buffer.home == Home::Scratch && !lifetime.users.is_empty()) {
            end = start + buffer.bytes;
        }
        start
    });
    let offsets: Vec<_> = offsets.collect();
    let stages: Vec<_> = lowered.tasks.iter().map(Stage::whole).collect();
    stage::assemble(lowered, &stages, &offsets, end)
}

/// Planners for one or more forms of a model, of which the best result is taken.
pub struct Planners(Vec<(Rc<Lowered>, Planner)>);

impl Planners {
    pub fn new(lowered: Lowered) -> Result<Self, Problem> {
        let mut planners = Self(Vec::new());
        planners.add(lowered).map(|()| planners)
    }

    /// Adds a form with its copies, and without those that can go. Losing a copy can cost RAM, as
    /// the target is then in use for longer.
    pub fn add(&mut self, lowered: Lowered) -> Result<(), Problem> {
        let pairs = lifetime::Lifetimes::new(&lowered).pairs;
        limits::check(pairs, limits::LIVE_PAIRS, "pairs of tensors in use at the same time")?;
        let source = Rc::new(lowered.clone());
        let forms = coalesce::coalesce(&lowered).into_iter().chain([lowered]);
        self.0.extend(forms.map(|form| (source.clone(), Planner::new(form))));
        if self.pass_rows_on() {
            self.0.retain(|(_, planner)| planner.passes_rows_on);
        }
        Ok(())
    }

    /// Whether an input that arrives by rows is never held whole. Forms that would hold it are dropped.
    pub fn pass_rows_on(&self) -> bool {
        self.0.iter().any(|(_, planner)| planner.passes_rows_on)
    }

    /// Lets the plans that follow fuse layers, where that needs less than `ceiling` bytes and
    /// the last is a node that `may_end` them.
    pub fn allow_fusion(&mut self, ceiling: usize, may_end: &dyn Fn(usize) -> bool) {
        self.0.iter_mut().for_each(|(_, planner)| planner.allow_fusion(ceiling, may_end));
    }

    /// The plan that saves RAM where that costs next to no time.
    pub fn balanced(&self) -> Solution {
        let solutions = self.solutions(|planner| Some(planner.balanced()));
        solutions.reduce(Solution::or_cheaper).expect("there is a form")
    }

    /// The smallest plan, and the nodes that hold its peak.
    pub fn smallest(&self) -> (Solution, Vec<usize>) {
        let solutions = self.0.iter().map(|(lowered, planner)| {
            let (planned, peak) = planner.smallest();
            (Solution { lowered: lowered.clone(), planned }, peak)
        });
        solutions.min_by_key(|(solution, _)| solution.ram_bytes()).expect("there is a form")
    }

    /// The fastest plan that fits `budget`, as `known` does.
    pub fn within(&self, budget: usize, known: Solution) -> Solution {
        self.solutions(|planner| planner.within(budget)).fold(known, Solution::or_faster)
    }

    fn solutions(
        &self,
        plan: impl Fn(&Planner) -> Option<Planned>,
    ) -> impl Iterator<Item = Solution> {
        self.0.iter().filter_map(move |(lowered, planner)| {
            Some(Solution { lowered: lowered.clone(), planned: plan(planner)? })
        })
    }
}
