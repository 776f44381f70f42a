//! Builds the graph of one hop.

use std::ops::Range;

use super::demand::{Demands, Reading, Rows};
use super::taps::{Taps, time_axis};
use crate::base::Origin;
use crate::ir::control::{Read, Shift, Store};
use crate::ir::movement::{Layout, Pad, Piece, Rearrange};
use crate::ir::{Contents, Graph, Node, Op, Site, Tensor, TensorId};

/// Rows of a tensor of the window, as a tensor of the hop.
#[derive(Clone)]
struct Part {
    rows: Rows,
    tensor: TensorId,
}

struct Builder<'a> {
    window: &'a Graph,
    demands: &'a Demands<'a>,
    hop: Graph,
    /// They run first, so that new rows can be computed where they are kept.
    shifts: Vec<Node>,
    /// For each tensor of the window, where its rows are.
    parts: Vec<Vec<Part>>,
    /// What the next nodes belong to.
    origin: Origin,
}

pub fn build(window: &Graph, demands: &Demands<'_>) -> Graph {
    let (hop, parts) =
        (Graph { nodes: Vec::new(), ..window.clone() }, vec![Vec::new(); window.tensors.len()]);
    let origin = Origin { operator: "INPUT".into(), subgraph: 0, index: 0 };
    let mut builder = Builder { window, demands, hop, shifts: Vec::new(), parts, origin };
    let input = window.inputs[0].tensor;
    let frames = builder.hop.add(builder.like(input, demands.taken(window)));
    builder.hop.inputs[0].tensor = frames;
    builder.keep(input, vec![frames]);
    let nodes = || window.sites().zip(&demands.timelines.taps);
    for (site, taps) in nodes() {
        let Some(taps) = *taps else { continue };
        builder.origin = site.node.origin.clone();
        let computed = demands.work[site.output(0).id].computed.iter();
        let tensors = computed.map(|rows| builder.compute(site, taps, rows)).collect();
        builder.keep(site.output(0).id, tensors);
    }
    // These can fault while the rings still fill, so they come last.
    for (Site { node, .. }, _) in nodes().filter(|(_, taps)| taps.is_none()) {
        builder.origin = node.origin.clone();
        let inputs = node.inputs.iter().map(|&input| builder.whole(input)).collect();
        builder.hop.nodes.push(Node { inputs, ..node.clone() });
    }
    for (index, output) in window.outputs.iter().enumerate() {
        builder.hop.outputs[index].tensor = builder.whole(output.tensor);
    }
    builder.shifts.append(&mut builder.hop.nodes);
    Graph { nodes: builder.shifts, ..builder.hop }
}

