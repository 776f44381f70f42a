//! Gate sums with VMLADAVA, at nine instructions for 64 products.
#![allow(unsafe_code)]

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use crate::general::recurrent::{GATES, GateSums};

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

    #[cfg(dsp)]
    fn finish(
        finish: &crate::general::recurrent::Finish,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        crate::tuned::dsp::loops::lstm_finish_s8::run(finish, sums, memory, output)
    }

    #[cfg(not(helium))]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        let values = bytemuck::cast_slice::<u32, i8>(prepared).as_chunks::<16>().0;
        crate::general::recurrent::each_cell::<Self>(
            streams,
            prepared,
            sums,
            |mut sums, weights| {
                let rows = bytemuck::cast_slice::<u32, i8>(weights).as_chunks::<16>().0;
                for (values, block) in values.iter().zip(rows.as_chunks::<GATES>().0) {
                    for (sum, row) in sums.iter_mut().zip(block) {
                        let products = values.iter().zip(row);
                        *sum = products.fold(*sum, |sum, (&value, &weight)| {
                            sum.wrapping_add(i32::from(value).wrapping_mul(weight.into()))
                        });
                    }
                }
                sums
            },
        )
    }

    #[cfg(helium)]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        let blocks = crate::general::recurrent::blocks::<Self>(streams, prepared, sums.len())?;
        let sums = sums.as_mut_ptr_range();
        // SAFETY: `blocks` has checked that there is a stream for each sum, that each has as many
        // blocks as the values, and that there is at least one of each.
        unsafe { sum_cells(streams.as_ptr(), prepared.as_ptr(), blocks, sums.start, sums.end) };
        Ok(())
    }
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn sum_cells(
    streams: *const u32,
    values: *const u32,
    blocks: usize,
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
) {
    core::arch::naked_asm!(
        ".cpu cortex-m55",
        "push {{r4-r8, r10, lr}}",
        "ldr r7, [sp, #28]",
        "2:",
        "ldm r0!, {{r4, r6, r8, r10}}",
        "mov r5, r1",
        "dls lr, r2",
        "3:",
        "vldrb.8 q0, [r5], #16",
        ".irp sum, r4, r6, r8, r10",
        "vldrb.8 q1, [r0], #16",
        "vmladava.s8 \\sum, q0, q1",
        ".endr",
        "le lr, 3b",
        "stm r3!, {{r4, r6, r8, r10}}",
        "cmp r3, r7",
        "bne 2b",
        "pop {{r4-r8, r10, pc}}",
    )
}
