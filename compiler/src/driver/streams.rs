//! Finds the form of a streamed graph that shares most between windows, within the budgets.

use super::plans::Failure;
use super::{Options, budget};
use crate::base::Cause;
use crate::ir::{Contents, Graph};
use crate::plan::Solution;
use crate::program::{Audio, Footprint};
use crate::stream::{Hop, Stream, Streamer};
use crate::target::Target;

/// The graph of one run, with its plan.
pub struct Streamed {
    pub graph: Graph,
    pub stream: Stream,
    pub solution: Solution,
    /// The front end's scratch, which shares the arena.
    pub scratch_bytes: usize,
    /// What is kept beside the plan's state.
    pub kept_bytes: usize,
}

pub fn solve(
    graph: &Graph,
    hop: Hop,
    audio: Option<&Audio>,
    options: &Options,
) -> Result<Streamed, Failure> {
    let streamer = Streamer::new(graph, hop, audio.map(|it| it.front_end().features))?;
    let dtype = graph[graph.inputs[0].tensor].dtype;
    let scratch_bytes = audio.map_or(0, |it| it.kernel.scratch_bytes().next_multiple_of(16));
    let more_flash = Footprint::default().with_stream(audio, dtype, options.target).flash_bytes();
    let mut refusals = Vec::new();
    for (graph, stream) in streamer.graphs() {
        graph.check().map_err(|problem| {
            Failure::Other(Cause::Internal(format!("streaming broke the graph: {problem}")))
        })?;
        let kept_bytes = stream.buffer_bytes(dtype) + audio.map_or(0, Audio::state_bytes);
        let left = Options {
            target: Target { streams: true, ..options.target },
            ram_budget: options.ram_budget.map(|bytes| bytes.saturating_sub(kept_bytes)),
            flash_budget: options.flash_budget.map(|bytes| bytes.saturating_sub(more_flash)),
            ..options.clone()
        };
        let (budget, floor) = (
            options.ram_budget.unwrap_or(usize::MAX),
            kept_bytes + state_bytes(&graph) + scratch_bytes,
        );
        refusals.push(match budget::solve(&graph, &left) {
            Ok(solution) if floor <= budget => {
                return Ok(Streamed { graph, stream, solution, scratch_bytes, kept_bytes });
            }
            Ok(_) => Cause::RamBudget {
                budget,
                smallest: floor,
                peak: Vec::new(),
                has_float_ends: false,
            },
            Err(Failure::Other(Cause::RamBudget { smallest, peak, has_float_ends, .. })) => {
                let smallest = floor.max(smallest + kept_bytes);
                Cause::RamBudget { budget, smallest, peak, has_float_ends }
            }
            Err(Failure::Other(Cause::FlashBudget { smallest, .. })) => Cause::FlashBudget {
                budget: options.flash_budget.unwrap_or_default(),
                smallest: smallest + more_flash,
            },
            Err(other) => return Err(other),
        });
    }
    let nearest = refusals.into_iter().min_by_key(|cause| match *cause {
        Cause::FlashBudget { smallest, .. } => (0, smallest),
        Cause::RamBudget { smallest, .. } => (1, smallest),
        _ => (2, 0),
    });
    Err(Failure::Other(nearest.expect("the whole window is always tried")))
}

/// The size of the plan's state.
fn state_bytes(graph: &Graph) -> usize {
    let links = graph.links();
    let kept = graph.tensors.iter().filter(|it| matches!(it.contents, Contents::State(_)));
    kept.filter(|it| !links.consumers[it.id].is_empty())
        .map(|it| it.bytes().next_multiple_of(8))
        .sum()
}
