//! Gate sums with VMLADAVA, at nine instructions for 64 products, or for 32 of int16 values. It has no shape.

use bytemuck::cast_slice;
use dunnock_core::Fault;

use crate::general::recurrent::{GATES, GateSums, each_cell};
use crate::tuned::dsp::loops::lstm_finish_s8::Assembled;
use crate::tuned::helium::Lstm;

/// Computes the `sums` of consecutive cells from their streams.
#[inline(always)]
pub fn run<R: Assembled>(
    streams: &[u32],
    prepared: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    cfg_select! {
        helium => { call::<R>(streams, prepared, sums) }
        _ => { twin::<R>(streams, prepared, sums) }
    }
}

/// What [`run`] computes.
pub fn twin<R: Assembled>(
    streams: &[u32],
    prepared: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    let lanes = <Lstm as GateSums<R>>::BLOCK;
    each_cell::<Lstm, R>(streams, prepared, sums, |mut sums, weights| {
        let blocks = cast_slice::<u32, i8>(weights).chunks(GATES * lanes);
        for (values, block) in cast_slice::<u32, R::Value>(prepared).chunks(lanes).zip(blocks) {
            for (sum, row) in sums.iter_mut().zip(block.chunks(lanes)) {
                *sum = values.iter().zip(row).fold(*sum, |sum, (&value, &weight)| {
                    sum.wrapping_add(value.into().wrapping_mul(weight.into()))
                });
            }
        }
        sums
    })
}

#[cfg(helium)]
#[inline(always)]
fn call<R: Assembled>(
    streams: &[u32],
    prepared: &[u32],
    sums: &mut [[i32; GATES]],
) -> Result<(), Fault> {
    let blocks = crate::general::recurrent::blocks::<Lstm, R>(streams, prepared, sums.len())?;
    let sums = sums.as_mut_ptr_range();
    // SAFETY: `blocks` has checked that there is a stream for each sum, that each has as many
    // blocks as the values, and that there is at least one of each.
    unsafe { assembly::<R>(streams.as_ptr(), prepared.as_ptr(), blocks, sums.start, sums.end) };
    Ok(())
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<R: Assembled>(
    streams: *const u32,
    values: *const u32,
    blocks: usize,
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
) {
    crate::tuned::routine::assembly!(["lstm_s8.s"], wide = size_of::<R::Value>() == 2)
}
