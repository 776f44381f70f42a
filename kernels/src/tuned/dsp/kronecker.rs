//! Convolutions of a few channels with wide filters, such as the first layer over a spectrogram.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut, try_cast_slice_mut};
use dunnock_core::Fault;

use super::clamp;
use super::loops::kronecker_s8::{Job, pair};
use super::loops::{self, Clamp, Pairs, copy_s32};
use crate::base::{
    Copying, Operands, Window, copy, cut, from, from_mut, keep_rolled, part, part_mut,
};
use crate::tuned::Routine;

/// A convolution by [Kronecker substitution](loops::Kronecker). Its inputs are the values, the weights
/// and the channels, its outputs the result and the scratch, and its units output rows.
///
/// A row of the input falls into *phases*: the values that lie a stride apart. Each phase is a line,
/// with the taps that meet it. The scratch holds the channels, a ring of lines with room for the
/// filter's rows, and a row of outputs with a pixel to spare at each end. So that the ring need not
/// move, each filter holds its rows and then all but the last again.
#[derive(Clone, Copy, Debug)]
pub struct Kronecker {
    /// The geometry, without dilation.
    pub window: Window,
    /// Makes the lines of an input row.
    pub pairs: Routine<Pairs>,
    /// How many tiles take `body`, before one takes `last`.
    pub tiles: usize,
    /// Computes a whole tile.
    pub body: Routine<loops::Kronecker>,
    /// Computes the rest of a row.
    pub last: Routine<loops::Kronecker>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Copying for Kronecker {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, weights) = (operands.input(0)?, operands.input(1)?);
        let (output, mut scratch) = (operands.output::<i8>(0)?, operands.output(1)?);
        let (Window { rows, columns }, shape) = (&self.window, &self.body.shape);
        let constants = operands.input(2)?;
        let channels = cut(&mut scratch, constants.len())?;
        copy_s32::run(constants, channels);
        let channels = try_cast_slice_mut(channels).map_err(|_| Fault::Buffer)?;
        let ring = cut(&mut scratch, shape.lines.wrapping_mul(shape.pitch))?;
        let results = cast_slice_mut(scratch);

        let (Pairs { length, phases, zero_point, .. }, words) =
            (self.pairs.shape, self.pairs.reach);
        let top = rows.covered(band.start).start;
        let (mut rest, mut slot, mut held) = (&mut *output, 0usize, 0);
        for row in band {
            for tap in held..rows.filter {
                let lines = part_mut(ring, slot.wrapping_mul(words), words)?;
                match rows.position(row, tap) {
                    Some(at) => self
                        .pairs
                        .run(from(input, at.wrapping_sub(top).wrapping_mul(length))?, lines)?,
                    None => lines.iter_mut().for_each(|word| {
                        keep_rolled();
                        *word = pair(zero_point, zero_point);
                    }),
                }
                slot = Some(slot.wrapping_add(1)).filter(|&slot| slot < rows.filter).unwrap_or(0);
            }
            held = rows.filter.saturating_sub(rows.stride);
            // The oldest row is the next to be replaced, and takes the filter's first.
            let turned = if slot == 0 { 0 } else { rows.filter.wrapping_sub(slot) };
            let weights =
                from(weights, turned.wrapping_mul(phases).wrapping_mul(shape.steps << 1))?;
            if self.tiles > 0 {
                self.body.run(Job {
                    inputs: ring,
                    weights,
                    channels,
                    output: results,
                    tiles: self.tiles,
                })?;
            }
            let done = self.tiles.wrapping_mul(shape.columns);
            let output = from_mut(results, done.wrapping_mul(shape.channels) << 1)?;
            self.last.run(Job {
                inputs: from(ring, done)?,
                weights,
                channels,
                output,
                tiles: 1,
            })?;
            let outputs = cut(&mut rest, columns.output.wrapping_mul(shape.channels))?;
            copy::copy::<ALIGNED>(
                cast_slice(part(results, shape.channels, outputs.len())?),
                cast_slice_mut(outputs),
            )?;
        }
        clamp(&self.clamp, output);
        Ok(())
    }
}
