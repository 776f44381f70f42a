use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::tile::Job;

/// `UNROLL` is a power of two, two at least.
///
/// r0 eight bytes before the patches, r1, r2, r4 and r6 inputs, r3, r5 and r7 upper lanes, r8 to
/// r10 whole words, r11 weights, r12 and lr a step's weights.
#[unsafe(naked)]
pub unsafe extern "C" fn tile<const PAIRS: usize, const UNROLL: usize>(job: Job) {
    naked_asm!(
        ".macro pair first, second, mixed, high",
        "mul \\first, \\first, r12; mla \\first, \\second, lr, \\first",
        "add \\mixed, \\first; asrs \\first, \\first, #16; adcs \\high, \\first",
        ".endm",
        ".macro step first, second",
        "ldrsb r12, [r11, #.Lword + \\first]; ldrsb lr, [r11, #.Lword + \\second]",
        "ldr r1, [r0, #8]; ldr r2, [r0, #12]",
        ".if {pairs} > 1; ldr r4, [r0, #16]; ldr r6, [r0, #20]; .endif",
        ".if {pairs} < 3; adds r0, #8 * {pairs}; .endif",
        "pair r1, r2, r8, r3",
        ".if {pairs} > 2; ldrd r1, r2, [r0, #24]!; .endif",
        ".if {pairs} > 1; pair r4, r6, r9, r5; .endif",
        ".if {pairs} > 2; pair r1, r2, r10, r7; .endif",
        ".endm",

        "push {{r4-r11, lr}}",
        "mov r11, r1; subs r0, #8; mov r4, r2",
        "movs r5, #8 * {pairs}; mla r5, r3, r5, r0",
        // The first pass skips r3 steps.
        "negs r3, r3; and r3, r3, #{unroll} - 1",
        "movs r1, #{step_bytes}; adr r6, 3f; mla r1, r1, r3, r6",
        "lsrs r2, r3, #1; lsls r2, r2, #2",
        "push {{r0-r2, r4, r5}}", // patches, entry, bytes of weights skipped, sums, end of patches

        "2: ldm sp, {{r0-r2}}; sub r11, r11, r2",
        "movs r3, #0; mov r8, r3",
        ".if {pairs} > 1; movs r5, #0; mov r9, r3; .endif",
        ".if {pairs} > 2; movs r7, #0; mov r10, r3; .endif",
        "mov pc, r1",

        ".p2align 2",
        "3:",
        ".set .Lword, 0",
        ".rept {unroll} / 2",
        "step 0, 3; step 1, 2",
        ".set .Lword, .Lword + 4",
        ".endr",
        "ldr r1, [sp, #16]; add r11, r11, #2 * {unroll}; cmp r0, r1; bne 3b",

        "ldr r0, [sp, #12]; ldr r1, [sp, #{sums_end}]",
        "sub r2, r8, r3, lsl #16",
        ".if {pairs} > 1; sub r4, r9, r5, lsl #16; .endif",
        ".if {pairs} > 2; sub r6, r10, r7, lsl #16; .endif",
        ".if {pairs} == 1; stm r0!, {{r2, r3}}; .endif",
        ".if {pairs} == 2; stm r0!, {{r2-r5}}; .endif",
        ".if {pairs} == 3; stm r0!, {{r2-r7}}; .endif",
        "str r0, [sp, #12]; cmp r0, r1; bne 2b",

        "add sp, #20; pop {{r4-r11, pc}}",
        ".purgem pair; .purgem step",
        pairs = const PAIRS,
        unroll = const UNROLL,
        step_bytes = const match PAIRS { 1 => 28, 2 => 46, _ => 62 },
        sums_end = const 20 + JOB + offset_of!(Job, sums_end),
    )
}
