//! The gate sums of an LSTM.

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use super::loops::lstm_s8;
use crate::general::recurrent::{Finish, GATES, GateSums};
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
