//! Turns a model over a window of frames into one that takes a hop, and computes only what is new.
//!
//! Time is a tensor's outermost axis that is longer than one, and a *row* is one step along it. Windows
//! share every row that sees no padding, so rings in the state keep those. Rows that do see padding, and
//! every layer that needs the whole window, are computed at each hop.

mod demand;
mod hop;
mod taps;
mod timeline;

use dunnock_core::DType;

use crate::base::{Origin, Problem};
use crate::ir::movement::{Piece, Rearrange};
use crate::ir::{Graph, Node, Op, Site};
use demand::Demands;
use timeline::Timelines;

/// The most depths to which streaming is tried for a RAM budget.
const MOST_DEPTHS: usize = 12;

/// How far apart windows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hop {
    /// So many frames.
    Frames(usize),
    /// Each follows the one before.
    Window,
}

/// How a streamed program takes its frames.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// The values of a frame.
    pub frame_length: usize,
    /// The frames of a window.
    pub window: usize,
    /// The frames from one window to the next.
    pub hop: usize,
    /// The frames that a run takes: the newest hop and perhaps a few more, or else the whole window.
    pub taken: usize,
    /// The operators that compute something again at each hop, with the reasons.
    pub repeats: Vec<(Origin, Repeat)>,
    /// The next hop that needs no extra rings, if this one does.
    pub better_hop: Option<usize>,
}

/// Why an operator computes something again at each hop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// Some of its rows see padding.
    Padding,
    /// It reads the whole window, or follows a layer that does.
    Window,
    /// Its rings are over the RAM budget.
    Budget,
    /// The model has state or a custom operator, so each window has to run.
    Effects,
    /// Windows do not overlap.
    Hop,
}

impl Stream {
    /// The frames that a stream keeps beside the model's state, with their counters.
    pub fn buffer_bytes(&self, dtype: DType) -> usize {
        dtype.bytes(self.taken * self.frame_length).next_multiple_of(8) + 16
    }

    /// The runs that only fill the rings, before the first window is full.
    pub fn warm_ups(&self) -> usize {
        if self.taken < self.window { (self.window - 1) / self.hop } else { 0 }
    }

    /// The input of each run, from the bytes of `frames` that are each `frame_bytes` long.
    pub fn runs(&self, frames: &[u8], frame_bytes: usize) -> impl Iterator<Item = Vec<u8>> {
        let (first, taken) = (self.window - self.warm_ups() * self.hop, self.taken * frame_bytes);
        (first..=frames.len() / frame_bytes).step_by(self.hop).map(move |end| {
            let seen = &frames[..end * frame_bytes];
            let missing = taken.saturating_sub(seen.len());
            [&vec![0; missing], &seen[seen.len() + missing - taken..]].concat()
        })
    }
}

/// The ways to stream one graph.
pub struct Streamer {
    graph: Graph,
    whole: Stream,
    /// Why nothing can be shared, if that is so.
    obstacle: Option<Repeat>,
}

impl Streamer {
    /// Without a `frame_length`, the input's shape gives it.
    pub fn new(graph: &Graph, hop: Hop, frame_length: Option<usize>) -> Result<Self, Problem> {
        let [input] = &graph.inputs[..] else {
            let what = format!("a stream has one input, and the model has {}", graph.inputs.len());
            return Err(Problem::new(
                what,
                "Join the inputs into frames, or do without streaming.",
            ));
        };
        let elements = graph[input.tensor].elements();
        let window = frame_length.map_or_else(|| frames(graph), |length| elements / length);
        let hop = match hop {
            Hop::Frames(frames) => frames,
            Hop::Window => window,
        };
        if !(1..=1 << 20).contains(&hop) || elements == 0 {
            let what = format!("an input of {elements} values cannot have a hop of {hop} frames");
            return Err(Problem::new(what, "Give a hop from 1 to 1,048,576."));
        }
        let has_effects = graph.sites().any(|site| site.has_effects());
        let obstacle =
            (hop >= window).then_some(Repeat::Hop).or(has_effects.then_some(Repeat::Effects));
        let (frame_length, repeats) = (elements / window, Vec::new());
        let whole = Stream { frame_length, window, hop, taken: window, repeats, better_hop: None };
        Ok(Self { graph: without_splits(graph), whole, obstacle })
    }

