//! The plans of a graph at one price of flash: the default, the smallest, and the fastest in some RAM.
//!
//! Kernels are chosen before there is a plan, so at first they are lean. Each node is then lowered
//! again with the scratch that the plan leaves for it.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::base::{Cause, Problem, limits};
use crate::ir::Graph;
use crate::lower::lower;
use crate::plan::{Planners, Solution};
use crate::select::Candidates;
use crate::task::{Goal, Lowered, Room};

/// The arenas in which the default tries roomier kernels, in eighths of what the lean ones take.
const EIGHTHS: [usize; 5] = [8, 9, 10, 12, 16];

/// Why a graph has no plan.
pub enum Failure {
    Refused(Vec<Problem>),
    Other(Cause),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Refused(vec![problem])
    }
}

/// A graph that can be lowered for several goals.
pub struct Model<'a> {
    pub graph: &'a Graph,
    /// Empty if the graph is lowered only once.
    packed: Vec<Candidates>,
}

impl<'a> Model<'a> {
    pub fn new(graph: &'a Graph, has_budget: bool) -> Self {
        let searches = has_budget || graph.nodes.len() <= limits::SEARCHED_LAYERS;
        let packed = graph.nodes.iter().filter(|_| searches).map(|_| Candidates::default());
        Self { graph, packed: packed.collect() }
    }

    pub fn lower(&self, goal: Goal, rooms: &[Room]) -> Result<Lowered, Failure> {
        lower(self.graph, goal, &self.packed, rooms).map_err(Failure::Refused)
    }

    /// The graph with lean kernels and, if `fuses` and they differ, with those that suit fusing.
    pub fn forms(&self, goal: Goal, fuses: bool) -> Result<Vec<Lowered>, Failure> {
        let mut forms = vec![self.lower(goal, &[])?];
        if fuses {
            let streaming = self.lower(Goal { streaming: true, ..goal }, &[])?;
            forms.extend(Some(streaming).filter(|it| choices(it) != choices(&forms[0])));
        }
        Ok(forms)
    }

    /// Whether the default plan is sought among fused ones and roomier kernels too.
    pub fn searches(&self) -> bool {
        self.graph.nodes.len() <= limits::SEARCHED_LAYERS
    }
}

/// A task's kernel, told apart from others for the same work by its name and its cycles.
pub type Choice = (&'static str, u64);

pub fn choices(lowered: &Lowered) -> Vec<Choice> {
    lowered.tasks.iter().map(|task| (task.kernel.name(), task.cycles().to_bits())).collect()
}

pub struct Plans<'a> {
    model: &'a Model<'a>,
    goal: Goal,
    planners: Planners,
    /// The plan with lean kernels and nothing fused, which takes the least flash.
    pub plain: Solution,
    /// The kernels that suit fusing, if layers may be fused.
    streaming: Option<Vec<Choice>>,
    smallest: OnceCell<(Solution, Vec<usize>)>,
}

impl<'a> Plans<'a> {
    /// Takes the model's [forms](Model::forms).
    pub fn new(
        model: &'a Model<'a>,
        goal: Goal,
        mut forms: Vec<Lowered>,
        fuses: bool,
    ) -> Result<Self, Failure> {
        let streaming = forms.last().filter(|_| fuses).map(choices);
        let mut planners = Planners::new(forms.remove(0))?;
        let (mut plain, passed_on) = (planners.balanced(), planners.pass_rows_on());
        if fuses {
            forms.into_iter().try_for_each(|form| planners.add(form))?;
            if planners.pass_rows_on() != passed_on {
                plain = planners.balanced();
            }
            planners.allow_fusion(plain.ram_bytes(), &|_| true);
        }
        Ok(Self { model, goal, planners, plain, streaming, smallest: OnceCell::new() })
    }

