use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::JOB;
use super::super::tile::Job;

/// `UNROLL` is a power of two, two at least.
///
/// r0 patches, r1 and r2 a step's weights, r4 and r6 products, r3, r5 and r7 upper lanes, r8 to r10
/// whole words, r11 weights, r12 the current word of weights, lr the end of the patches.
#[unsafe(naked)]
pub unsafe extern "C" fn tile<const PAIRS: usize, const UNROLL: usize>(job: Job) {
    naked_asm!(
        ".macro pair mixed, high",
        "ldm r0!, {{r4, r6}}; muls r4, r1; muls r6, r2; adds r4, r6",
        "add \\mixed, r4; asrs r4, #16; adcs \\high, r4",
        ".endm",
        ".macro step",
        "sxtb r1, r2; asrs r2, #24",
        "pair r8, r3",
        ".if {pairs} > 1; pair r9, r5; .endif",
        ".if {pairs} > 2; pair r10, r7; .endif",
        ".endm",

        save!(),
        "movs r4, #8 * {pairs}; muls r4, r3; adds r4, r0; mov lr, r4",
        "mov r11, r1",
        // The first pass skips r3 steps, of which the even ones are two bytes longer.
        "rsbs r3, r3, #0; movs r4, #{unroll} - 1; ands r3, r4",
        "movs r1, #8 + 14 * {pairs}; muls r1, r3",
        "adds r4, r3, #1; lsrs r4, #1; lsls r4, #1; adds r1, r4",
        "adr r4, 3f; adds r1, r4",
        "lsrs r3, #1; lsls r3, #2",
        "push {{r0-r3}}", // patches, entry, sums, bytes of weights skipped

        "2:",
        "mov r1, r11; ldr r2, [r1]; mov r12, r2",
        "ldr r2, [sp, #12]; subs r1, r2; mov r11, r1",
        "movs r3, #0; mov r8, r3",
        ".if {pairs} > 1; movs r5, #0; mov r9, r3; .endif",
        ".if {pairs} > 2; movs r7, #0; mov r10, r3; .endif",
        "ldr r0, [sp]; ldr r1, [sp, #4]; mov pc, r1",

        ".p2align 2",
        "3:",
        ".set .Lword, 0",
        ".rept {unroll} / 2",
        "mov r4, r11; ldr r2, [r4, #.Lword]; mov r12, r2; step",
        "mov r2, r12; rev16 r2, r2; step",
        ".set .Lword, .Lword + 4",
        ".endr",
        "movs r4, #2 * {unroll}; add r11, r4",
        "cmp r0, lr; beq 4f; b 3b",

        "4:",
        "ldr r0, [sp, #8]",
        "mov r2, r8; lsls r1, r3, #16; subs r2, r1",
        ".if {pairs} > 1; mov r4, r9; lsls r1, r5, #16; subs r4, r1; .endif",
        ".if {pairs} > 2; mov r6, r10; lsls r1, r7, #16; subs r6, r1; .endif",
        ".if {pairs} == 1; stm r0!, {{r2, r3}}; .endif",
        ".if {pairs} == 2; stm r0!, {{r2-r5}}; .endif",
        ".if {pairs} == 3; stm r0!, {{r2-r7}}; .endif",
        "str r0, [sp, #8]; ldr r1, [sp, #{sums_end}]",
        "cmp r0, r1; beq 5f; b 2b",

        "5: add sp, #16",
        restore!(),
        ".purgem pair; .purgem step",
        pairs = const PAIRS,
        unroll = const UNROLL,
        sums_end = const 16 + JOB + offset_of!(Job, sums_end),
    )
}
