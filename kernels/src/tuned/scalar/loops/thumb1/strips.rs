use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::strips::Job;

/// r0 and r1 the ends of the runs' whole steps, r2 patches, r3 an index that counts up to zero, r7
/// the pitch less a step's own words, r8 and r9 the next starts, r10 down, r11 the limit, r12 the
/// input plus a run's whole steps, lr the next run's patches.
#[unsafe(naked)]
pub unsafe extern "C" fn strips(job: Job) {
    naked_asm!(
        ".macro locate run, start",
        "mov \\run, r12; add \\run, \\start; cmp \\start, r11; blo 8f; ldr \\run, [sp, #{padding}]",
        "8: add \\start, r10",
        ".endm",
        ".macro word to",
        "ldrsb \\to, [r0, r3]; ldrsb r6, [r1, r3]; lsls r6, #16; adds \\to, r6",
        ".endm",
        ".macro step",
        "word r4; adds r3, #1; word r5; stm r2!, {{r4, r5}}; adds r2, r7; adds r3, #1",
        ".endm",

        save!(),
        "mov lr, r1; mov r8, r2; mov r9, r3",
        "add r1, sp, #{down}; ldm r1!, {{r2-r5, r7}}; mov r10, r2; mov r11, r3; subs r7, #8",
        "lsrs r5, #1; lsls r5, #1; adds r0, r5; mov r12, r0; adds r4, r5; str r4, [sp, #{padding}]",
        "rsbs r5, r5, #0; str r5, [sp, #{first_index}]",

        "2: locate r0, r8; locate r1, r9",
        "mov r2, lr; ldr r4, [sp, #{advance}]; add lr, r4",
        "ldr r3, [sp, #{first_index}]; lsrs r4, r3, #2; bcs 4f; beq 5f",
        "3: step",
        "4: step; bne 3b",
        "5: ldr r4, [sp, #{count}]; lsrs r4, #1; bcs 7f",
        "6: ldr r4, [sp, #{patches_end}]; cmp lr, r4; bne 2b",
        restore!(),
        "7: word r4; str r4, [r2]; b 6b",
        ".purgem locate; .purgem word; .purgem step",
        down = const JOB + offset_of!(Job, down),
        // Once it is in r10, the slot of `down` is free.
        first_index = const JOB + offset_of!(Job, down),
        padding = const JOB + offset_of!(Job, padding),
        count = const JOB + offset_of!(Job, count),
        advance = const JOB + offset_of!(Job, advance),
        patches_end = const JOB + offset_of!(Job, patches_end),
    )
}
