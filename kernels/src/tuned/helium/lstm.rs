//! The gate sums of an LSTM.

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use super::VECTOR;
use super::loops::lstm_s8;
use crate::general::recurrent::{Finish, GATES, GateSums};
use crate::tuned::dsp::loops::lstm_finish_s8::{self, Assembled};

/// For cores with Helium. A block holds the taps of a vector of values, for one gate after another.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

impl<R: Assembled> GateSums<R> for Lstm {
    const BLOCK: usize = VECTOR / size_of::<R::Value>();
    const PER_WORD: usize = 4 / size_of::<R::Value>();

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        let rows = cast_slice_mut::<_, i8>(block).chunks_mut(<Self as GateSums<R>>::BLOCK);
        for (gate, row) in rows.enumerate() {
            for (weight, tap) in row.iter_mut().zip(taps) {
                *weight = *tap.get(gate)?;
            }
        }
        Some(())
    }

    fn finish(
        finish: &Finish<R>,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [R::Value],
    ) -> Result<(), Fault> {
        lstm_finish_s8::run(finish, sums, memory, output)
    }

    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        lstm_s8::run::<R>(streams, prepared, sums)
    }
}
