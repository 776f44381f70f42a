use core::arch::naked_asm;

use super::super::dot::Job;

/// `UNROLL` is a power of two.
///
/// r0 input, r1 weights, r2 and r3 the factors of a word and of its odd bytes, r4 the offset over
/// 128, r5 the mask, r8, r10 and r12 whole words, r9, r11 and lr upper lanes.
#[unsafe(naked)]
pub unsafe extern "C" fn dot<const PAIRS: usize, const UNROLL: usize>(job: Job) {
    naked_asm!(
        ".macro pair mixed, high",
        "and r7, r5, r6, lsr #8; muls r6, r2, r6; mla r6, r7, r3, r6; sub r6, r6, r4, lsl #7",
        "add \\mixed, r6; add \\high, \\high, r6, lsr #16",
        ".endm",

        "push {{r4-r11, lr}}",
        "add r4, r0, r2, lsl #1; push {{r3, r4}}", // sums, the end of the input
        // The first pass skips r2 steps.
        "negs r2, r2; and r2, r2, #{unroll} - 1",
        "movs r4, #20 + 24 * {pairs}; adr r3, 2f; mla r2, r2, r4, r3",
        "mov r5, #0x00FF00FF",
        "movs r4, #0; mov r8, r4; mov r9, r4; mov r10, r4; mov r11, r4; mov r12, r4; mov lr, r4",
        "mov pc, r2",

        ".p2align 2",
        "2:",
        ".rept {unroll}",
        "ldrsb r3, [r0, #1]; ldrsb r2, [r0], #2; ldr r6, [r1], #4",
        "adds r4, r2, r3; subs r4, #255; add r4, r4, r4, lsl #16; sub r3, r3, r2, lsl #8",
        "pair r8, r9",
        ".if {pairs} > 1; ldr r6, [r1], #4; pair r10, r11; .endif",
        ".if {pairs} > 2; ldr r6, [r1], #4; pair r12, lr; .endif",
        ".endr",
        "ldr r2, [sp, #4]; cmp r0, r2; bne 2b",

        "pop {{r1, r2}}",
        "sub r8, r8, r9, lsl #16; strd r8, r9, [r1]",
        ".if {pairs} > 1; sub r10, r10, r11, lsl #16; strd r10, r11, [r1, #8]; .endif",
        ".if {pairs} > 2; sub r12, r12, lr, lsl #16; strd r12, lr, [r1, #16]; .endif",
        "pop {{r4-r11, pc}}",
        ".purgem pair",
        pairs = const PAIRS,
        unroll = const UNROLL,
    )
}
