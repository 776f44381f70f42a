//! Integer LSTM cells whose sums come from an instruction set's own loop.

use core::marker::PhantomData;

use dunnock_core::Fault;

use super::cells::{Width, activate, saturate};
use super::{CellUpdate, Cells, GATES, GateRescale, GateSums, Rescale, Step};
use crate::base::{cut, part, part_mut};

/// The most cells whose sums are held at once. The hidden state's start this far behind the input's.
pub const CHUNK: usize = 32;

/// Everything in a cell after its sums.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finish<R> {
    /// For each gate, from the input's and the hidden state's sums to Q3.12.
    pub rescales: [[R; 2]; GATES],
    /// The rest of the cell. Both its rescalings shift right.
    pub update: CellUpdate<Rescale>,
    /// The hidden state's zero point.
    pub zero_point: i32,
}

impl<R: GateRescale> Finish<R> {
    /// Updates up to [`CHUNK`] cells from their `sums`, which it overwrites.
    pub fn apply(
        &self,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [R::Value],
    ) -> Result<(), Fault> {
        let (gates, recurrent) = sums.split_at_mut_checked(CHUNK).ok_or(Fault::Buffer)?;
        let [input, forget, candidate, out] = &self.rescales;
        finish_gate::<R, 0>(input, gates, recurrent);
        finish_gate::<R, 1>(forget, gates, recurrent);
        finish_gate::<R, 2>(candidate, gates, recurrent);
        finish_gate::<R, 3>(out, gates, recurrent);
        for ((&gates, memory), output) in gates.iter().zip(memory).zip(output) {
            let hidden = self.update.apply(gates, memory, Rescale::apply);
            *output = Width::narrow(hidden.wrapping_add(self.zero_point));
        }
        Ok(())
    }
}

/// int8 or int16 cells. The constants are the [`GateSums`] streams for the input and for the hidden state.
#[derive(Clone, Copy, Debug)]
pub struct Tuned<S, R> {
    /// What follows the sums.
    pub finish: Finish<R>,
    /// The loop that sums.
    pub sums: PhantomData<S>,
}

impl<S: GateSums<R>, R: GateRescale> Tuned<S, R> {
    /// The words of scratch that a layer needs.
    pub fn scratch_words(inputs: usize, cells: usize) -> usize {
        let sums = cells.min(CHUNK).wrapping_add(CHUNK).wrapping_mul(GATES);
        S::prepared_words(inputs).wrapping_add(S::prepared_words(cells)).wrapping_add(sums)
    }
}

impl<S: GateSums<R>, R: GateRescale> Cells for Tuned<S, R> {
    type Value = R::Value;
    type Memory = i16;

    fn update<const ALIGNED: bool>(&self, step: Step<'_, R::Value, i16>) -> Result<(), Fault> {
        let Step { mut first, values: [input, hidden], mut memory, mut output, .. } = step;
        let ([forward, back], mut scratch) = (step.constants, step.scratch);
        let mut prepare = |values: &[R::Value]| {
            let prepared = cut(&mut scratch, S::prepared_words(values.len()))?;
            S::prepare::<ALIGNED>(values, prepared);
            Ok((&*prepared, S::stream_words(values.len())))
        };
        let (input, hidden) = (prepare(input)?, prepare(hidden)?);
        let rows = bytemuck::cast_slice_mut::<_, i32>(scratch).as_chunks_mut().0;
        while !output.is_empty() {
            let count = output.len().min(CHUNK);
            let sums = part_mut(rows, 0, count.wrapping_add(CHUNK))?;
            let mut sum = |streams, (prepared, words): (&[u32], usize), row: usize| {
                let streams = part(streams, first.wrapping_mul(words), count.wrapping_mul(words))?;
                S::sum(streams, prepared, part_mut(sums, row, count)?)
            };
            sum(forward, input, 0)?;
            sum(back, hidden, CHUNK)?;
            S::finish(&self.finish, sums, cut(&mut memory, count)?, cut(&mut output, count)?)?;
            first = first.wrapping_add(count);
        }
        Ok(())
    }
}

/// Turns one gate's two sums into its activation, for every cell. Taking one gate at a time, out of
/// line, keeps its constants in registers.
#[inline(never)]
fn finish_gate<R: GateRescale, const GATE: usize>(
    &[forward, back]: &[R; 2],
    gates: &mut [[i32; GATES]],
    recurrent: &[[i32; GATES]],
) {
    for (gates, recurrent) in gates.iter_mut().zip(recurrent) {
        if let (Some(gate), Some(&recurrent)) = (gates.get_mut(GATE), recurrent.get(GATE)) {
            let sum = saturate(forward.apply(*gate)).wrapping_add(saturate(back.apply(recurrent)));
            *gate = activate(GATE, saturate(sum));
        }
    }
}
