//! Lowers and plans a graph so that it fits the RAM and flash budgets.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Options, layers};
use crate::base::{Cause, Problem};
use crate::ir::Graph;
use crate::lower::lower;
use crate::plan::{self, Planners, Solution};
use crate::program::{Footprint, TradeOff};
use crate::select::Candidates;
use crate::task::{Goal, Lowered};

/// The prices of a byte of flash that are tried, in cycles. They do not depend on the budget, so the
/// budget that a refusal names works.
const FLASH_PRICES: [f64; 9] = [0.0, 0.125, 1.0, 8.0, 64.0, 512.0, 4096.0, 32768.0, 1e12];
/// The search between two of them ends when they are within this ratio.
const PRICE_STEP: f64 = 1.2;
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

    fn goal(&self, cycles_per_flash_byte: f64) -> Goal {
        let Options { target, aliasing, .. } = *self.options;
        Goal { cycles_per_flash_byte, aliasing, ..Goal::fastest(target) }
    }

    fn lower(&self, goal: Goal) -> Result<Lowered, Failure> {
        lower(self.graph, goal, &self.packed).map_err(Failure::Refused)
    }

    /// The plans for one choice of kernels, the fastest first. If none fits the RAM budget, there is
    /// just the smallest.
    fn attempts(&self, goal: Goal, lowered: Lowered) -> Result<Vec<Attempt>, Failure> {
        let attempt = |solution, peak: &[usize]| Attempt { solution, goal, peak: peak.to_vec() };
        if !self.options.aliasing {
            let solution = Solution { planned: plan::apart(&lowered), lowered: Rc::new(lowered) };
            return Ok(vec![attempt(solution, &[])]);
        }
        let mut planners = Planners::new(lowered)?;
        let balanced = planners.balanced();
        let Some(budget) = self.options.ram_budget else { return Ok(vec![attempt(balanced, &[])]) };
        let (known, peak) = match balanced.ram_bytes() <= budget {
            true => (balanced, Vec::new()),
            false => squeeze(&mut planners, self, goal, balanced)?,
        };
        let fastest = (known.ram_bytes() <= budget).then(|| planners.within(budget, known.clone()));
        Ok(fastest.into_iter().chain([known]).map(|solution| attempt(solution, &peak)).collect())
    }

    /// What a flash budget is held against, or nothing if there is none.
    fn flash_bytes(&self, Solution { lowered, planned }: &Solution) -> usize {
        if self.options.flash_budget.is_none() {
            return 0;
        }
        let mut plan = planned.plan.clone();
        let layers = layers::describe(self.graph, lowered, &mut plan);
        Footprint::of(&plan, &layers, planned.inputs.iter(), self.options.target).flash_bytes()
    }

    /// The plan with the fastest kernels that fits both budgets, found by raising the price of flash.
    fn search(&self) -> Result<Attempt, Failure> {
        let mut tried = Tried::default();
        let prices = &FLASH_PRICES[..self.options.flash_budget.map_or(1, |_| FLASH_PRICES.len())];
        for (index, &price) in prices.iter().enumerate() {
            let Some(mut best) = self.fitting(price, &mut tried)? else { continue };
            let (mut low, mut high) = (prices[index.saturating_sub(1)], price);
            while low > 0.0 && high > PRICE_STEP * low {
                let between = libm::sqrt(low * high);
                match self.fitting(between, &mut tried)? {
                    Some(attempt) => (best, high) = (attempt, between),
                    None => low = between,
                }
            }
            return Ok(best);
        }
        Err(Failure::Other(self.refusal(&tried.misses)))
    }

    /// The fastest plan at `price` that fits both budgets.
    fn fitting(&self, price: f64, tried: &mut Tried) -> Result<Option<Attempt>, Failure> {
        let goal = self.goal(price);
        let lowered = self.lower(goal)?;
        // Most prices give the kernels of another, and planning takes far longer than lowering.
        let mut choice = Vec::from_iter(choices(&lowered));
        if self.options.ram_budget.and(self.options.flash_budget).is_some() {
            choice.extend(choices(&self.lower(Goal { streaming: true, ..goal })?));
        }
        if let Some(known) = tried.by_choice.get(&choice) {
            return Ok(known.clone());
        }
        let mut found = None;
        for attempt in self.attempts(goal, lowered)? {
            let (ram, flash) = (attempt.solution.ram_bytes(), self.flash_bytes(&attempt.solution));
            if self.fits_ram(ram) && self.fits_flash(flash) {
                found = Some(attempt);
                break;
            }
            tried.misses.push(Miss { ram, flash, peak: attempt.peak });
        }
        tried.by_choice.insert(choice, found.clone());
        Ok(found)
    }

    fn fits_ram(&self, bytes: usize) -> bool {
        let Options { aliasing, ram_budget, .. } = *self.options;
        !aliasing || ram_budget.is_none_or(|budget| bytes <= budget)
    }

    fn fits_flash(&self, bytes: usize) -> bool {
        self.options.flash_budget.is_none_or(|budget| bytes <= budget)
    }

    /// Names a budget that works with the other as it is. If both are too small it names the flash,
    /// and the next refusal the RAM that goes with that.
    fn refusal(&self, misses: &[Miss]) -> Cause {
        let within_ram = misses.iter().filter(|miss| self.fits_ram(miss.ram));
        let within_flash = misses.iter().filter(|miss| self.fits_flash(miss.flash));
        match (within_ram.map(|miss| miss.flash).min(), within_flash.min_by_key(|miss| miss.ram)) {
            (None, Some(Miss { ram, peak, .. })) => {
                let nodes = peak.iter().filter_map(|&node| self.graph.nodes.get(node));
                Cause::RamBudget {
                    budget: self.options.ram_budget.unwrap_or_default(),
                    smallest: *ram,
                    peak: nodes.map(|node| node.origin.clone()).collect(),
                }
            }
            (least, _) => Cause::FlashBudget {
                budget: self.options.flash_budget.unwrap_or_default(),
                smallest: least.or(misses.iter().map(|miss| miss.flash).min()).unwrap_or_default(),
            },
        }
    }
}

