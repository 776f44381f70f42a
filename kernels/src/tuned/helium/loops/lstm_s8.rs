//! Gate sums with VMLADAVA, at nine instructions for 64 products. It has no shape.

use bytemuck::cast_slice;
use dunnock_core::Fault;

use crate::general::recurrent::{GATES, each_cell};
use crate::tuned::helium::{Lstm, VECTOR};

/// Computes the `sums` of consecutive cells from their streams.
#[inline(always)]
pub fn run(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
    cfg_select! {
        helium => { call(streams, prepared, sums) }
        _ => { twin(streams, prepared, sums) }
    }
}

/// What [`run`] computes.
pub fn twin(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
    let values = cast_slice::<u32, i8>(prepared).as_chunks::<VECTOR>().0;
    each_cell::<Lstm>(streams, prepared, sums, |mut sums, weights| {
        let rows = cast_slice::<u32, i8>(weights).as_chunks::<VECTOR>().0;
        for (values, block) in values.iter().zip(rows.as_chunks::<GATES>().0) {
            for (sum, row) in sums.iter_mut().zip(block) {
                *sum = values.iter().zip(row).fold(*sum, |sum, (&value, &weight)| {
                    sum.wrapping_add(i32::from(value).wrapping_mul(weight.into()))
                });
            }
        }
        sums
    })
}

#[cfg(helium)]
#[inline(always)]
fn call(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
    let blocks = crate::general::recurrent::blocks::<Lstm>(streams, prepared, sums.len())?;
    let sums = sums.as_mut_ptr_range();
    // SAFETY: `blocks` has checked that there is a stream for each sum, that each has as many
    // blocks as the values, and that there is at least one of each.
    unsafe { assembly(streams.as_ptr(), prepared.as_ptr(), blocks, sums.start, sums.end) };
    Ok(())
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    streams: *const u32,
    values: *const u32,
    blocks: usize,
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
) {
    crate::tuned::routine::assembly!(["lstm_s8.s"],)
}
