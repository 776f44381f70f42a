//! Gate sums with SMLAD, at 19 cycles for 16 products.
//!
//! Two gates share a halfword, as `256 * high + low`. SMLAD on the raw word sums that; after SXTB16
//! it sums `low` alone, and one subtraction at the end recovers `high`.
#![allow(unsafe_code)]

use bytemuck::{cast, cast_slice_mut};
use dunnock_core::Fault;

use crate::general::recurrent::{GATES, GateSums};

/// For cores with the DSP extension. A word holds two taps of two gates, and values are `i16`.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

impl GateSums for Lstm {
    const BLOCK: usize = 4;
    const PER_WORD: usize = 2;

    fn pack_starts([a, b, c, d]: [i32; GATES], magnitudes: [u64; GATES]) -> Option<[u32; GATES]> {
        let mixed = |high: i32, low: i32| (high << 8).wrapping_add(low);
        let [first_high, _, second_high, _] = magnitudes;
        (first_high.max(second_high) < 1 << 23).then(|| cast([mixed(a, b), b, mixed(c, d), d]))
    }

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        let mixed = |high: i8, low: i8| (i16::from(high) << 8).checked_add(low.into());
        for (words, [[a, b, c, d], [e, f, g, h]]) in
            block.as_chunks_mut::<2>().0.iter_mut().zip(taps.as_chunks().0.iter().copied())
        {
            *words = cast([mixed(a, b)?, mixed(e, f)?, mixed(c, d)?, mixed(g, h)?]);
        }
        Some(())
    }

    fn prepare(values: &[i8], prepared: &mut [u32]) {
        let halves = cast_slice_mut::<_, i16>(prepared);
        halves.iter_mut().zip(values).for_each(|(half, &value)| *half = value.into());
    }

    #[cfg(dsp)]
    fn finish(
        finish: &crate::general::recurrent::Finish,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        crate::tuned::dsp::lstm_finish_s8::finish(finish, sums, memory, output)
    }

    #[cfg(not(dsp))]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        let smlad = |sum: i32, values: u32, weights: [i16; 2]| {
            let pairs = cast::<_, [i16; 2]>(values).into_iter().zip(weights);
            pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())))
        };
        crate::general::recurrent::each_cell::<Self>(streams, prepared, sums, |starts, weights| {
            let mut pairs: [[i32; 2]; 2] = cast(starts);
            for (&values, words) in prepared.iter().zip(weights.as_chunks::<2>().0) {
                for ([mixed, low], &word) in pairs.iter_mut().zip(words) {
                    let halves: [i16; 2] = cast(word);
                    *mixed = smlad(*mixed, values, halves);
                    *low = smlad(*low, values, halves.map(|half| (half as i8).into()));
                }
            }
            cast(pairs.map(|[mixed, low]| [mixed.wrapping_sub(low) >> 8, low]))
        })
    }

    #[cfg(dsp)]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        let blocks = crate::general::recurrent::blocks::<Self>(streams, prepared, sums.len())?;
        let skipped = UNROLL.wrapping_sub(1).wrapping_sub(blocks.wrapping_sub(1) % UNROLL);
        let (values, sums) = (prepared.as_ptr_range(), sums.as_mut_ptr_range());
        // SAFETY: `blocks` has checked that there is a stream for each sum, that each has as many
        // blocks as the values, and that there is at least one of each.
        unsafe {
            sum_cells(streams.as_ptr(), values.start, values.end, sums.start, sums.end, skipped)
        };
        Ok(())
    }
}

/// The blocks in one pass of the loop, which keep it within 1 KB.
#[cfg(dsp)]
const UNROLL: usize = 13;

/// Each cell enters the unrolled loop `skipped` blocks in, so that its last pass is a whole one.
#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn sum_cells(
    streams: *const u32,
    values: *const u32,
    values_end: *const u32,
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
    skipped: usize,
) {
    core::arch::naked_asm!(
        ".if {armv8m}",
        ".cpu cortex-m33",
        ".endif",
        "push {{r4-r11, lr}}",
        "mov lr, r3",
        // A block is 18 wide instructions, and the low bit of an address marks Thumb code.
        "ldr r4, [sp, #40]",
        "add r4, r4, r4, lsl #3",
        "adr r3, 3f",
        "add r3, r3, r4, lsl #3",
        "orr r3, r3, #1",
        "push {{r1, r3}}",
        "mov r8, r3",
        "ldm r0!, {{r3-r6}}",
        "bx r8",
        ".p2align 2",
        "3:",
        ".rept {unroll}",
        "ldr.w r7, [r1, #4]",
        "ldr.w r9, [r0, #4]",
        "ldr.w r10, [r0, #8]",
        "ldr.w r11, [r0, #12]",
        "ldr r12, [r1], #8",
        "ldr r8, [r0], #16",
        "smlad r3, r12, r8, r3",
        "smlad r5, r12, r9, r5",
        "smlad r3, r7, r10, r3",
        "smlad r5, r7, r11, r5",
        ".irp weights, r8, r9, r10, r11",
        "sxtb16 \\weights, \\weights",
        ".endr",
        "smlad r4, r12, r8, r4",
        "smlad r6, r12, r9, r6",
        "smlad r4, r7, r10, r4",
        "smlad r6, r7, r11, r6",
        ".endr",
        "cmp r1, r2",
        "bne 3b",
        "ldr r7, [sp, #44]",
        "ldr r1, [sp]",
        "ldr r8, [sp, #4]",
        "subs r3, r4",
        "subs r5, r6",
        "asrs r3, #8",
        "asrs r5, #8",
        "str r4, [lr, #4]",
        "str r5, [lr, #8]",
        "str r6, [lr, #12]",
        "str r3, [lr], #16",
        "cmp lr, r7",
        "itt ne",
        "ldmne r0!, {{r3-r6}}",
        "bxne r8",
        "add sp, #8",
        "pop {{r4-r11, pc}}",
        armv8m = const cfg!(armv8m) as u8,
        unroll = const UNROLL,
    )
}
