use core::arch::naked_asm;

use super::super::dot::Job;

/// `UNROLL` is a power of two.
///
/// r0 input, r1 weights, r2 and r3 the factors of a word and of its odd bytes, r4 the offset, r5
/// the mask, r8, r10 and r12 whole words, r9, r11 and lr upper lanes.
#[unsafe(naked)]
pub unsafe extern "C" fn dot<const PAIRS: usize, const UNROLL: usize>(job: Job) {
    naked_asm!(
        ".macro pair mixed, high",
        "ldm r1!, {{r6}}; lsrs r7, r6, #8; ands r7, r5; muls r6, r2; muls r7, r3",
        "adds r6, r7; subs r6, r4; add \\mixed, r6; lsrs r6, #16; add \\high, r6",
        ".endm",
        ".macro store mixed, high",
        "mov r2, \\mixed; mov r3, \\high; lsls r4, r3, #16; subs r2, r4; stm r1!, {{r2, r3}}",
        ".endm",

        save!(),
        "lsls r4, r2, #1; adds r4, r0; push {{r3, r4}}", // sums, the end of the input
        // The first pass skips r2 steps.
        "rsbs r2, r2, #0; movs r4, #{unroll} - 1; ands r2, r4",
        "subs r0, r2; subs r0, r2",
        "movs r4, #22 + 20 * {pairs}; muls r2, r4; adr r4, 2f; adds r2, r4",
        "movs r5, #0xFF; lsls r4, r5, #16; adds r5, r4",
        "movs r4, #0; mov r8, r4; mov r9, r4; mov r10, r4; mov r11, r4; mov r12, r4; mov lr, r4",
        "mov pc, r2",

        ".p2align 2",
        "2:",
        ".set .Linput, 0",
        ".rept {unroll}",
        "ldrb r2, [r0, #.Linput]; ldrb r3, [r0, #.Linput + 1]; sxtb r2, r2; sxtb r3, r3",
        "adds r4, r2, r3; subs r4, #255; lsls r6, r4, #16; adds r4, r6; lsls r4, #7",
        "lsls r6, r2, #8; subs r3, r6",
        "pair r8, r9",
        ".if {pairs} > 1; pair r10, r11; .endif",
        ".if {pairs} > 2; pair r12, lr; .endif",
        ".set .Linput, .Linput + 2",
        ".endr",
        "adds r0, #2 * {unroll}; ldr r2, [sp, #4]; cmp r0, r2; beq 3f; b 2b",

        "3: pop {{r1, r2}}",
        "store r8, r9",
        ".if {pairs} > 1; store r10, r11; .endif",
        ".if {pairs} > 2; store r12, lr; .endif",
        restore!(),
        ".purgem pair; .purgem store",
        pairs = const PAIRS,
        unroll = const UNROLL,
    )
}
