use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::elements::{ClippedJob, Job};

/// r0 and lr the windows, r1 patches, r2 steps, r3 the pitch, r12 the end of the steps.
#[unsafe(naked)]
pub unsafe extern "C" fn inside(job: Job) {
    naked_asm!(
        ".macro step",
        "ldr r5, [r2, #4]; ldr r4, [r2], #16",
        "ldrsb r7, [lr, r5]; ldrsb r5, [r0, r5]; ldrsb r6, [lr, r4]; ldrsb r4, [r0, r4]",
        "add r4, r4, r6, lsl #16; add r5, r5, r7, lsl #16",
        "str r4, [r1]; str r5, [r1, #4]; add r1, r3",
        ".endm",
        "push {{r4-r7, lr}}",
        "add r4, sp, #20; ldm r4, {{r5-r7}}",
        "mov r12, r5; add lr, r0, r7; add r0, r6",
        "subs r5, r5, r2; lsrs r5, r5, #5; bcs 3f",
        "2: step",
        "3: step; cmp r2, r12; bne 2b",
        "pop {{r4-r7, pc}}",
        ".purgem step",
    )
}

/// r0 the input, r1 patches, r2 steps, r3 an offset, r4 a column, r7 the zero point, r8 and r10 the
/// first corner, r9 and r11 the way from there to the second, r12 and lr their limits.
#[unsafe(naked)]
pub unsafe extern "C" fn clipped(job: ClippedJob) {
    naked_asm!(
        ".macro lane to, offset, column",
        "mov \\to, r7; add r3, \\offset; add r4, \\column",
        "cmp r4, lr; it lo; cmplo r3, r12; it lo; ldrsblo \\to, [r0, r3]",
        ".endm",
        ".macro word at",
        "ldr r3, [r2, #\\at]; ldr r4, [r2, #\\at + 8]; lane r5, r8, r10; lane r6, r9, r11",
        "add r5, r5, r6, lsl #16; str r5, [r1, #\\at]",
        ".endm",

        "push {{r3-r11, lr}}", // with the pitch
        "add r7, sp, #{offsets}; ldm r7!, {{r8-r12, lr}}; ldr r7, [r7]",
        "sub r9, r9, r8; sub r11, r11, r10",
        "2: word 0; word 4",
        "ldr r3, [sp]; ldr r4, [sp, #{steps_end}]; adds r2, #16; add r1, r3; cmp r2, r4; bne 2b",
        "pop {{r3-r11, pc}}",
        ".purgem lane; .purgem word",
        steps_end = const 4 + JOB + offset_of!(Job, steps_end),
        offsets = const 4 + JOB + offset_of!(Job, offsets),
    )
}
