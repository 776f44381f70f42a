use core::mem::take;
use core::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use crate::base::copy::copy;
use crate::base::{Copying, Operands, cut, part, part_mut};

/// The number of gates. They are always in the order input, forget, candidate, output.
pub const GATES: usize = 4;

/// The arithmetic of an LSTM's cells.
pub trait Cells: Sync {
    /// An element of the input, the output and the hidden state.
    type Value: Pod;
    /// An element of the cell state.
    type Memory: Pod;

    /// Advances some cells by one time step. If `ALIGNED`, no access is unaligned.
    fn update<const ALIGNED: bool>(
        &self,
        step: Step<'_, Self::Value, Self::Memory>,
    ) -> Result<(), Fault>;
}

/// What some consecutive cells read and write in one time step.
pub struct Step<'a, V, M> {
    /// The index of the first of them.
    pub first: usize,
    /// The step's input, and the whole hidden state of the step before.
    pub values: [&'a [V]; 2],
    /// The constants of all cells, laid out as the [`Cells`] want them.
    pub constants: [&'a [u32]; 2],
    /// Their cell state.
    pub memory: &'a mut [M],
    /// Their new hidden state.
    pub output: &'a mut [V],
    /// Working memory.
    pub scratch: &'a mut [u32],
}

/// An LSTM over a batch of sequences. A unit is one cell at one time step, and bands run in order.
///
/// The inputs are the sequences and two constants. The outputs are the result, the hidden state,
/// the cell state, a row that collects the next hidden state across bands, and scratch.
#[derive(Clone, Copy, Debug)]
pub struct Lstm<C> {
    /// The length of one time step's input.
    pub inputs: usize,
    /// The number of cells.
    pub cells: usize,
    /// The number of sequences.
    pub batch: usize,
    /// How many consecutive rows belong to one sequence: all its steps, or 1 if time is major.
    pub run: usize,
    /// The types and their quantization.
    pub arithmetic: C,
}

impl<C: Cells> Copying for Lstm<C> {
    #[inline(always)]
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let mut rows = operands.input::<C::Value>(0)?;
        let constants = [operands.input(1)?, operands.input(2)?];
        let mut outputs = operands.output::<C::Value>(0)?;
        let (hidden, memory) = (operands.output::<C::Value>(1)?, operands.output(2)?);
        let (pending, scratch) = (operands.output::<C::Value>(3)?, operands.output(4)?);

        let mut row = band.start.checked_div(self.cells).ok_or(Fault::Shape)?;
        let mut first = band.start.wrapping_sub(row.wrapping_mul(self.cells));
        while !outputs.is_empty() {
            let sequence = row.checked_div(self.run).and_then(|run| run.checked_rem(self.batch));
            let state = sequence.ok_or(Fault::Shape)?.wrapping_mul(self.cells);
            let hidden = part_mut(hidden, state, self.cells)?;
            let count = self.cells.wrapping_sub(first).min(outputs.len());
            let (output, input) = (cut(&mut outputs, count)?, part(rows, 0, self.inputs)?);
            let memory = part_mut(memory, state.wrapping_add(first), count)?;
            let values = [input, &*hidden];
            let step = Step { first, values, constants, memory, output, scratch };
            self.arithmetic.update::<ALIGNED>(step)?;

            // Every cell reads the old hidden state, so it changes only when the row is complete.
            let mut next = &*output;
            if count < self.cells {
                let part = part_mut(pending, first, count)?;
                copy::<ALIGNED>(cast_slice(output), cast_slice_mut(part))?;
                next = pending;
            }
            if take(&mut first).wrapping_add(count) == self.cells {
                copy::<ALIGNED>(cast_slice(next), cast_slice_mut(hidden))?;
            }
            (row, rows) = (row.wrapping_add(1), rows.get(self.inputs..).unwrap_or_default());
        }
        Ok(())
    }
}
