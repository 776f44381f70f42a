//! Depthwise convolutions. Input 1 is the stream and output 1 scratch.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::Dw;
use super::{Limits, Walk};
use crate::base::{Layer, Operands, from, part_mut};
use crate::tuned::Routine;

/// A depthwise convolution that the loop computes in one pass.
#[derive(Clone, Copy, Debug)]
pub struct Depthwise {
    /// The geometry.
    pub walk: Walk,
    /// The arithmetic.
    pub dw: Routine<Dw>,
    /// The groups of channels that overlap nothing.
    pub whole_groups: u16,
    /// The pixels of the walk in a unit.
    pub unit: usize,
    /// The output's zero point and clamp.
    pub limits: Limits,
}

impl Layer for Depthwise {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, stream) = (operands.input(0)?, operands.input(1)?);
        let (output, scratch) = (operands.output(0)?, operands.output(1)?);
        let first = band.start.wrapping_mul(self.unit);
        let mut windows = self.dw.start(self.whole_groups, &self.walk, input, first);
        windows.run((band.len().wrapping_mul(self.unit), output), stream, scratch, self.limits)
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
        let Depthwise { walk, dw, whole_groups, limits, .. } = &self.pass;
        let lengths = dw.reach.lengths(*whole_groups);
        let (input, streams) = (operands.input(0)?, operands.input::<i32>(1)?);
        let (output, scratch) = (operands.output::<i8>(0)?, operands.output::<i32>(1)?);
        let (scratch, tile) = scratch.split_at_mut_checked(lengths.scratch).ok_or(Fault::Buffer)?;
        let tile = bytemuck::try_cast_slice_mut(tile).map_err(|_| Fault::Buffer)?;
        for pass in 0..self.multiplier {
            let stream = from(streams, pass.wrapping_mul(lengths.stream))?;
            let mut windows = dw.start(*whole_groups, walk, input, band.start);
            let (mut left, mut position) = (band.len(), pass);
            while left > 0 {
                let pixels = left.min(self.tile);
                let values = part_mut(tile, 0, pixels.wrapping_mul(lengths.outputs))?;
                windows.run((pixels, values), stream, scratch, *limits)?;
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
