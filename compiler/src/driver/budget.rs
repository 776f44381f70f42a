//! Lowers and plans a graph so that it fits the RAM and flash budgets.

use std::rc::Rc;

use super::Options;
use crate::base::{Cause, Problem};
use crate::ir::Graph;
use crate::lower::lower;
use crate::plan::{self, Planners, Solution};
use crate::program::TradeOff;
use crate::select::Candidates;
use crate::task::{Goal, Lowered};

/// The least and greatest price of a byte of flash that is tried, in cycles.
const FLASH_PRICES: (f64, f64) = (1.0 / 64.0, 1e12);
/// The points on the curve of RAM against time.
const TRADE_OFFS: usize = 16;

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
struct Model<'a> {
    graph: &'a Graph,
    options: &'a Options,
    /// Empty if the graph is lowered only once.
    packed: Vec<Candidates>,
}

impl<'a> Model<'a> {
    fn new(graph: &'a Graph, options: &'a Options, searches: bool) -> Self {
        let packed =
            graph.nodes.iter().filter(|_| searches).map(|_| Candidates::default()).collect();
        Self { graph, options, packed }
    }

    fn lower(&self, goal: Goal) -> Result<Lowered, Failure> {
        lower(self.graph, goal, &self.packed).map_err(Failure::Refused)
    }
}

/// The plan that `options` ask for.
pub fn solve(graph: &Graph, options: &Options) -> Result<Solution, Failure> {
    let model = Model::new(graph, options, options.ram_budget.or(options.flash_budget).is_some());
    let (goal, lowered) = within_flash(&model)?;
    if !options.aliasing {
        return Ok(Solution { planned: plan::apart(&lowered), lowered: Rc::new(lowered) });
    }
    let mut planners = Planners::new(lowered)?;
    let balanced = planners.balanced();
    let Some(budget) = options.ram_budget else { return Ok(balanced) };
    if balanced.ram_bytes() <= budget {
        return Ok(planners.within(budget, balanced));
    }
    let (smallest, peak) = squeeze(&mut planners, &model, goal, balanced)?;
    if smallest.ram_bytes() > budget {
        let peak =
            peak.iter().filter_map(|&node| Some(graph.nodes.get(node)?.origin.clone())).collect();
        return Err(Failure::Other(Cause::RamBudget {
            budget,
            smallest: smallest.ram_bytes(),
            peak,
        }));
    }
    Ok(planners.within(budget, smallest))
}

/// Plans from the smallest to the fastest. Each is faster than those before it.
pub fn trade_offs(graph: &Graph, options: &Options) -> Result<Vec<TradeOff>, Failure> {
    let model = Model::new(graph, options, true);
    let (goal, lowered) = within_flash(&model)?;
    let mut planners = Planners::new(lowered)?;
    let balanced = planners.balanced();
    let fastest = planners.within(usize::MAX, balanced.clone());
    let (smallest, _) = squeeze(&mut planners, &model, goal, balanced.clone())?;
    let point = |solution: &Solution| TradeOff {
        ram_bytes: solution.ram_bytes(),
        estimated_cycles: solution.planned.cycles,
    };
    let (low, high) = (smallest.ram_bytes(), balanced.ram_bytes());
    let budgets =
        (1..TRADE_OFFS).map(|step| low + (high - low) * step * step / (TRADE_OFFS * TRADE_OFFS));
    let between = budgets.map(|budget| point(&planners.within(budget, smallest.clone())));
    let mut points: Vec<_> = between.chain([&smallest, &balanced, &fastest].map(point)).collect();
    points.sort_by(|a, b| {
        a.ram_bytes.cmp(&b.ram_bytes).then(a.estimated_cycles.total_cmp(&b.estimated_cycles))
    });
    points.dedup_by(|later, earlier| later.estimated_cycles >= earlier.estimated_cycles);
    Ok(points)
}

/// Lets the planners fuse and stream, and returns the smallest plan with the nodes at its peak.
/// That plan does not depend on the RAM budget, so the budget that a refusal names works.
fn squeeze(
    planners: &mut Planners,
    model: &Model<'_>,
    goal: Goal,
    balanced: Solution,
) -> Result<(Solution, Vec<usize>), Failure> {
    let streaming = model.lower(Goal { streaming: true, ..goal })?;
    if model.options.flash_budget.is_none_or(|budget| streaming.constant_bytes() <= budget) {
        planners.add(streaming)?;
    }
    planners.allow_fusion(balanced.ram_bytes());
    let (smallest, peak) = planners.smallest();
    Ok((std::cmp::min_by_key(balanced, smallest, Solution::ram_bytes), peak))
}

/// The fastest kernels whose constants fit, found by raising the price of flash until they do.
fn within_flash(model: &Model<'_>) -> Result<(Goal, Lowered), Failure> {
    let options = model.options;
    let at_price = |cycles_per_flash_byte| {
        let goal = Goal {
            cycles_per_flash_byte,
            aliasing: options.aliasing,
            ..Goal::fastest(options.target)
        };
        model.lower(goal).map(|lowered| (goal, lowered))
    };
    let fastest = at_price(0.0)?;
    let Some(budget) = options.flash_budget.filter(|&budget| fastest.1.constant_bytes() > budget)
    else {
        return Ok(fastest);
    };
    let (mut low, mut high) = FLASH_PRICES;
    let mut best = at_price(high)?;
    if best.1.constant_bytes() > budget {
        let smallest = best.1.constant_bytes().min(fastest.1.constant_bytes());
        return Err(Failure::Other(Cause::FlashBudget { budget, smallest }));
    }
    while high > 1.2 * low {
        let price = libm::sqrt(low * high);
        match at_price(price)? {
            attempt if attempt.1.constant_bytes() <= budget => (best, high) = (attempt, price),
            _ => low = price,
        }
    }
    Ok(best)
}