impl Builder<'_> {
    /// A tensor for `count` rows of one of the window's.
    fn like(&self, id: TensorId, count: usize) -> Tensor {
        let mut tensor = self.window[id].twin();
        if let Some(length) = tensor.shape.get_mut(time_axis(&self.window[id])) {
            *length = *length / self.demands.timeline(id).rows * count;
        }
        tensor
    }

    fn row_elements(&self, id: TensorId) -> usize {
        self.window[id].elements() / self.demands.timeline(id).rows
    }

    fn push(&mut self, op: impl Into<Op>, inputs: &[TensorId], output: Tensor) -> TensorId {
        let output = self.hop.add(output);
        self.hop.nodes.push(Node::new(&self.origin, op, inputs, &[output]));
        output
    }

    /// Rows of `source`, which holds some of the window's tensor `id`. From `first` on, each level takes
    /// a count of them, or of what the next level takes, with a step between those.
    fn pick(
        &mut self,
        id: TensorId,
        source: TensorId,
        first: usize,
        levels: &[(usize, usize)],
    ) -> TensorId {
        let row = self.row_elements(id);
        let one = Layout::dense(&[self.hop[source].elements()]).sliced(0, first * row, row, 1);
        let layout =
            levels.iter().rfold(one, |inner, &(count, step)| inner.nested(count, step * row));
        let output = self.like(id, layout.elements() / row);
        if layout.is_all_of(self.hop[source].elements()) {
            return source;
        }
        self.push(Rearrange::from(Piece { shape: output.shape.clone(), layout }), &[source], output)
    }

    fn fetch(&mut self, id: TensorId, wanted: &Rows) -> TensorId {
        let (grid, count) = (self.demands.grid(id), wanted.range.len());
        let found = self.parts[id].iter().find_map(|Part { rows, tensor }| {
            let (Range { start, end }, step) = match (rows.fine, wanted.fine) {
                (false, true) => return None,
                (true, false) => (grid.span(wanted), grid.phases),
                _ => (wanted.range.clone(), 1),
            };
            (rows.range.start <= start && end <= rows.range.end)
                .then(|| (*tensor, start - rows.range.start, step))
        });
        let (source, first, step) = found.expect("the rows were asked for");
        self.pick(id, source, first, &[(count, step)])
    }

    fn whole(&mut self, id: TensorId) -> TensorId {
        let timeline = self.demands.timelines.tensors[id].as_ref();
        timeline.map_or(id, |it| self.fetch(id, &Rows { range: 0..it.rows, fine: false }))
    }

    fn compute(&mut self, site: Site<'_>, taps: Taps, rows: &Rows) -> TensorId {
        let (id, count) = (site.output(0).id, rows.range.len());
        let source = site.inputs().find(|input| !input.is_constant()).expect("it has taps").id;
        let (output, Reading { mut taps, rows: read, padding }) =
            (self.like(id, count), self.demands.reading(taps, source, id, rows));
        if read.range.is_empty() && matches!(site.node.op, Op::Pad(_)) {
            let value = Pad::value(site).expect("it is a constant").repeat(output.elements());
            return self.hop.add(output.holding(&value));
        }
        let fetch = |input: &Tensor| {
            if input.is_constant() { input.id } else { self.fetch(input.id, &read) }
        };
        let mut inputs = Vec::from_iter(site.inputs().map(fetch));
        // A pool has no dilation, so it gets the rows of each window side by side.
        if matches!(site.node.op, Op::Pool(_)) && taps.dilation > 1 {
            inputs[0] = self.pick(
                source,
                inputs[0],
                0,
                &[(count, taps.stride), (taps.filter, taps.dilation)],
            );
            (taps.stride, taps.dilation) = (taps.filter, 1);
        }
        let op =
            taps.operator(site, self.demands.timeline(source).rows, padding, count, &output.shape);
        self.push(op, &inputs, output)
    }

    /// Takes a tensor for each run of rows that is computed, and stores them if there is a ring.
    fn keep(&mut self, id: TensorId, tensors: Vec<TensorId>) {
        let (work, grid, row) =
            (&self.demands.work[id], self.demands.grid(id), self.row_elements(id));
        let parts =
            work.computed.iter().cloned().zip(tensors).map(|(rows, tensor)| Part { rows, tensor });
        let Some(ring) = &work.ring else { return self.parts[id].extend(parts) };
        let (all, offset) =
            (self.like(id, ring.held.len()), |at: usize| (at - ring.held.start) * row);
        let state = self
            .hop
            .add(Tensor { contents: Contents::State(vec![0; all.bytes()].into()), ..all.clone() });
        let shift = Shift {
            span: offset(ring.kept.start)..offset(ring.kept.end),
            distance: grid.new * row,
        };
        let origin = Origin { operator: "RING".into(), ..self.origin.clone() };
        self.shifts.push(Node::new(&origin, shift, &[state], &[]));
        for Part { rows, tensor } in parts {
            let (span, count) = (grid.span(&rows), rows.range.len());
            let run = if span.len() == count { count } else { 1 };
            for first in (0..count).step_by(run) {
                let store = Store { offset: offset(span.start + first * grid.phases) };
                let values = self.pick(id, tensor, first, &[(run, 1)]);
                self.hop.nodes.push(Node::new(&self.origin, store, &[state, values], &[]));
            }
        }
        let tensor = self.push(Read { shape: all.shape.clone() }, &[state], all);
        self.parts[id] =
            vec![Part { rows: Rows { range: ring.held.clone(), fine: grid.phases > 1 }, tensor }];
    }
}
