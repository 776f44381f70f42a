//! Lowers and plans a graph so that it fits the RAM and flash budgets.

use std::collections::HashMap;

use super::plans::{Choice, Failure, Model, Plans, apart, choices};
use super::{Options, layers};
use crate::base::Cause;
use crate::ir::{Graph, Op};
use crate::passes::ends;
use crate::plan::Solution;
use crate::program::{Footprint, TradeOff, TradeOffs};
use crate::target::Target;
use crate::task::{Goal, Lowered};

/// The prices of a byte of flash that are tried, in cycles. They do not depend on the budget, so the
/// budget that a refusal names works.
const FLASH_PRICES: [f64; 9] = [0.0, 0.125, 1.0, 8.0, 64.0, 512.0, 4096.0, 32768.0, 1e12];
/// The search between two of them ends when they are within this ratio.
const PRICE_STEP: f64 = 1.2;

struct Budgets<'a> {
    model: Model<'a>,
    options: &'a Options,
}

impl Budgets<'_> {
    fn goal(&self, cycles_per_flash_byte: f64) -> Goal {
        let Options { target, aliasing, .. } = *self.options;
        // A model with rings streams by itself.
        let has_rings = self.model.graph.nodes.iter().any(|node| matches!(node.op, Op::Shift(_)));
        let target = Target { streams: target.streams || has_rings, ..target };
        Goal { cycles_per_flash_byte, aliasing, ..Goal::fastest(target) }
    }

    fn fuses(&self) -> bool {
        self.options.aliasing && (self.options.ram_budget.is_some() || self.model.searches())
    }

    /// The plans for one price of flash, the best first. If none fits the RAM budget, there is just
    /// the smallest.
    fn attempts(&self, goal: Goal, mut forms: Vec<Lowered>) -> Result<Vec<Attempt>, Failure> {
        let attempt = |solution| Attempt { solution, goal, peak: Vec::new() };
        if !self.options.aliasing {
            return Ok(vec![attempt(apart(forms.remove(0)))]);
        }
        let plans = Plans::new(&self.model, goal, forms, self.fuses())?;
        let mut solutions = vec![plans.default()?, plans.plain.clone()];
        if let Some(budget) = self.options.ram_budget {
            let (smallest, peak) = plans.smallest().clone();
            solutions.retain(|solution| solution.ram_bytes() <= budget);
            solutions.extend(Some(smallest.clone()).filter(|it| it.ram_bytes() <= budget));
            let Some(known) = solutions.first().cloned() else {
                return Ok(vec![Attempt { peak, ..attempt(smallest) }]);
            };
            solutions.insert(0, plans.within(budget, known)?);
        }
        Ok(solutions.into_iter().map(attempt).collect())
    }

    /// What a flash budget is held against, or nothing if there is none.
    fn flash_bytes(&self, Solution { lowered, planned }: &Solution) -> usize {
        if self.options.flash_budget.is_none() {
            return 0;
        }
        let mut plan = planned.plan.clone();
        let layers = layers::describe(
            self.model.graph,
            lowered,
            &mut plan,
            self.options.target,
            &mut Vec::new(),
        );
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
        let forms = self.model.forms(goal, self.fuses())?;
        // Most prices give the kernels of another, and planning takes far longer than lowering.
        let choice = Vec::from_iter(forms.iter().flat_map(choices));
        if let Some(known) = tried.by_choice.get(&choice) {
            return Ok(known.clone());
        }
        let mut found = None;
        for attempt in self.attempts(goal, forms)? {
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
                let nodes = peak.iter().filter_map(|&node| self.model.graph.nodes.get(node));
                Cause::RamBudget {
                    budget: self.options.ram_budget.unwrap_or_default(),
                    smallest: *ram,
                    peak: nodes.map(|node| node.origin.clone()).collect(),
                    has_float_ends: 2 * ends::largest_floats(self.model.graph) > *ram,
                }
            }
            (least, _) => Cause::FlashBudget {
                budget: self.options.flash_budget.unwrap_or_default(),
                smallest: least.or(misses.iter().map(|miss| miss.flash).min()).unwrap_or_default(),
            },
        }
    }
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
    /// The nodes at the peak of the smallest plan, if that is over the RAM budget.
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
    let model = Model::new(graph, options.ram_budget.or(options.flash_budget).is_some());
    Ok(Budgets { model, options }.search()?.solution)
}

/// The plans that RAM budgets give, with at most so many `between` the smallest and the fastest.
pub fn trade_offs(graph: &Graph, options: &Options, between: usize) -> Result<TradeOffs, Failure> {
    let budgets = Budgets { model: Model::new(graph, true), options };
    let chosen = options.flash_budget.map(|_| budgets.search()).transpose()?;
    let goal = chosen.as_ref().map_or(budgets.goal(0.0), |chosen| chosen.goal);
    let plans = Plans::new(&budgets.model, goal, budgets.model.forms(goal, true)?, true)?;
    let (smallest, default) = (plans.smallest().0.clone(), plans.default()?);
    // Layers that do not hold the peak have room for faster kernels.
    let smallest = plans.within(smallest.ram_bytes(), smallest)?;
    let fastest = plans.within(usize::MAX, default.clone())?;
    let point = |solution: &Solution| {
        budgets.fits_flash(budgets.flash_bytes(solution)).then(|| TradeOff {
            ram_bytes: solution.ram_bytes(),
            estimated_cycles: solution.planned.cycles,
        })
    };
    let (low, high) = (smallest.ram_bytes().min(default.ram_bytes()), fastest.ram_bytes());
    let mut curve = vec![point(&smallest), point(&default), point(&plans.plain), point(&fastest)];
    curve.extend(chosen.map(|chosen| point(&chosen.solution)));
    for step in 1..=between {
        let budget = low + high.saturating_sub(low) * step.pow(2) / (between + 1).pow(2);
        let known = if default.ram_bytes() <= budget { &default } else { &smallest };
        curve.push(point(&plans.within(budget, known.clone())?));
    }
    let mut curve: Vec<_> = curve.into_iter().flatten().collect();
    curve.sort_by(|a, b| {
        a.ram_bytes.cmp(&b.ram_bytes).then(a.estimated_cycles.total_cmp(&b.estimated_cycles))
    });
    curve.dedup_by(|later, earlier| later.estimated_cycles >= earlier.estimated_cycles);
    Ok(TradeOffs { curve, default: point(&default) })
}
