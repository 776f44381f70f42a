//! Works back from the outputs to the rows that a hop computes, and those that rings keep.
//!
//! If a tensor's stride does not divide the hop, the rows of one window lie between those of the next.
//! Together they make a *fine* grid, on which the rows of one window are several *phases* apart.

use std::ops::Range;

use super::taps::Taps;
use super::timeline::{Timeline, Timelines};
use crate::ir::{Graph, Op, TensorId};

/// So many are quicker to pass in again than to keep in a ring.
const MOST_OLD_FRAMES: usize = 8;

/// Consecutive rows of the window, or of the fine grid. Both count from the window's first.
#[derive(Clone, Debug)]
pub struct Rows {
    pub range: Range<usize>,
    /// Never set where both are the same.
    pub fine: bool,
}

/// What a hop does about one tensor.
#[derive(Clone, Default)]
pub struct Work {
    pub computed: Vec<Rows>,
    pub ring: Option<Ring>,
}

/// Rows of the fine grid.
#[derive(Clone)]
pub struct Ring {
    pub held: Range<usize>,
    /// Those that move on at each hop. The others see padding.
    pub kept: Range<usize>,
}

/// How a tensor's rows lie on its fine grid.
#[derive(Clone, Copy)]
pub struct Grid {
    pub phases: usize,
    /// The rows that each hop adds.
    pub new: usize,
}

impl Grid {
    /// The stretch of the fine grid from the first of `rows` to the last.
    pub fn span(self, Rows { range, fine }: &Rows) -> Range<usize> {
        if *fine {
            range.clone()
        } else {
            range.start * self.phases..(range.end - 1) * self.phases + 1
        }
    }

    fn fine(self, range: Range<usize>) -> Rows {
        Rows { range, fine: self.phases > 1 }
    }
}

/// What a node reads for some of its rows.
pub struct Reading {
    /// On the grid of those rows.
    pub taps: Taps,
    /// It may be empty.
    pub rows: Rows,
    pub padding: [usize; 2],
}

pub struct Demands<'a> {
    pub timelines: &'a Timelines,
    hop: usize,
    /// For each tensor.
    pub work: Vec<Work>,
}

impl<'a> Demands<'a> {
    pub fn new(graph: &Graph, timelines: &'a Timelines, hop: usize) -> Self {
        let mut this = Self { timelines, hop, work: vec![Work::default(); graph.tensors.len()] };
        let mut wanted = vec![Vec::new(); graph.tensors.len()];
        let whole = |id: TensorId| {
            Some(Rows { range: 0..timelines.tensors[id].as_ref()?.rows, fine: false })
        };
        graph.outputs.iter().for_each(|it| wanted[it.tensor].extend(whole(it.tensor)));
        for (node, taps) in graph.nodes.iter().zip(&timelines.taps).rev() {
            let Some(taps) = *taps else {
                node.reads().for_each(|id| wanted[id].extend(whole(id)));
                continue;
            };
            let output = node.outputs[0];
            let computed = merged(std::mem::take(&mut wanted[output]));
            // Its input has the same bytes, and may need a ring anyway.
            let ring =
                (!matches!(node.op, Op::Reshape(_))).then(|| this.with_ring(output, &computed));
            this.work[output] = ring.flatten().unwrap_or(Work { computed, ring: None });
            for &input in node.inputs.iter().filter(|&&id| timelines.tensors[id].is_some()) {
                let read = this.work[output]
                    .computed
                    .iter()
                    .map(|rows| this.reading(taps, input, output, rows).rows);
                wanted[input].extend(read.filter(|rows| !rows.range.is_empty()));
            }
        }
        let input = graph.inputs[0].tensor;
        let window = this.timeline(input).rows;
        let oldest = wanted[input].iter().map(|it| it.range.start).fold(window - hop, usize::min);
        let has_ring = window - oldest > hop + MOST_OLD_FRAMES || oldest == 0;
        let (taken, ring) = (if has_ring { window - hop } else { oldest }, oldest..window);
        let ring = has_ring.then(|| Ring { held: ring.clone(), kept: ring });
        this.work[input] =
            Work { computed: vec![Rows { range: taken..window, fine: false }], ring };
        this
    }

    /// The newest frames that a run takes.
    pub fn taken(&self, graph: &Graph) -> usize {
        self.work[graph.inputs[0].tensor].computed[0].range.len()
    }

