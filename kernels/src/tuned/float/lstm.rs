use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::Dense;
use crate::base::{from, part_mut};
use crate::general::recurrent::{Cells, Float, GATES, Precision, Step};

/// An LSTM's cells, whose gates `[cell][gate]` are the channels of two dense layers. The first
/// constant holds the weights for the input and then those for the hidden state, and the second the
/// biases. The scratch holds the gates of a whole number of groups.
#[derive(Clone, Copy, Debug)]
pub struct LstmCells {
    /// The loops for both.
    pub gates: Dense,
    /// The rest of a cell.
    pub precision: Float,
}

impl Cells for LstmCells {
    type Value = f32;
    type Memory = f32;

    fn update<const ALIGNED: bool>(&self, step: Step<'_, f32, f32>) -> Result<(), Fault> {
        let Step { first, values: [input, hidden], constants: [weights, biases], .. } = step;
        let (weights, biases) = (cast_slice(weights), cast_slice(biases));
        let (width, channels) = (self.gates.body.shape().width, biases.len());
        let recurrent = from(weights, channels.wrapping_mul(input.len()))?;

        // A band may start and end inside a group.
        let mut channel = first.wrapping_mul(GATES);
        let mut skipped = channel.checked_rem(width).ok_or(Fault::Shape)?;
        let end = channel.wrapping_add(step.output.len().wrapping_mul(GATES));
        let end = end.checked_next_multiple_of(width).ok_or(Fault::Shape)?.min(channels);
        channel = channel.wrapping_sub(skipped);
        let mut cells = step.memory.iter_mut().zip(step.output);
        while channel < end {
            let count @ 1.. = end.wrapping_sub(channel).min(step.scratch.len()) else {
                return Err(Fault::Buffer);
            };
            let gates = cast_slice_mut(part_mut(step.scratch, 0, count)?);
            self.gates.multiply(input, (weights, Some(biases)), channel, gates)?;
            self.gates.multiply(hidden, (recurrent, None), channel, gates)?;
            let (gates, _) = from(gates, skipped)?.as_chunks();
            for (&gates, (memory, output)) in gates.iter().zip(&mut cells) {
                *output = self.precision.advance(gates, memory);
            }
            (channel, skipped) = (channel.wrapping_add(count), 0);
        }
        Ok(())
    }
}
