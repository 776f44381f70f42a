use core::hint::black_box;
use core::ops::Range;

use dunnock_core::Fault;

use super::loops::{Gemm, Requantize};
use super::{Elements, Gather, Pixels, Runs, Scale};
use crate::base::{Layer, Operands, OutputRange, from, from_mut, part};
use crate::tuned::nibbles;

/// A convolution in tiles of up to six pixels. `gather` interleaves a tile's inputs into scratch,
/// and each channel's weights then pass over them once.
///
/// A *sweep* takes some of a group's channels over the whole band. Shorter sweeps gather the inputs
/// more often, but their weights stay in the flash's cache from one tile to the next.
///
/// The inputs are `[values, weights, scales]` and the gather's table, if it has one. The scratch
/// holds `tile * (steps + block)` words, and then any that are `unpacked`. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Conv<G> {
    /// Finds the inputs of each pixel.
    pub gather: G,
    /// Half the number of gathered inputs for one pixel.
    pub steps: usize,
    /// The pixels of a full tile: 2, 4 or 6.
    pub tile: usize,
    /// The channels that are summed and then requantized together.
    pub block: usize,
    /// The most output channels in a sweep.
    pub sweep: usize,
    /// The words of a block's weights if they are [`nibbles`], which each tile unpacks, or else zero.
    /// Every block then starts at an even word.
    pub unpacked: usize,
    /// The input channels that one group reads.
    pub group_inputs: usize,
    /// The output channels that one group writes.
    pub group_outputs: usize,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl<G: Gather> Layer for Conv<G> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (weights, scales) = (operands.input::<u32>(1)?, operands.input::<Scale>(2)?);
        let (output, scratch) = (operands.output::<i8>(0)?, operands.output::<i32>(1)?);
        let patch_words = self.steps.wrapping_mul(self.tile);
        let (patches, sums) = scratch.split_at_mut_checked(patch_words).ok_or(Fault::Buffer)?;
        let mut tiles = Tiles { weights, scales, output, patches, sums, channels: 0..0 };
        let (mut first_input, mut group_end) = (0, self.group_outputs);
        while tiles.channels.end < tiles.scales.len() {
            let first = tiles.channels.end;
            tiles.channels = first..group_end.min(first.wrapping_add(self.sweep));
            if tiles.channels.is_empty() {
                return Err(Fault::Shape);
            }
            self.gather.start(operands, band.start, first_input, |fill| {
                let mut pixel = 0;
                while pixel < band.len() {
                    // Read from memory where they are needed, these stay out of the stack frame.
                    let (layer, tiles) = (black_box(self), black_box(&mut tiles));
                    let pixels = layer.tile.min(band.len() - pixel);
                    fill(pixels, tiles.patches)?;
                    layer.multiply(tiles, pixel, pixels)?;
                    pixel += pixels;
                }
                Ok(())
            })?;
            if tiles.channels.end == group_end {
                first_input = first_input.wrapping_add(self.group_inputs);
                group_end = group_end.wrapping_add(self.group_outputs);
            }
        }
        Ok(())
    }
}

/// The operands that the tiles of one sweep work on.
struct Tiles<'a> {
    weights: &'a [u32],
    scales: &'a [Scale],
    output: &'a mut [i8],
    patches: &'a mut [i32],
    sums: &'a mut [i32],
    /// The sweep's output channels.
    channels: Range<usize>,
}

impl<G> Conv<G> {
    /// Turns the patches into the sweep's outputs for `pixels`, from the band's `pixel` on.
    #[inline(always)]
    fn multiply(&self, tiles: &mut Tiles<'_>, pixel: usize, pixels: usize) -> Result<(), Fault> {
        let (pairs, outputs) = (pixels.div_ceil(2), tiles.scales.len());
        let requantize = requantize(pixels, outputs);
        let (mut first, mut left) = (tiles.channels.start, tiles.channels.len());
        while left > 0 {
            let channels = self.block.min(left);
            let start = first.wrapping_mul(self.steps.div_ceil(2));
            let (sums, weights) = match self.unpacked {
                0 => (&mut *tiles.sums, from(tiles.weights, start)?),
                words => unpack(from(tiles.weights, start / 2)?, tiles.sums, words)?,
            };
            Gemm { steps: self.steps, pairs, channels }.run(tiles.patches, weights, sums)?;
            let scales = part(tiles.scales, first, channels)?;
            let output = from_mut(tiles.output, pixel.wrapping_mul(outputs).wrapping_add(first))?;
            requantize.run(scales, &self.output, tiles.sums, output)?;
            (first, left) = (first.wrapping_add(channels), left - channels);
        }
        Ok(())
    }

    /// Whether the loops can take a full tile and block, for an input pixel of `inputs` channels.
    const fn tiles_fit(&self, inputs: usize) -> bool {
        let Some(groups) = inputs.checked_div(self.group_inputs) else { return false };
        let outputs = groups.saturating_mul(self.group_outputs);
        Gemm { steps: self.steps, pairs: self.tile.div_ceil(2), channels: self.block }
            .reach()
            .is_some()
            && requantize(self.tile, outputs).reach(self.block).is_some()
    }
}

/// Unpacks weights to the last `words` of `scratch`. Returns the rest of that, and the weights.
#[inline(never)]
fn unpack<'a>(
    packed: &[u32],
    scratch: &'a mut [i32],
    words: usize,
) -> Result<(&'a mut [i32], &'a [u32]), Fault> {
    let (sums, room) =
        scratch.split_at_mut_checked(scratch.len().wrapping_sub(words)).ok_or(Fault::Buffer)?;
    let room = bytemuck::cast_slice_mut(room);
    nibbles::unpack(packed, room);
    Ok((sums, room))
}

/// A tile of `pixels`, which each have `outputs` channels.
#[inline(always)]
const fn requantize(pixels: usize, outputs: usize) -> Requantize {
    let pitch = pixels.div_ceil(2) << 1;
    Requantize { pixels, pitch, pixel_stride: outputs, channel_stride: 1 }
}

impl Conv<Pixels> {
    /// Whether each loop has a reach for the largest shape that the layer gives it.
    pub const fn fits(&self) -> bool {
        self.tiles_fit(self.gather.channels) && self.gather.im2col(self.tile).reach().is_some()
    }
}

impl Conv<Runs> {
    /// Whether each loop has a reach for the largest shape that the layer gives it.
    pub const fn fits(&self) -> bool {
        self.tiles_fit(self.gather.channels) && self.gather.fits(self.tile)
    }
}

impl Conv<Elements> {
    /// Whether each loop has a reach for the largest shape that the layer gives it.
    pub const fn fits(&self) -> bool {
        self.tiles_fit(self.gather.channels) && self.gather.fits(self.steps, self.tile)
    }
}
