//! Any convolution: the sums of a tile by a group wait on the stack while its windows come in pieces.

use dunnock_core::Fault;

use super::gather::Gather;
use super::loops::{gemm_s8, requantize_s8};
use super::{Conv, GROUP, Isa, Sums};
use crate::base::{Window, from, from_mut, part_mut};
use crate::general::weighted::Channel;

/// The most pixels of a tile, the multiple that its loop prefers, and the bytes for their windows.
const TILE: (usize, usize, usize) = match Isa::NATIVE {
    Isa::Scalar => (6, 6, 168),
    Isa::Helium => (4, 1, 704),
    Isa::Dsp | Isa::Portable => (4, 2, 704),
};
/// The fewest pixels of a tile. Windows that are too long for that are gathered in pieces.
const FEWEST_PIXELS: usize = 4usize.next_multiple_of(TILE.1);

/// Computes one image.
#[inline(never)]
pub fn convolve(
    conv: &Conv<'_>,
    channels: &[Channel],
    input: &[i8],
    output: &mut [i8],
) -> Result<(), Fault> {
    let Conv { window: window @ Window { columns, .. }, input_channels, group_inputs, .. } = *conv;
    let outputs = conv.part_outputs(channels)?;
    // In a tuple, they would take twice the stack.
    let mut sums = [[0; GROUP]; TILE.0];
    let mut windows = [0; TILE.2];
    let (depth, is_direct) = (conv.depth(), conv.is_direct());
    let fitting = TILE.2.checked_div(depth).ok_or(Fault::Shape)? / TILE.1 * TILE.1;
    let (tile, piece) = match is_direct {
        true => (TILE.0, depth),
        false => (fitting.clamp(FEWEST_PIXELS, TILE.0), depth.min(TILE.2 / FEWEST_PIXELS)),
    };
    let isa = if conv.has_least_weight && Isa::NATIVE == Isa::Scalar {
        Isa::Portable
    } else {
        Isa::NATIVE
    };

    let (mut pixel, mut corner) = (0, (0, 0));
    while let count @ 1.. = tile.min(window.pixels().wrapping_sub(pixel)) {
        let sums: &mut [Sums] = part_mut(&mut sums, 0, count)?;
        let output = from_mut(output, pixel.wrapping_mul(channels.len()))?;
        let (mut first, mut offset) = (0, 0);
        for part in channels.chunks(outputs) {
            let gather = Gather { conv, input, offset, corner, count };
            for (index, group) in part.chunks(GROUP).enumerate() {
                for sums in sums.iter_mut() {
                    sums.iter_mut().zip(group).for_each(|(sum, channel)| *sum = channel.bias);
                }
                let mut done = 0;
                while let length @ 1.. = piece.min(depth.wrapping_sub(done)) {
                    let (inputs, input_pitch) = if is_direct {
                        (
                            from(input, pixel.wrapping_mul(input_channels).wrapping_add(offset))?,
                            input_channels,
                        )
                    } else {
                        if index == 0 || piece < depth {
                            gather.run(done, length, &mut windows)?;
                        }
                        (&windows[..], length)
                    };
                    let job = gemm_s8::Job {
                        inputs,
                        weights: from(
                            conv.weights,
                            usize::wrapping_mul(first, depth).wrapping_add(done),
                        )?,
                        pitches: [input_pitch, depth],
                        depth: length,
                        channels: group.len(),
                        sums,
                    };
                    gemm_s8::run(isa, job)?;
                    done = done.wrapping_add(length);
                }
                let job = requantize_s8::Job {
                    sums,
                    channels: group,
                    output: from_mut(output, first)?,
                    pitch: channels.len(),
                };
                requantize_s8::run(Isa::NATIVE, job, &conv.output, conv.shifts_right)?;
                first = first.wrapping_add(group.len());
            }
            offset = offset.wrapping_add(group_inputs);
        }
        (pixel, corner.1) = (pixel.wrapping_add(count), corner.1.wrapping_add(count));
        while corner.1 >= columns.output.max(1) {
            corner = (corner.0.wrapping_add(1), corner.1.wrapping_sub(columns.output));
        }
    }
    Ok(())
}
