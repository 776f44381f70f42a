//! Packs an LSTM's gates for [`lstm_s8`].

use bytemuck::cast;
use dunnock_core::Fault;

use super::loops::{lstm_finish_s8, lstm_s8};
use crate::general::recurrent::{Finish, GATES, GateSums, Rescale, RescaleOnce, widen};

/// For cores with the DSP extension. A word holds two taps of two gates, and values are `i16`.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

fn pack(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
    let mixed = |high: i8, low: i8| (i16::from(high) << 8).checked_add(low.into());
    for (words, [[a, b, c, d], [e, f, g, h]]) in
        block.as_chunks_mut::<2>().0.iter_mut().zip(taps.as_chunks().0.iter().copied())
    {
        *words = cast([mixed(a, b)?, mixed(e, f)?, mixed(c, d)?, mixed(g, h)?]);
    }
    Some(())
}

impl GateSums<Rescale> for Lstm {
    const BLOCK: usize = lstm_s8::BLOCK;
    const PER_WORD: usize = 2;

    fn pack_starts([a, b, c, d]: [i32; GATES], magnitudes: [u64; GATES]) -> Option<[u32; GATES]> {
        let mixed = |high: i32, low: i32| (high << 8).wrapping_add(low);
        let [first_high, _, second_high, _] = magnitudes;
        (first_high.max(second_high) < 1 << 23).then(|| cast([mixed(a, b), b, mixed(c, d), d]))
    }

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        pack(taps, block)
    }

    #[inline(always)]
    fn prepare<const ALIGNED: bool>(values: &[i8], prepared: &mut [u32]) {
        widen(values, prepared);
    }

    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        lstm_s8::run::<false>(streams, prepared, sums)
    }

    fn finish(
        finish: &Finish<Rescale>,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        lstm_finish_s8::run(finish, sums, memory, output)
    }
}

impl GateSums<RescaleOnce> for Lstm {
    const BLOCK: usize = lstm_s8::BLOCK;
    const PER_WORD: usize = 2;

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        pack(taps, block)
    }

    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        lstm_s8::run::<true>(streams, prepared, sums)
    }

    fn finish(
        finish: &Finish<RescaleOnce>,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i16],
    ) -> Result<(), Fault> {
        lstm_finish_s8::run(finish, sums, memory, output)
    }
}
