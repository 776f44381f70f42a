use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::add::Job;

/// With a shift of 22 and no clamp but that of int8, one SSAT finishes an output. Any other form,
/// and the last few elements, count from the least output so that one comparison finds both clamps.
///
/// r0 and r1 inputs, r2 output, r3 the count, r8 and r9 the slopes, r10 offset, r11 shift, r12 min,
/// lr the number of outputs above min.
#[unsafe(naked)]
pub unsafe extern "C" fn add(job: Job<'_>) {
    naked_asm!(
        ".macro sum_two",
        "ldrsb r6, [r0, #1]; ldrsb r7, [r1, #1]; ldrsb r4, [r0], #2; ldrsb r5, [r1], #2",
        "mla r4, r4, r8, r10; mla r6, r6, r8, r10; mla r4, r5, r9, r4; mla r6, r7, r9, r6",
        ".endm",
        ".macro clamp sum",
        "rsb \\sum, r12, \\sum; cmp \\sum, lr; it hi; bichi \\sum, lr, \\sum, asr #31",
        "add \\sum, r12; strb \\sum, [r2], #1",
        ".endm",

        "push {{r4-r11, lr}}",
        "ldr r4, [sp, #{form}]; ldm r4, {{r8-r12, lr}}; sub lr, lr, r12",
        "cmp r11, #22; it eq; cmpeq lr, #255; bne 4f",

        "subs r3, #16; blo 3f",
        ".p2align 2",
        "2:",
        ".rept 8",
        "sum_two",
        "ssat r4, #8, r4, asr #22; ssat r6, #8, r6, asr #22; strb r6, [r2, #1]; strb r4, [r2], #2",
        ".endr",
        "subs r3, #16; bhs 2b",
        "3: adds r3, #16",

        "4: subs r3, #2; blo 6f",
        "5: sum_two; asr r4, r4, r11; asr r6, r6, r11; clamp r4; clamp r6",
        "subs r3, #2; bhs 5b",
        "6: lsrs r3, r3, #1; bcc 7f",
        "ldrsb r4, [r0]; ldrsb r5, [r1]; mla r4, r4, r8, r10; mla r4, r5, r9, r4",
        "asr r4, r4, r11; clamp r4",
        "7: pop {{r4-r11, pc}}",
        ".purgem sum_two; .purgem clamp",
        form = const JOB + offset_of!(Job<'_>, form),
    )
}
