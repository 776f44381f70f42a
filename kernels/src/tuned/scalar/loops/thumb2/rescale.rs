use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::rescale::{Job, Scale, UNROLL};

/// `NEGATIVES` is 1 for a layer with outputs below its zero point, and otherwise 0. The compiler's
/// lines reach the clamps at their ends, so this clamps the sum instead of the output.
///
/// r0 sums, r1 output, r2 bias, r3 fine, r6 slope, r7 intercept, r8 span, r9 pixel stride, r10
/// scales, r11 the entry, r12 the middle of zero, lr the drop.
#[unsafe(naked)]
pub unsafe extern "C" fn rescale<const NEGATIVES: usize>(job: Job) -> *const Scale {
    naked_asm!(
        "push {{r4-r11, lr}}",
        "ldr r9, [sp, #{pixel_stride}]; ldr r12, [sp, #{middle_of_zero}]; mov r10, r2",
        "rsb r3, r3, #{unroll}; movs r4, #32 + 6 * {negatives}; adr r11, 2f; mla r11, r3, r4, r11",
        "b 3f",

        ".p2align 2",
        "2:",
        ".rept {unroll}",
        "ldr r4, [r0], #4; adds r4, r4, r2; cmp r4, r8; it hi; bichi r4, r8, r4, asr #31",
        "mul r5, r4, r3; mla r4, r4, r6, r7; add r4, r4, r5, lsr #13",
        ".if {negatives}; cmp r4, r12; it lt; addlt r4, lr; .endif",
        "lsrs r4, r4, #24; strb r4, [r1]; add r1, r9",
        ".endr",
        "ldr r2, [sp, #{gap}]; ldr r3, [sp, #{rewind}]; ldr r4, [sp, #{scales_end}]",
        "add r0, r2; add r1, r3; cmp r10, r4; beq 5f",

        "3: ldm r10!, {{r2, r3, r6, r7}}",
        "lsr r8, r3, #13; ubfx r3, r3, #0, #13",
        "asrs r5, r6, #24; bmi 4f",
        ".if {negatives}; mvn lr, #0; lsl lr, lr, r5; ubfx r6, r6, #0, #24; .endif",
        "mov pc, r11",

        "4: sub r10, r10, #16",
        "5: mov r0, r10; pop {{r4-r11, pc}}",
        negatives = const NEGATIVES,
        unroll = const UNROLL,
        pixel_stride = const JOB + offset_of!(Job, pixel_stride),
        scales_end = const JOB + offset_of!(Job, scales_end),
        gap = const JOB + offset_of!(Job, gap),
        rewind = const JOB + offset_of!(Job, rewind),
        middle_of_zero = const JOB + offset_of!(Job, middle_of_zero),
    )
}
