use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::add::Job;

/// r0 to r2 the ends of the inputs and the output, r3 an index that counts up to zero, r4 and r5
/// the slopes, r8 offset, r9 shift, r10 min, r11 max.
#[unsafe(naked)]
pub unsafe extern "C" fn add(job: Job<'_>) {
    naked_asm!(
        ".macro store",
        "strb r6, [r2, r3]; adds r3, #1; bne 2b; b 5f",
        ".endm",

        save!(),
        "ldr r4, [sp, #{form}]; adds r4, #8",
        "ldm r4!, {{r6, r7}}; mov r8, r6; mov r9, r7",
        "ldm r4!, {{r6, r7}}; mov r10, r6; mov r11, r7",
        "subs r4, #24; ldm r4, {{r4, r5}}",
        "adds r0, r3; adds r1, r3; adds r2, r3; rsbs r3, r3, #0",

        "2: ldrsb r6, [r0, r3]; ldrsb r7, [r1, r3]; muls r6, r4; muls r7, r5",
        "adds r6, r7; add r6, r8; mov r7, r9; asrs r6, r7",
        "cmp r6, r10; blt 3f; cmp r6, r11; bgt 4f; store",
        "3: mov r6, r10; store",
        "4: mov r6, r11; store",
        "5:",
        restore!(),
        ".purgem store",
        form = const JOB + offset_of!(Job<'_>, form),
    )
}
