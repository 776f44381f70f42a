use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::elements::{ClippedJob, Job};

/// r0 and r7 the windows, r1 patches, r2 steps, r3 the pitch less a step's own words, r12 the end
/// of the steps.
#[unsafe(naked)]
pub unsafe extern "C" fn inside(job: Job) {
    naked_asm!(
        ".macro word at",
        "ldrsb r6, [r7, \\at]; ldrsb \\at, [r0, \\at]; lsls r6, #16; adds \\at, r6",
        ".endm",
        ".macro step",
        "ldm r2!, {{r4, r5}}; adds r2, #8; word r4; word r5; stm r1!, {{r4, r5}}; adds r1, r3",
        ".endm",
        "push {{r4-r7, lr}}",
        "add r4, sp, #20; ldm r4!, {{r5-r7}}",
        "mov r12, r5; adds r7, r0; adds r0, r6; subs r3, #8",
        "subs r5, r2; lsrs r5, #5; bcs 3f",
        "2: step",
        "3: step; cmp r2, r12; bne 2b",
        "pop {{r4-r7, pc}}",
        ".purgem word; .purgem step",
    )
}

/// r0 the input, r1 patches, r2 steps, r3 an offset, r4 a column, r7 the zero point, r8 and r10 the
/// first corner, r9 and r11 the way from there to the second, r12 and lr their limits.
#[unsafe(naked)]
pub unsafe extern "C" fn clipped(job: ClippedJob) {
    naked_asm!(
        ".macro lane to, offset, column",
        "movs \\to, r7; add r3, \\offset; add r4, \\column",
        "cmp r4, lr; bhs 8f; cmp r3, r12; bhs 8f; ldrsb \\to, [r0, r3]",
        "8:",
        ".endm",
        ".macro word at",
        "ldr r3, [r2, #\\at]; ldr r4, [r2, #\\at + 8]; lane r5, r8, r10; lane r6, r9, r11",
        "lsls r6, #16; adds r5, r6; str r5, [r1, #\\at]",
        ".endm",

        save!(),
        "push {{r3}}", // the pitch
        "add r7, sp, #{offsets}; ldm r7!, {{r3-r6}}",
        "subs r4, r3; subs r6, r5; mov r8, r3; mov r9, r4; mov r10, r5; mov r11, r6",
        "ldm r7, {{r5-r7}}; mov r12, r5; mov lr, r6",
        "2: word 0; word 4",
        "ldr r3, [sp]; adds r1, r3; adds r2, #16",
        "ldr r3, [sp, #{steps_end}]; cmp r2, r3; bne 2b",
        "add sp, #4",
        restore!(),
        ".purgem lane; .purgem word",
        steps_end = const 4 + JOB + offset_of!(Job, steps_end),
        offsets = const 4 + JOB + offset_of!(Job, offsets),
    )
}
