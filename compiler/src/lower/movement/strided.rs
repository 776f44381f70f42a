//! The copies that make strided views dense.

use dunnock_kernels::general::movement::{Loop, MAX_LOOPS, Strided};
use dunnock_kernels::schedule::Access;

use super::copy_cost;
use crate::base::limits;
use crate::ir::movement::{Layout, Rearrange};
use crate::ir::{Site, Tensor};
use crate::select::Elementwise;
use crate::task::{Cost, Lowering, Task, View, literal};

literal!(general::movement::Strided { start, run });

/// Fewer bytes do not repay a kernel of their own.
const FEWEST_TRANSPOSED: usize = 128;

// No operator does more than split each axis in two.
const _: () = assert!(2 * limits::RANK <= MAX_LOOPS);

pub fn lower(op: &Rearrange, site: Site<'_>, lowering: &mut Lowering) {
    let input = lowering.view(site.input(0));
    for (piece, output) in op.pieces.iter().zip(site.outputs()) {
        rearrange(input, &piece.layout, output, lowering);
    }
}

/// Makes `output` the elements that `layout` finds in `input`, without a copy if they are one run.
pub fn rearrange(input: View, layout: &Layout, output: &Tensor, lowering: &mut Lowering) {
    if output.elements() == 0 {
        return;
    }
    let walk = Walk::new(layout, output);
    match walk.within(input) {
        Some(run) => lowering.alias(output, run),
        None => walk.copy(input, lowering.view(output), lowering),
    }
}

/// The elements that `layout` finds in `tensor`, which is not empty, for a kernel to read.
pub fn dense_copy(tensor: &Tensor, layout: &Layout, lowering: &mut Lowering) -> View {
    let size = tensor.dtype.bytes(1);
    if let Some(data) = tensor.data() {
        return lowering.constant(&layout.read(data, size));
    }
    let (input, walk) = (lowering.view(tensor), Walk::new(layout, tensor));
    walk.within(input).unwrap_or_else(|| {
        let copy = lowering.temporary(layout.elements() * size, size);
        walk.copy(input, copy, lowering);
        copy
    })
}

/// A layout in bytes: nested loops around a run.
struct Walk {
    start: usize,
    loops: Vec<(usize, isize)>,
    run: usize,
}

impl Walk {
    /// For elements like those of `tensor`.
    fn new(layout: &Layout, tensor: &Tensor) -> Self {
        let (size, (mut loops, run)) = (tensor.dtype.bytes(1), layout.loops());
        loops.iter_mut().for_each(|(_, stride)| *stride *= size as isize);
        Self { start: layout.start() * size, loops, run: run * size }
    }

    /// The part of `source` that holds the elements, if they are consecutive and in order.
    fn within(&self, source: View) -> Option<View> {
        self.loops.is_empty().then(|| source.part(self.start, self.run))
    }

    /// The matrices, and the rows and columns of each, if this transposes enough adjacent matrices of bytes.
    fn transposition(&self) -> Option<[usize; 3]> {
        let (outer @ ([] | [_]), &[(columns @ 4.., 1), (rows, pitch)]) =
            self.loops.split_last_chunk()?
        else {
            return None;
        };
        let (matrices, step) = outer.first().copied().unwrap_or((1, (rows * columns) as isize));
        let is_dense =
            self.run == 1 && [pitch, step] == [columns, rows * columns].map(|it| it as isize);
        (is_dense && matrices * rows * columns >= FEWEST_TRANSPOSED)
            .then_some([matrices, rows, columns])
    }

    fn copy(&self, input: View, output: View, lowering: &mut Lowering) {
        let Self { start, ref loops, run } = *self;
        if let Some([matrices, rows, columns]) = self.transposition() {
            let layer = Elementwise::transpose(rows, columns, &lowering.goal.target);
            let (bytes, cost) = (rows * columns, Cost::per_unit(layer.row_cycles(rows)));
            let source = input.part(start, matrices * bytes);
            let source = source
                .with(Access { units_per_row: columns, ..Access::linear(source.bytes, bytes) });
            let task = Task::shared(layer.kernel, matrices * columns, Cost { granule: 4, ..cost });
            return lowering.push(task.read(source).write(output.linear(rows)));
        }
        let (units, stride, inner) = match loops[..] {
            [] => return lowering.copy(input.part(start, run), output),
            [(_, 0)] => return lowering.fill(input.part(start, run), output),
            [(units, stride), ref inner @ ..] => (units, stride, inner),
        };
        let (mut source, mut skipped) = (input.whole(), 0);
        if stride > 0 {
            let reaches = inner.iter().map(|&(count, stride)| (count as isize - 1) * stride);
            let behind = reaches.clone().map(|reach| reach.min(0)).sum::<isize>().unsigned_abs();
            let ahead = reaches.map(|reach| reach.max(0)).sum::<isize>() as usize;
            // Whole strides are whole rows, which keeps in step with the layer that writes them.
            let stride = stride as usize;
            skipped = (start - behind) / stride * stride;
            let extent = (start + ahead + run - skipped).next_multiple_of(stride);
            let view = input.part(skipped, input.bytes - skipped);
            source = view.with(Access { extent, ..Access::linear(view.bytes, stride) });
        }
        let table = loops
            .iter()
            .map(|&(count, stride)| Loop { count: count as u32, stride: stride as i32 });
        let table = lowering.constant(&table.collect::<Vec<_>>());
        let cost = copy_cost(output.bytes / units / run, run);
        let task = Task::new(Strided { start: start - skipped, run }, units, cost);
        lowering
            .push(task.read(source).read(table.whole()).write(output.linear(output.bytes / units)));
    }
}
