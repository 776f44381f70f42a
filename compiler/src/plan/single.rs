//! A task that runs on its own. In bands, its output can overlap the input that it has finished with.

use dunnock_kernels::schedule::Bands;

use super::lifetime::Lifetimes;
use super::place::Overlap;
use super::stage::Stage;
use super::stalls::Stalls;
use super::sweep::Sweep;
use crate::task::{Lowered, Task, Use};

/// The numbers of bands that are tried.
const BAND_COUNTS: [usize; 15] = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];

/// The ways to run one task.
pub struct Single {
    /// The first runs one band. The others are ever slower, and let the output come ever closer.
    pub bandings: Vec<Banding>,
    /// The inputs that output 0 may be the very bytes of.
    pub in_place: Vec<Overlap>,
}

#[derive(Clone, Copy)]
pub struct Banding {
    pub width: usize,
    pub cycles: f64,
    /// The arena bytes in use, at best.
    pub need: usize,
    pub overlap: Option<Overlap>,
}

impl Single {
    pub fn new(lowered: &Lowered, lifetimes: &Lifetimes, index: usize) -> Self {
        let task = &lowered.tasks[index];
        let need = lifetimes.live_bytes[index] + lowered.scratch_bytes(task);
        let whole = Banding { width: task.units, cycles: task.cycles(), need, overlap: None };
        let mut single = Self { bandings: vec![whole], in_place: Vec::new() };
        let Some(output) = fresh_output(task, lifetimes, index) else { return single };
        let bytes = |used: &Use| lowered.buffers[used.view.buffer].bytes;
        let spent = task.inputs.iter().filter(|input| is_spent(task, input, lifetimes, index));
        for input in spent.clone().filter(|input| task.in_place && input.access == output.access) {
            let mut uses =
                task.inputs.iter().filter(|other| other.view.buffer == input.view.buffer);
            if uses.all(|other| other == input) {
                let equal = Some(output.view.offset as isize - input.view.offset as isize);
                let overlap = Overlap {
                    equal,
                    ..Overlap::none(lowered, input.view.buffer, output.view.buffer)
                };
                single.bandings[0].need =
                    single.bandings[0].need.min(need - overlap.saving(lowered));
                single.in_place.push(overlap);
            }
        }
        // Two inputs could ask for opposite directions, so only the largest may overlap.
        if let Some(input) = spent.max_by_key(|input| bytes(input)) {
            let apart = Overlap::none(lowered, input.view.buffer, output.view.buffer);
            let bandings = widths(task).into_iter().filter_map(|width| {
                let overlap = in_bands(task, apart, width)?;
                let stalls = Stalls::default().with(task, width).cycles();
                let (cycles, need) =
                    (task.cost.total(task.units, width) + stalls, need - overlap.saving(lowered));
                Some(Banding { width, cycles, need, overlap: Some(overlap) })
            });
            let mut bandings: Vec<_> = bandings.collect();
            // A cost counts a partial granule as a whole one, so of equals, fewer of those are better.
            let is_ragged = |it: &Banding| !it.width.is_multiple_of(task.cost.granule.max(1));
            bandings.sort_by(|a, b| {
                a.cycles.total_cmp(&b.cycles).then(is_ragged(a).cmp(&is_ragged(b)))
            });
            let mut least = need;
            bandings.retain(|banding| {
                let closer = banding.need < least;
                least = least.min(banding.need);
                closer
            });
            single.bandings.append(&mut bandings);
        }
        single
    }

    /// The fastest stage that the buffers' offsets allow.
    pub fn stage(&self, task: &Task, lowered: &Lowered, offsets: &[usize]) -> Stage {
        let in_place =
            self.in_place.iter().any(|overlap| overlap.equal == Some(overlap.distance(offsets)));
        let mut bandings =
            self.bandings.iter().filter_map(|banding| Some((banding.width, banding.overlap?)));
        let collides = |(_, overlap): (usize, Overlap)| {
            !Overlap::none(lowered, overlap.input, overlap.output).allows(offsets)
        };
        let banded = !in_place && bandings.clone().next().is_some_and(collides);
        let Some((width, overlap)) =
            bandings.find(|(_, overlap)| banded && overlap.allows(offsets))
        else {
            return Stage::whole(task);
        };
        let (units, ticks) = (task.units, task.units.div_ceil(width));
        let bands = match overlap.distance(offsets) >= overlap.above {
            true => Bands { units, first: 0, width, advance: width as isize },
            false => Bands {
                units,
                first: ((ticks - 1) * width) as isize,
                width,
                advance: -(width as isize),
            },
        };
        Stage { ticks, steps: vec![(task.clone(), bands)], lines: Vec::new() }
    }
}

/// Output 0, if its buffer holds nothing before the task and is no other operand of it.
pub fn fresh_output<'a>(task: &'a Task, lifetimes: &Lifetimes, index: usize) -> Option<&'a Use> {
    let output = task.outputs.first()?;
    let uses = task.views().filter(|view| view.buffer == output.view.buffer).count();
    (uses == 1 && lifetimes[output.view.buffer].is_born_at(index)).then_some(output)
}

/// Whether an input's buffer is only read by the task, and by nothing after it.
fn is_spent(task: &Task, input: &Use, lifetimes: &Lifetimes, index: usize) -> bool {
    let mut others = task.outputs.iter().map(|output| output.view).chain(task.guard);
    lifetimes[input.view.buffer].is_dead_after(index)
        && others.all(|view| view.buffer != input.view.buffer)
}

/// Narrows the distance that `apart` demands to what bands of `width` need.
fn in_bands(task: &Task, apart: Overlap, width: usize) -> Option<Overlap> {
    let output = Sweep::new(&task.outputs[0], 0, width)?;
    let (mut above, mut below) = (isize::MIN, isize::MIN);
    for input in task.inputs.iter().filter(|input| input.view.buffer == apart.input) {
        let input = Sweep::new(input, 0, width)?;
        (above, below) = (above.max(output.clearance(input)), below.max(input.clearance(output)));
    }
    Some(Overlap { above, below: if task.ordered { apart.below } else { below }, ..apart })
}

/// Widths that suit the kernel's granule, and widths of whole rows.
fn widths(task: &Task) -> Vec<usize> {
    let multiples = [task.cost.granule.max(1), task.units_per_row()];
    let widths = BAND_COUNTS.iter().flat_map(|&count| {
        multiples.map(|multiple| task.units.div_ceil(count).next_multiple_of(multiple))
    });
    let mut widths: Vec<_> = widths.filter(|&width| width < task.units).collect();
    widths.sort_unstable();
    widths.dedup();
    widths
}
