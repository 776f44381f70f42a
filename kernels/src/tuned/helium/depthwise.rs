//! Depthwise convolutions. Input 1 is the stream and output 1 scratch.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Limits, Taps, Walk};
use crate::base::{Layer, Operands, part_mut};

/// A depthwise convolution that the routine computes in one pass.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise {
    /// The geometry.
    pub walk: Walk,
    /// The arithmetic.
    pub taps: Taps,
    /// The pixels of the walk in a unit.
    pub unit: usize,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for Depthwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let mut windows = self.taps.start(&self.walk, input, band.start.wrapping_mul(self.unit));
        windows.next((band.len().wrapping_mul(self.unit), output), stream, scratch, self.limits)
    }
}

/// A depthwise convolution with any depth multiplier, as that many plain ones whose streams follow
/// each other. Each computes a tile into scratch, from where it is spread over the output. Units are
/// output pixels.
#[derive(Clone, Copy, Debug)]
pub struct MultipliedDepthwise {
    /// One of the plain convolutions.
    pub pass: Depthwise,
    /// The output channels for each input channel.
    pub multiplier: usize,
    /// The pixels in a tile.
    pub tile: usize,
}

impl Layer for MultipliedDepthwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let Depthwise { walk, taps, limits, .. } = &self.pass;
        let (input, streams) = (operands.input(0)?, operands.input::<i32>(1)?);
        let (output, scratch) = (operands.output::<i8>(0)?, operands.output::<i32>(1)?);
        let (scratch, tile) =
            scratch.split_at_mut_checked(taps.scratch_words()).ok_or(Fault::Buffer)?;
        let tile = bytemuck::try_cast_slice_mut(tile).map_err(|_| Fault::Buffer)?;
        for pass in 0..self.multiplier {
            let stream =
                streams.get(pass.wrapping_mul(taps.stream_words())..).ok_or(Fault::Buffer)?;
            let mut windows = taps.start(walk, input, band.start);
            let (mut left, mut position) = (band.len(), pass);
            while left > 0 {
                let pixels = left.min(self.tile);
                let values = part_mut(tile, 0, pixels.wrapping_mul(taps.outputs()))?;
                windows.next((pixels, values), stream, scratch, *limits)?;
                for &value in &*values {
                    *output.get_mut(position).ok_or(Fault::Buffer)? = value;
                    position = position.wrapping_add(self.multiplier);
                }
                left = left.wrapping_sub(pixels);
            }
        }
        Ok(())
    }
}
