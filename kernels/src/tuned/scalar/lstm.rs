//! The sums of an LSTM's gates.

use bytemuck::{cast, cast_slice};
use dunnock_core::Fault;

use super::loops::dot_s16;
use crate::base::from;
use crate::general::recurrent::{GATES, GateSums, Rescale, RescaleOnce, each_cell, widen};

/// For cores with no wider multiply. A word holds one tap's four weights.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

fn pack(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
    block.iter_mut().zip(taps).for_each(|(word, &tap)| *word = cast(tap));
    Some(())
}

impl GateSums<Rescale> for Lstm {
    const BLOCK: usize = 4;
    const PER_WORD: usize = 2;

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        pack(taps, block)
    }

    #[inline(always)]
    fn prepare<const ALIGNED: bool>(values: &[i8], prepared: &mut [u32]) {
        widen(values, prepared);
    }

    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        <Self as GateSums<RescaleOnce>>::sum(streams, prepared, sums)
    }
}

impl GateSums<RescaleOnce> for Lstm {
    const BLOCK: usize = 4;
    const PER_WORD: usize = 2;

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        pack(taps, block)
    }

    #[inline(never)]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        let values: &[i16] = cast_slice(prepared);
        each_cell::<Self, RescaleOnce>(streams, prepared, sums, |starts, _| starts)?;
        dot_s16::run(values, from(streams, GATES)?, values.len().wrapping_add(GATES), sums)
    }
}