    /// Graphs for one run, from the one that shares most to the one that takes the whole window.
    pub fn graphs(&self) -> impl Iterator<Item = (Graph, Stream)> {
        let Stream { window, hop, .. } = self.whole;
        let all = Timelines::new(&self.graph, window, usize::MAX);
        // A ring lies before each layer that reads several rows, so only a cut there saves RAM.
        let mut depths = Vec::from_iter(
            all.wide_nodes().skip(1).chain([usize::MAX]).filter(|_| self.obstacle.is_none()),
        );
        depths.reverse();
        let step = depths.len().div_ceil(MOST_DEPTHS).max(1);
        let reason = move |node: usize, all: &Timelines| match all.taps[node] {
            Some(_) => Repeat::Budget,
            None => Repeat::Window,
        };
        let repeats = self.graph.nodes.iter().enumerate();
        let repeats = repeats
            .map(|(at, node)| (node.origin.clone(), self.obstacle.unwrap_or(reason(at, &all))));
        let whole =
            (self.graph.clone(), Stream { repeats: repeats.collect(), ..self.whole.clone() });
        let streamed = depths.into_iter().step_by(step).filter_map(move |depth| {
            let timelines = Timelines::new(&self.graph, window, depth);
            let demands = Demands::new(&self.graph, &timelines, hop);
            let repeats = self.graph.nodes.iter().enumerate().filter_map(|(at, node)| {
                let padding = || demands.has_edges(node.outputs[0]).then_some(Repeat::Padding);
                let repeat = timelines.taps[at].map_or(Some(reason(at, &all)), |_| padding());
                Some((node.origin.clone(), repeat?))
            });
            let better_hop =
                Some(hop.next_multiple_of(demands.ring_stride())).filter(|&it| it != hop);
            let stream = Stream {
                taken: demands.taken(&self.graph),
                repeats: repeats.collect(),
                better_hop,
                ..self.whole.clone()
            };
            demands.saves_work(&self.graph).then(|| (hop::build(&self.graph, &demands), stream))
        });
        streamed.chain([whole])
    }
}

/// The same graph with a node for each piece of a split, as each has rows of its own.
fn without_splits(graph: &Graph) -> Graph {
    let pieces = |node: &Node| match &node.op {
        Op::Rearrange(Rearrange { pieces }) => {
            let alone = |(piece, &output): (&Piece, _)| {
                node.beside(Rearrange::from(piece.clone()), &node.inputs, &[output])
            };
            pieces.iter().zip(&node.outputs).map(alone).collect()
        }
        _ => vec![node.clone()],
    };
    Graph { nodes: graph.nodes.iter().flat_map(pieces).collect(), ..graph.clone() }
}

/// The frames of the input. A flat one shows them only once it is reshaped.
fn frames(graph: &Graph) -> usize {
    let (links, mut tensor) = (graph.links(), &graph[graph.inputs[0].tensor]);
    let keeps_order = |site: &Site<'_>| {
        matches!(
            site.node.op,
            Op::Reshape(_) | Op::Conversion(_) | Op::Table(_) | Op::Unary(_) | Op::Binary(_)
        ) && site.output(0).elements() == site.input(0).elements()
    };
    loop {
        let mut long = tensor.shape.iter().copied().filter(|&length| length > 1);
        let (first, is_flat) = (long.next().unwrap_or(1), long.next().is_none());
        let reader = links.sole_consumer(tensor.id).map(|node| graph.site(&graph.nodes[node]));
        match reader.filter(keeps_order) {
            Some(reader) if is_flat => tensor = reader.output(0),
            _ => return first,
        }
    }
}
