//! Follows time from the input through every layer that keeps it.

use std::ops::Range;

use super::taps::Taps;
use crate::ir::{Graph, Site};

/// How a tensor's rows lie in the window.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub rows: usize,
    /// The frames from one row to the next.
    pub stride: usize,
    /// The rows that see no padding, which other windows have too.
    pub shared: Range<usize>,
}

pub struct Timelines {
    /// For each tensor that can be computed a few rows at a time.
    pub tensors: Vec<Option<Timeline>>,
    /// For each node that gives such a tensor.
    pub taps: Vec<Option<Taps>>,
}

impl Timelines {
    /// Follows an input of `window` frames through the first `depth` nodes.
    pub fn new(graph: &Graph, window: usize, depth: usize) -> Self {
        let mut this =
            Self { tensors: vec![None; graph.tensors.len()], taps: vec![None; graph.nodes.len()] };
        this.tensors[graph.inputs[0].tensor] =
            Some(Timeline { rows: window, stride: 1, shared: 0..window });
        for (index, site) in graph.sites().enumerate().take(depth) {
            if let Some((taps, timeline)) = this.follow(site) {
                (this.taps[index], this.tensors[site.output(0).id]) = (Some(taps), Some(timeline));
            }
        }
        this
    }

    fn follow(&self, site: Site<'_>) -> Option<(Taps, Timeline)> {
        let inputs = site.inputs().filter(|input| !input.is_constant());
        let inputs: Vec<_> =
            inputs.map(|input| self.tensors[input.id].as_ref()).collect::<Option<_>>()?;
        let &&Timeline { rows, stride, .. } = inputs.first()?;
        let agree = inputs.iter().all(|it| (it.rows, it.stride) == (rows, stride));
        let is_plain = site.node.guard.is_none() && site.node.outputs.len() == 1;
        let (taps, rows) = (agree && is_plain && rows > 1).then(|| Taps::of(site, rows))??;
        let is_shared = |&row: &usize| {
            let read = taps.under(&(row..row + 1));
            inputs.iter().all(|it| {
                it.shared.start as isize <= read.start && read.end <= it.shared.end as isize
            })
        };
        let shared = (0..rows).find(is_shared).zip((0..rows).rfind(is_shared));
        let shared = shared.map_or(0..0, |(first, last)| first..last + 1);
        Some((taps, Timeline { rows, stride: stride * taps.stride, shared }))
    }

    /// The nodes that read several rows for each that they give.
    pub fn wide_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.taps.len()).filter(|&node| self.taps[node].is_some_and(|taps| taps.filter > 1))
    }
}
