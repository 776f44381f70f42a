//! The gate sums of an LSTM.

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::loops::gemv_s8::Filters;
use super::loops::{Gemv, lstm_s8};
use super::{Limits, Scale};
use crate::general::recurrent::{Finish, GATES, GateSums, Projection};
use crate::tuned::Routine;
use crate::tuned::dsp::loops::lstm_finish_s8;

/// For cores with Helium. A block holds 16 taps of one gate after another.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

impl GateSums for Lstm {
    const BLOCK: usize = 16;
    const PER_WORD: usize = 4;

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        for (gate, row) in
            cast_slice_mut::<_, i8>(block).as_chunks_mut::<16>().0.iter_mut().enumerate()
        {
            for (weight, tap) in row.iter_mut().zip(taps) {
                *weight = *tap.get(gate)?;
            }
        }
        Some(())
    }

    fn finish(
        finish: &Finish,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        lstm_finish_s8::run(finish, sums, memory, output)
    }

    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        lstm_s8::run(streams, prepared, sums)
    }
}

/// One side of an int16 LSTM's gates, with a group for each cell.
#[derive(Clone, Copy, Debug)]
pub struct Gates {
    /// Computes them.
    pub gemv: Routine<Gemv>,
    /// The words of all groups' constants, which the weights follow.
    pub constants: usize,
}

impl Projection for Gates {
    #[inline(always)]
    fn project(
        &self,
        first: usize,
        values: &[i16],
        constants: &[u32],
        gates: &mut [[i16; GATES]],
    ) -> Result<(), Fault> {
        let (constants, weights) =
            constants.split_at_checked(self.constants).ok_or(Fault::Buffer)?;
        let filters = Filters { weights: cast_slice(weights), constants: cast_slice(constants) };
        let limits = Limits { zero_point: 0, min: i16::MIN, max: i16::MAX };
        let (output, filters) =
            (cast_slice_mut(gates.as_flattened_mut()), filters.after(first, &self.gemv.reach)?);
        self.gemv.run(cast_slice(values), output, filters, (Scale::UNUSED, limits))
    }
}
