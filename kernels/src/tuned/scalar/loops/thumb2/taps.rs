use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::taps::Job;

/// The start of the table and its end lie at `sp`.
const JOB: usize = super::super::JOB + 8;

/// r0 the table, r1 the channel's input, r2 weights, r3 the end of the table, r4 a weight, r5 to r7
/// inputs, r8 to r12 and lr sums.
#[unsafe(naked)]
pub unsafe extern "C" fn taps<const PAIRS: usize>(job: Job) {
    naked_asm!(
        ".macro pixels first, second, third",
        "ldr r5, [r0], #4; ldr r6, [r0], #4",
        ".ifnb \\third; ldr r7, [r0], #4; .endif",
        "ldrsb r5, [r1, r5]; ldrsb r6, [r1, r6]",
        ".ifnb \\third; ldrsb r7, [r1, r7]; mla \\third, r7, r4, \\third; .endif",
        "mla \\first, r5, r4, \\first; mla \\second, r6, r4, \\second",
        ".endm",

        "push {{r4-r11, lr}}",
        "push {{r0, r3}}",

        "2: ldr r0, [sp]; movs r4, #0; mov r8, r4; mov r9, r4",
        ".if {pairs} > 1; mov r10, r4; mov r11, r4; .endif",
        ".if {pairs} > 2; mov r12, r4; mov lr, r4; .endif",

        ".p2align 2",
        "3: ldrsb r4, [r2], #1",
        ".if {pairs} == 1; pixels r8, r9; .endif",
        ".if {pairs} == 2; pixels r8, r9; pixels r10, r11; .endif",
        ".if {pairs} == 3; pixels r8, r9, r10; pixels r11, r12, lr; .endif",
        "cmp r0, r3; bne 3b",

        "ldr r0, [sp, #{sums}]; ldr r4, [sp, #{sums_end}]; adds r1, #1",
        ".if {pairs} == 1; stm r0!, {{r8, r9}}; .endif",
        ".if {pairs} == 2; stm r0!, {{r8-r11}}; .endif",
        ".if {pairs} == 3; stm r0!, {{r8-r12, lr}}; .endif",
        "str r0, [sp, #{sums}]; cmp r0, r4; bne 2b",

        "add sp, #8; pop {{r4-r11, pc}}",
        ".purgem pixels",
        pairs = const PAIRS,
        sums = const JOB + offset_of!(Job, sums),
        sums_end = const JOB + offset_of!(Job, sums_end),
    )
}
