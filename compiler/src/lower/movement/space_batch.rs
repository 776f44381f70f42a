//! Between space and batches, as a transpose with a pad before it or a crop after it.

use super::pad::surround;
use super::strided::{dense_copy, rearrange};
use crate::ir::movement::{Blocks, Layout};
use crate::ir::{Site, Tensor, volume};
use crate::task::Lowering;

pub fn to_batch(blocks: &Blocks, site: Site<'_>, lowering: &mut Lowering) {
    let (mut input, output) = (lowering.view(site.input(0)), site.output(0));
    if input.bytes != output.bytes() {
        let (wider, value) =
            (lowering.temporary(output.bytes(), 1), lowering.constant(&output.zero()));
        surround(input, &site.input(0).shape, &blocks.margins, value, wider, lowering);
        input = wider;
    }
    let (axes, order) = split(blocks, output);
    let in_space: Vec<_> = order.iter().map(|&axis| axes[axis]).collect();
    let back = (0..order.len()).filter_map(|axis| order.iter().position(|&other| other == axis));
    rearrange(input, &Layout::dense(&in_space).permuted(back), output, lowering);
}

pub fn to_space(blocks: &Blocks, site: Site<'_>, lowering: &mut Lowering) {
    let (input, output) = (site.input(0), site.output(0));
    let (axes, order) = split(blocks, input);
    let (mut layout, mut source) = (Layout::dense(&axes).permuted(order), lowering.view(input));
    if input.bytes() != output.bytes() {
        let starts: Vec<_> = blocks.margins.iter().map(|&[before, _]| before).collect();
        source = dense_copy(input, &layout, lowering);
        layout = Layout::dense(&blocks.spread(&input.shape)).block(&starts, &output.shape);
    }
    rearrange(source, &layout, output, lowering);
}

/// The axes of a tensor in batches, as the block's, the batch, the spatial ones and the rest; and
/// their order in space.
fn split(blocks: &Blocks, batched: &Tensor) -> (Vec<usize>, Vec<usize>) {
    let count = blocks.sides.len();
    let (spatial, rest) = batched.shape[1..].split_at(count);
    let axes = [&blocks.sides, &[batched.shape[0] / blocks.cells()][..], spatial, &[volume(rest)]]
        .concat();
    let interleaved = (0..count).flat_map(|axis| [count + 1 + axis, axis]);
    (axes, [count].into_iter().chain(interleaved).chain([2 * count + 1]).collect())
}
