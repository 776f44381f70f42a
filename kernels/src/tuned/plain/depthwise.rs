//! Depthwise convolutions, which read their windows where they lie.

use dunnock_core::Fault;

use super::loops::{requantize_s8, taps_s8};
use super::{Conv, GROUP, Isa, Sums};
use crate::base::{Axis, Window, from, from_mut, part_mut};
use crate::general::weighted::Channel;
use crate::tuned::Stretch;

/// The most pixels of a tile.
const TILE: usize = 16;

/// Computes one image. Taps in the padding are left out, so the biases are the plain ones.
#[inline(never)]
pub fn convolve_depthwise(
    conv: &Conv<'_>,
    channels: &[Channel],
    input: &[i8],
    output: &mut [i8],
) -> Result<(), Fault> {
    let Conv { window: Window { rows, columns }, input_channels, .. } = *conv;
    let multiplier = channels.len().checked_div(input_channels).ok_or(Fault::Shape)?;
    let mut sums = [[0; GROUP]; TILE];
    let row_bytes = columns.output.wrapping_mul(channels.len());
    let mut column = 0;
    // Going down a stretch of columns takes the fewest divisions.
    while let left @ 1.. = columns.output.wrapping_sub(column) {
        let across = stretch(&columns, column);
        let sums = part_mut(&mut sums, 0, across.outputs.min(left).min(TILE))?;
        for (index, group) in channels.chunks(GROUP).enumerate() {
            let (first, starts) = (index.wrapping_mul(GROUP), starts(group));
            let (mut row, mut at) = (0, column.wrapping_mul(channels.len()).wrapping_add(first));
            while let left @ 1.. = rows.output.wrapping_sub(row) {
                let mut down = stretch(&rows, row);
                for _ in 0..down.outputs.min(left) {
                    let tile = Tile {
                        conv,
                        outputs: channels.len(),
                        multiplier,
                        first,
                        channels: group.len(),
                    };
                    tile.sum(input, [down, across], &starts, sums)?;
                    let job = requantize_s8::Job {
                        sums,
                        channels: group,
                        output: from_mut(output, at)?,
                        pitch: channels.len(),
                    };
                    requantize_s8::run(Isa::NATIVE, job, &conv.output, conv.shifts_right)?;
                    down.position = down.position.wrapping_add(rows.stride);
                    (row, at) = (row.wrapping_add(1), at.wrapping_add(row_bytes));
                }
            }
        }
        column = column.wrapping_add(sums.len());
    }
    Ok(())
}

/// The biases of a group, as its first sums.
#[inline(always)]
fn starts(channels: &[Channel]) -> Sums {
    let mut starts = [0; GROUP];
    starts.iter_mut().zip(channels).for_each(|(start, channel)| *start = channel.bias);
    starts
}

/// The stretch that starts at `output`. A window that lies wholly in the padding is one of its own.
#[inline(never)]
fn stretch(axis: &Axis, output: usize) -> Stretch {
    Stretch::at(axis, output).unwrap_or(Stretch { outputs: 1, first_tap: 0, taps: 0, position: 0 })
}

/// A group's channels in a tile.
struct Tile<'a> {
    conv: &'a Conv<'a>,
    /// The layer's output channels, and those that each input channel feeds.
    outputs: usize,
    multiplier: usize,
    /// The group's first channel, and their number.
    first: usize,
    channels: usize,
}

impl Tile<'_> {
    #[inline(always)]
    fn sum(
        &self,
        input: &[i8],
        [down, across]: [Stretch; 2],
        starts: &Sums,
        sums: &mut [Sums],
    ) -> Result<(), Fault> {
        let Conv { window: Window { rows, columns }, input_channels, zero_point, weights, .. } =
            *self.conv;
        if down.taps == 0 || across.taps == 0 {
            sums.fill(*starts);
            return Ok(());
        }
        let pitch = columns.input.wrapping_mul(input_channels);
        // The loops take one step through the input and the weights alike, or else one column.
        let width = if columns.dilation == 1 && self.multiplier == 1 { across.taps } else { 1 };
        let mut done = 0;
        while done < across.taps {
            let position = across.position.wrapping_add(done.wrapping_mul(columns.dilation));
            let corner = down
                .position
                .wrapping_mul(pitch)
                .wrapping_add(position.wrapping_mul(input_channels));
            let tap = down
                .first_tap
                .wrapping_mul(columns.filter)
                .wrapping_add(across.first_tap)
                .wrapping_add(done);
            let job = taps_s8::Job {
                input: from(input, corner)?,
                weights: from(weights, tap.wrapping_mul(self.outputs))?,
                first: self.first,
                channels: self.channels,
                multiplier: self.multiplier,
                taps: [down.taps, width],
                row_steps: [
                    pitch.wrapping_mul(rows.dilation),
                    columns.filter.wrapping_mul(self.outputs),
                ],
                step: input_channels,
                pixel_step: columns.stride.wrapping_mul(input_channels),
                zero_point,
                starts: (done == 0).then_some(starts),
                sums,
            };
            taps_s8::run(Isa::NATIVE, job)?;
            done = done.wrapping_add(width);
        }
        Ok(())
    }
}
