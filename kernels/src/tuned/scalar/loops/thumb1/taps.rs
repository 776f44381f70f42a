use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::taps::Job;

/// The start of the table and its end lie at `sp`.
const JOB: usize = super::super::JOB + 8;

/// r0 the table, r1 the channel's input, r2 weights, r3 the end of the table, r4 a weight, r8 to
/// r12 and lr sums.
#[unsafe(naked)]
pub unsafe extern "C" fn taps<const PAIRS: usize>(job: Job) {
    naked_asm!(
        ".macro pixel at, sum",
        "ldrsb \\at, [r1, \\at]; muls \\at, r4; add \\sum, \\at",
        ".endm",

        save!(),
        "push {{r0, r3}}",

        "2: movs r4, #0; mov r8, r4; mov r9, r4",
        ".if {pairs} > 1; mov r10, r4; mov r11, r4; .endif",
        ".if {pairs} > 2; mov r12, r4; mov lr, r4; .endif",
        "ldr r0, [sp]",

        "3: ldrb r4, [r2]; adds r2, #1; sxtb r4, r4",
        ".if {pairs} == 3",
        "ldm r0!, {{r5-r7}}; pixel r5, r8; pixel r6, r9; pixel r7, r10",
        "ldm r0!, {{r5-r7}}; pixel r5, r11; pixel r6, r12; pixel r7, lr",
        ".else",
        "ldm r0!, {{r5, r6}}; pixel r5, r8; pixel r6, r9",
        ".endif",
        ".if {pairs} == 2; ldm r0!, {{r5, r6}}; pixel r5, r10; pixel r6, r11; .endif",
        "cmp r0, r3; bne 3b",

        "ldr r0, [sp, #{sums}]",
        "mov r4, r8; mov r5, r9; stm r0!, {{r4, r5}}",
        ".if {pairs} > 1; mov r4, r10; mov r5, r11; stm r0!, {{r4, r5}}; .endif",
        ".if {pairs} > 2; mov r4, r12; mov r5, lr; stm r0!, {{r4, r5}}; .endif",
        "str r0, [sp, #{sums}]; adds r1, #1",
        "ldr r4, [sp, #{sums_end}]; cmp r0, r4; bne 2b",

        "add sp, #8",
        restore!(),
        ".purgem pixel",
        pairs = const PAIRS,
        sums = const JOB + offset_of!(Job, sums),
        sums_end = const JOB + offset_of!(Job, sums_end),
    )
}
