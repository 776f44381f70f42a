use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::rescale::{Job, Scale, UNROLL};

/// `NEGATIVES` is 1 for a layer with outputs below its zero point, and otherwise 0.
///
/// r0 sums, r1 output, r2 bias, r3 fine, r6 slope, r7 intercept, r8 span, r9 pixel stride, r10
/// scales, r11 min. With negatives, r12 is the middle of zero and lr the drop; without, they keep
/// the end of the scales and the entry.
#[unsafe(naked)]
pub unsafe extern "C" fn rescale<const NEGATIVES: usize>(job: Job) -> *const Scale {
    naked_asm!(
        save!(),
        "mov r10, r2",
        "ldr r4, [sp, #{pixel_stride}]; mov r9, r4",
        "ldr r4, [sp, #{min}]; mov r11, r4",
        "movs r4, #{unroll}; subs r4, r3; movs r3, #34 + 6 * {negatives}; muls r4, r3",
        "adr r3, 2f; adds r4, r3",
        ".if {negatives}",
        "str r4, [sp, #{entry}]; ldr r4, [sp, #{middle_of_zero}]; mov r12, r4",
        ".else",
        "mov lr, r4; ldr r4, [sp, #{scales_end}]; mov r12, r4",
        ".endif",
        "b 6f",

        ".p2align 2",
        "2:",
        ".rept {unroll}",
        "ldm r0!, {{r4}}; adds r4, r2; cmp r4, r8; bls 3f",
        "mov r4, r11; blt 5f; ldr r4, [sp, #{max}]; b 5f",
        "3: movs r5, r4; muls r5, r3; lsrs r5, #13; muls r4, r6; adds r4, r5; adds r4, r7",
        ".if {negatives}; cmp r4, r12; bge 4f; add r4, lr; 4:; .endif",
        "lsrs r4, #24",
        "5: strb r4, [r1]; add r1, r9",
        ".endr",
        "ldr r4, [sp, #{gap}]; adds r0, r4; ldr r4, [sp, #{rewind}]; adds r1, r4",
        ".if {negatives}; ldr r4, [sp, #{scales_end}]; cmp r10, r4; .else; cmp r10, r12; .endif",
        "beq 7f",

        "6: mov r4, r10; ldm r4!, {{r2, r3, r6, r7}}",
        "lsrs r5, r3, #13; mov r8, r5; lsls r3, #19; lsrs r3, #19",
        "asrs r5, r6, #24; bmi 7f",
        "mov r10, r4",
        ".if {negatives}",
        "movs r4, #0; mvns r4, r4; lsls r4, r5; mov lr, r4; lsls r6, #8; lsrs r6, #8",
        "ldr r4, [sp, #{entry}]; mov pc, r4",
        ".else",
        "mov pc, lr",
        ".endif",

        "7: mov r0, r10",
        restore!(),
        negatives = const NEGATIVES,
        unroll = const UNROLL,
        pixel_stride = const JOB + offset_of!(Job, pixel_stride),
        // Once it is in r9, the stride's slot is free.
        entry = const JOB + offset_of!(Job, pixel_stride),
        scales_end = const JOB + offset_of!(Job, scales_end),
        gap = const JOB + offset_of!(Job, gap),
        rewind = const JOB + offset_of!(Job, rewind),
        min = const JOB + offset_of!(Job, min),
        max = const JOB + offset_of!(Job, max),
        middle_of_zero = const JOB + offset_of!(Job, middle_of_zero),
    )
}
