//! Convolutions whose windows fit the stack whole, so that no sum has to leave its register.

use dunnock_core::Fault;

use super::gather::Gather;
use super::loops::conv_s8;
use super::{Conv, Isa};
use crate::base::{from, from_mut};
use crate::general::weighted::Channel;

/// The bytes for a tile's windows.
const WINDOWS: usize = 1152;
/// The most pixels of a tile.
const PIXELS: usize = 32;

/// Whether [`convolve`] takes a layer.
#[inline(always)]
pub fn takes(conv: &Conv<'_>, channels: &[Channel]) -> bool {
    Isa::NATIVE != Isa::Scalar
        && conv.shifts_right
        && conv.part_outputs(channels).unwrap_or(0).min(conv.window.pixels()) >= 2
        && (conv.is_direct() || conv.depth() <= WINDOWS / 2)
}

/// Computes one image.
#[inline(never)]
pub fn convolve(
    conv: &Conv<'_>,
    channels: &[Channel],
    input: &[i8],
    output: &mut [i8],
) -> Result<(), Fault> {
    let (depth, pixels, is_direct) = (conv.depth(), conv.window.pixels(), conv.is_direct());
    let fitting =
        if is_direct { PIXELS } else { WINDOWS.checked_div(depth).ok_or(Fault::Shape)? };
    let outputs = conv.part_outputs(channels)?;
    let mut windows = [0; WINDOWS];
    let mut left = pixels;
    while left > 0 {
        // A last pixel takes the one before it along.
        let count = left.min(fitting.min(PIXELS) & !1).max(2);
        let pixel = pixels.wrapping_sub(left.max(2));
        let (mut first, mut offset) = (0usize, 0);
        for part in channels.chunks(outputs) {
            let (inputs, input_pitch) = if is_direct {
                let start = pixel.wrapping_mul(conv.input_channels).wrapping_add(offset);
                (from(input, start)?, conv.input_channels)
            } else {
                let width = conv.window.columns.output.max(1);
                let corner = (pixel / width, pixel % width);
                Gather { conv, input, offset, corner, count }.run(0, depth, &mut windows)?;
                (&windows[..], depth)
            };
            let job = conv_s8::Job {
                inputs,
                weights: from(conv.weights, first.wrapping_mul(depth))?,
                depth,
                pixels: count,
                channels: part,
                output: from_mut(output, pixel.wrapping_mul(channels.len()).wrapping_add(first))?,
                pitches: [input_pitch, channels.len()],
            };
            conv_s8::run(Isa::NATIVE, job, &conv.output)?;
            (first, offset) = (first.wrapping_add(outputs), offset.wrapping_add(conv.group_inputs));
        }
        left = left.saturating_sub(count);
    }
    Ok(())
}