/// A task's kernel, told apart from others for the same work by its name and its cycles.
type Choice = (&'static str, u64);

fn choices(lowered: &Lowered) -> impl Iterator<Item = Choice> {
    lowered.tasks.iter().map(|task| (task.kernel.name(), task.cycles().to_bits()))
}

/// What a search has planned so far.
#[derive(Default)]
struct Tried {
    /// For each choice of kernels, its fastest plan within the budgets.
    by_choice: HashMap<Vec<Choice>, Option<Attempt>>,
    misses: Vec<Miss>,
}

/// A plan, and what its kernels were chosen for.
#[derive(Clone)]
struct Attempt {
    solution: Solution,
    goal: Goal,
    /// The nodes at the peak of the smallest plan, if that was asked for.
    peak: Vec<usize>,
}

/// The sizes of a plan that is over a budget.
struct Miss {
    ram: usize,
    flash: usize,
    peak: Vec<usize>,
}

/// The plan that `options` ask for.
pub fn solve(graph: &Graph, options: &Options) -> Result<Solution, Failure> {
    let model = Model::new(graph, options, options.ram_budget.or(options.flash_budget).is_some());
    Ok(model.search()?.solution)
}

/// Plans from the smallest to the fastest. Each is faster than those before it.
pub fn trade_offs(graph: &Graph, options: &Options) -> Result<Vec<TradeOff>, Failure> {
    let model = Model::new(graph, options, true);
    let chosen = options.flash_budget.map(|_| model.search()).transpose()?;
    let goal = chosen.as_ref().map_or(model.goal(0.0), |chosen| chosen.goal);
    let mut planners = Planners::new(model.lower(goal)?)?;
    let balanced = planners.balanced();
    let fastest = planners.within(usize::MAX, balanced.clone());
    let (smallest, _) = squeeze(&mut planners, &model, goal, balanced.clone())?;
    let point = |solution: &Solution| {
        model.fits_flash(model.flash_bytes(solution)).then(|| TradeOff {
            ram_bytes: solution.ram_bytes(),
            estimated_cycles: solution.planned.cycles,
        })
    };
    let (low, high) = (smallest.ram_bytes(), balanced.ram_bytes());
    let budgets =
        (1..TRADE_OFFS).map(|step| low + (high - low) * step * step / (TRADE_OFFS * TRADE_OFFS));
    let between = budgets.map(|budget| point(&planners.within(budget, smallest.clone())));
    let ends = [&smallest, &balanced, &fastest].map(point);
    let chosen = chosen.map(|chosen| point(&chosen.solution));
    let mut points: Vec<_> = between.chain(ends).chain(chosen).flatten().collect();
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
    planners.add(model.lower(Goal { streaming: true, ..goal })?)?;
    planners.allow_fusion(balanced.ram_bytes());
    let (smallest, peak) = planners.smallest();
    Ok((std::cmp::min_by_key(balanced, smallest, Solution::ram_bytes), peak))
}