    pub fn timeline(&self, tensor: TensorId) -> &'a Timeline {
        self.timelines.tensors[tensor].as_ref().expect("the tensor has rows")
    }

    pub fn grid(&self, tensor: TensorId) -> Grid {
        let stride = self.timeline(tensor).stride;
        let spacing = gcd(stride, self.hop);
        Grid { phases: stride / spacing, new: self.hop / spacing }
    }

    /// The work with a ring, if that leaves fewer of the `wanted` rows to compute.
    fn with_ring(&self, tensor: TensorId, wanted: &[Rows]) -> Option<Work> {
        let (Timeline { rows, shared, .. }, grid) = (self.timeline(tensor), self.grid(tensor));
        let within = |part: Range<usize>| {
            let cut = move |it: &Rows| Rows {
                range: it.range.start.max(part.start)..it.range.end.min(part.end),
                fine: false,
            };
            wanted.iter().filter(|it| !it.fine).map(cut).filter(|it| !it.range.is_empty())
        };
        let inner = Vec::from_iter(
            within(shared.clone()).chain(wanted.iter().filter(|it| it.fine).cloned()),
        );
        let hull = |rows: &[Rows]| {
            rows.iter()
                .map(|it| grid.span(it))
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        };
        let (kept, count) = (hull(&inner)?, inner.iter().map(|it| it.range.len()).sum::<usize>());
        (count.min(kept.len()) > grid.new).then_some(())?;
        let edges = within(0..shared.start).chain(within(shared.end..*rows));
        let computed = merged(edges.chain([grid.fine(kept.end - grid.new..kept.end)]).collect());
        Some(Work { computed, ring: Some(Ring { held: hull(wanted)?, kept }) })
    }

    /// What a node with these `taps` reads of `input` for `rows` of its `output`.
    pub fn reading(&self, taps: Taps, input: TensorId, output: TensorId, rows: &Rows) -> Reading {
        let grid = self.grid(input);
        if rows.fine {
            let (first, dilation) =
                (taps.first * grid.phases as isize, taps.dilation * grid.phases);
            let taps = Taps { first, dilation, stride: grid.new / self.grid(output).new, ..taps };
            let under = taps.under(&rows.range);
            return Reading {
                taps,
                rows: grid.fine(under.start as usize..under.end as usize),
                padding: [0; 2],
            };
        }
        let (under, length) = (taps.under(&rows.range), self.timeline(input).rows as isize);
        let range = under.start.clamp(0, length) as usize..under.end.clamp(0, length) as usize;
        let before = (-under.start).clamp(0, under.len() as isize) as usize;
        Reading {
            taps,
            padding: [before, under.len() - before - range.len()],
            rows: Rows { range, fine: false },
        }
    }

    /// Whether a hop computes rows of the tensor that see padding.
    pub fn has_edges(&self, tensor: TensorId) -> bool {
        let shared = &self.timeline(tensor).shared;
        let is_edge =
            |it: &Rows| !it.fine && (it.range.start < shared.start || it.range.end > shared.end);
        self.work[tensor].computed.iter().any(is_edge)
    }

    /// The least hop that gives every ring one phase.
    pub fn ring_stride(&self) -> usize {
        let rings = (0..self.work.len()).filter(|&id| self.work[id].ring.is_some());
        rings
            .map(|id| self.timeline(id).stride)
            .fold(1, |all, stride| all / gcd(all, stride) * stride)
    }

    /// Whether any layer computes fewer rows than for a whole window.
    pub fn saves_work(&self, graph: &Graph) -> bool {
        let nodes = graph.nodes.iter().zip(&self.timelines.taps);
        let mut layers =
            nodes.filter(|(node, taps)| taps.is_some() && !matches!(node.op, Op::Reshape(_)));
        layers.any(|(node, _)| {
            let computed = self.work[node.outputs[0]].computed.iter().map(|it| it.range.len());
            computed.sum::<usize>() < self.timeline(node.outputs[0]).rows
        })
    }
}

/// The same rows in as few runs as there can be.
fn merged(mut runs: Vec<Rows>) -> Vec<Rows> {
    runs.sort_by_key(|it| (it.fine, it.range.start));
    runs.dedup_by(|later, earlier| {
        let meet = later.fine == earlier.fine && later.range.start <= earlier.range.end;
        if meet {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        meet
    });
    runs
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
