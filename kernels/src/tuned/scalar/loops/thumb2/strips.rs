use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::strips::Job;

/// r0 and r1 the runs, r2 patches, r3 the inputs left, r8 and r9 the next starts, r10 the input,
/// r11 the limit, r12 the pitch, lr the next run's patches.
#[unsafe(naked)]
pub unsafe extern "C" fn strips(job: Job) {
    naked_asm!(
        ".macro locate run, start",
        "cmp \\start, r11; it lo; addlo \\run, r10, \\start; add \\start, r4",
        ".endm",
        ".macro step",
        "ldrsb r5, [r0, #1]; ldrsb r7, [r1, #1]; ldrsb r4, [r0], #2; ldrsb r6, [r1], #2",
        "add r4, r4, r6, lsl #16; add r5, r5, r7, lsl #16",
        "str r4, [r2]; str r5, [r2, #4]; add r2, r12",
        ".endm",

        "push {{r4-r11, lr}}",
        "ldr r11, [sp, #{limit}]; ldr r12, [sp, #{pitch}]",
        "mov r10, r0; mov lr, r1; mov r8, r2; mov r9, r3",

        "2: ldr r0, [sp, #{padding}]; ldr r3, [sp, #{count}]",
        "ldr r4, [sp, #{down}]; ldr r5, [sp, #{advance}]",
        "mov r1, r0; locate r0, r8; locate r1, r9; mov r2, lr; add lr, r5",
        "subs r3, #8; blo 4f",
        ".p2align 2",
        "3: step; step; step; step; subs r3, #8; bhs 3b",
        "4: adds r3, #8; bne 6f",
        "5: ldr r4, [sp, #{patches_end}]; cmp lr, r4; bne 2b",
        "pop {{r4-r11, pc}}",

        "6: subs r3, #2; blo 8f",
        "7: step; subs r3, #2; bhs 7b",
        "8: lsrs r3, r3, #1; bcc 5b",
        "ldrsb r4, [r0]; ldrsb r6, [r1]; add r4, r4, r6, lsl #16; str r4, [r2]; b 5b",
        ".purgem locate; .purgem step",
        down = const JOB + offset_of!(Job, down),
        limit = const JOB + offset_of!(Job, limit),
        padding = const JOB + offset_of!(Job, padding),
        count = const JOB + offset_of!(Job, count),
        pitch = const JOB + offset_of!(Job, pitch),
        advance = const JOB + offset_of!(Job, advance),
        patches_end = const JOB + offset_of!(Job, patches_end),
    )
}
