//! int16 LSTM cells whose gates come from an instruction set's own dense layer.

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use super::cells::{Width, activate, saturate};
use super::{CHUNK, CellUpdate, Cells, GATES, Rescale, Step};
use crate::base::{cut, part_mut};

/// An int16 dense layer without an activation, whose outputs are `[cell][gate]`.
pub trait Projection: Sync {
    /// Computes the `gates` of the cells from `first` on.
    fn project(
        &self,
        first: usize,
        values: &[i16],
        constants: &[u32],
        gates: &mut [[i16; GATES]],
    ) -> Result<(), Fault>;
}

/// Updates cells from the two parts of their gates, in Q3.12.
fn finish(
    update: &CellUpdate<Rescale>,
    [forward, back]: [&[[i16; GATES]]; 2],
    memory: &mut [i16],
    output: &mut [i16],
) {
    for (((&[a, b, c, d], &[e, f, g, h]), memory), output) in
        forward.iter().zip(back).zip(memory).zip(output)
    {
        let gate = |index, forward: i16, back: i16| {
            activate(index, saturate(i32::from(forward).wrapping_add(back.into())))
        };
        let gates = [gate(0, a, e), gate(1, b, f), gate(2, c, g), gate(3, d, h)];
        *output = i16::narrow(update.apply(gates, memory, Rescale::apply));
    }
}

/// int16 cells. The constants are those of the two projections.
#[derive(Clone, Copy, Debug)]
pub struct Projected<P> {
    /// From the input, with the biases, and from the hidden state.
    pub projections: [P; 2],
    /// The rest of the cell. Both its rescalings shift right.
    pub update: CellUpdate<Rescale>,
}

impl<P> Projected<P> {
    /// The words of scratch that a layer needs.
    pub fn scratch_words(cells: usize) -> usize {
        cells.min(CHUNK).wrapping_mul(GATES)
    }
}

impl<P: Projection> Cells for Projected<P> {
    type Value = i16;
    type Memory = i16;

    fn update<const ALIGNED: bool>(&self, step: Step<'_, i16, i16>) -> Result<(), Fault> {
        let Step { mut first, values, constants, mut memory, mut output, mut scratch } = step;
        let [_, hidden] = values;
        let gates = cut(&mut scratch, Self::scratch_words(hidden.len()))?;
        let gates = cast_slice_mut::<_, i16>(gates).as_chunks_mut::<GATES>().0;
        while !output.is_empty() {
            let count = output.len().min(CHUNK);
            let mut both = part_mut(gates, 0, count.wrapping_mul(2))?;
            let mut sides = [cut(&mut both, count)?, both];
            for (((projection, values), constants), gates) in
                self.projections.iter().zip(values).zip(constants).zip(&mut sides)
            {
                projection.project(first, values, constants, gates)?;
            }
            let ([forward, back], memory) = (sides, cut(&mut memory, count)?);
            finish(&self.update, [forward, back], memory, cut(&mut output, count)?);
            first = first.wrapping_add(count);
        }
        Ok(())
    }
}