    /// The plan that saves RAM where that costs next to no time, and time where that costs little RAM.
    pub fn default(&self) -> Result<Solution, Failure> {
        if !self.model.searches() {
            return Ok(self.plain.clone());
        }
        let lean = self.plain.clone().or_cheaper(self.planners.balanced());
        let (mut best, mut tried) = (lean.clone(), choices(&lean.lowered));
        for eighths in EIGHTHS {
            let ram_bytes = lean.ram_bytes() * eighths / 8;
            if let Some(planners) = self.roomier(&lean, ram_bytes, &mut tried)? {
                best = best.or_cheaper(planners.balanced());
            }
        }
        Ok(best)
    }

    /// The smallest plan with the nodes at its peak. It depends on no budget, so the budget that a
    /// refusal names works.
    pub fn smallest(&self) -> &(Solution, Vec<usize>) {
        self.smallest.get_or_init(|| {
            let smallest = [Some(self.planners.smallest()), self.smallest_by_single_rows()];
            let smallest = smallest.into_iter().flatten().min_by_key(|(it, _)| it.ram_bytes());
            let (smallest, peak) = smallest.expect("there is a first");
            (std::cmp::min_by_key(self.plain.clone(), smallest, Solution::ram_bytes), peak)
        })
    }

    /// Only the tightest budgets gain from these kernels, so no other plan is sought among them.
    fn smallest_by_single_rows(&self) -> Option<(Solution, Vec<usize>)> {
        let streaming = self.streaming.as_ref()?;
        let goal = Goal { streaming: true, single_rows: true, ..self.goal };
        let lowered = self.model.lower(goal, &[]).ok().filter(|it| choices(it) != *streaming)?;
        let mut planners = Planners::new(lowered).ok().filter(|it| self.admits(it))?;
        planners.allow_fusion(self.plain.ram_bytes(), &|_| true);
        Some(planners.smallest())
    }

    /// The fastest plan within `budget`, which `known` fits.
    pub fn within(&self, budget: usize, known: Solution) -> Result<Solution, Failure> {
        let lean = self.planners.within(budget, known);
        Ok(match self.roomier(&lean, budget, &mut choices(&lean.lowered))? {
            Some(planners) => planners.within(budget, lean),
            None => lean,
        })
    }

    /// Planners for the fastest kernels whose scratch fits `ram_bytes` if all else stays as in
    /// `solution`, unless those are the kernels that were `tried` last.
    fn roomier(
        &self,
        Solution { lowered, planned }: &Solution,
        ram_bytes: usize,
        tried: &mut Vec<Choice>,
    ) -> Result<Option<Planners>, Failure> {
        let (arena, nodes) = (ram_bytes - planned.plan.state.len(), self.model.graph.nodes.len());
        // Outputs that are constants are copied by a node past the last.
        let mut rooms = vec![Room { scratch_bytes: arena, bands: 1 }; nodes + 1];
        let mut fused = vec![false; nodes + 1];
        for need in &planned.needs {
            let room = &mut rooms[need.node];
            room.scratch_bytes = room.scratch_bytes.min(arena.saturating_sub(need.other_bytes));
            room.bands = room.bands.max(need.bands);
            fused[need.node] |= need.fused;
        }
        let roomier =
            self.model.lower(Goal { streaming: lowered.streaming, ..self.goal }, &rooms)?;
        if std::mem::replace(tried, choices(&roomier)) == *tried {
            return Ok(None);
        }
        let mut planners = Planners::new(roomier)?;
        planners.allow_fusion(ram_bytes, &|node| fused[node]);
        Ok(Some(planners).filter(|it| self.admits(it)))
    }

    /// Other kernels must not make a plan gather an input that arrives by rows.
    fn admits(&self, others: &Planners) -> bool {
        others.pass_rows_on() || !self.planners.pass_rows_on()
    }
}

/// The plan in which nothing shares memory.
pub fn apart(lowered: Lowered) -> Solution {
    Solution { planned: crate::plan::apart(&lowered), lowered: Rc::new(lowered) }
}
