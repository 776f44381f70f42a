use core::arch::naked_asm;
use core::mem::offset_of;

use super::super::line::Job;

/// The bottom row's weights lie at `sp`: its corners, then its centre.
const JOB: usize = super::super::JOB + 8;

/// A column of inputs can `finish` one output as its right column, be the `centre` of the next and
/// `start` a third.
///
/// r0 the middle row, r1 and r2 the distances to the other two, r3 the sum that needs its right
/// column, r4 the one that needs its centre, r5 the bottom input, r6 the upper two, r8 to r10 their
/// weights, r11 channels, r12 sums, lr the channel's last sum.
#[unsafe(naked)]
pub unsafe extern "C" fn line<const STRIDE: usize>(job: Job) {
    naked_asm!(
        ".macro column finish, centre, start, padded=0",
        ".if \\padded; ldr r5, [sp, #{zero_point}]; .else; ldrsb r5, [r0, r2]; .endif",
        ".if \\centre; ldr r6, [sp, #4]; .endif",
        ".if \\finish | \\start; ldr r7, [sp]; .endif",
        ".if \\centre; mla r4, r5, r6, r4; .endif",
        ".if \\finish | \\start; muls r7, r5, r7; .endif",
        ".if \\padded; add r6, r5, r5, lsl #16; .endif",
        ".if \\start; sxth r5, r7; .endif",
        ".if \\finish; asrs r7, r7, #16; adcs r3, r7; .endif",
        ".if \\padded == 0",
        "ldrsb r6, [r0, r1]; ldrsb r7, [r0]; add r0, r11; add r6, r6, r7, lsl #16",
        ".endif",
        ".if \\finish; mul r7, r6, r10; asrs r7, r7, #16; adcs r3, r7; str r3, [r12], #4; .endif",
        ".if \\centre; mul r3, r6, r9; asrs r3, r3, #16; adcs r3, r4; .endif",
        ".if \\start; mul r4, r6, r8; asrs r4, r4, #16; adcs r4, r5; .endif",
        ".endm",
        ".macro output",
        ".if {stride} == 1; column 1, 1, 1; .else; column 1, 0, 1; column 0, 1, 0; .endif",
        ".endm",
        ".macro unpack to, word, byte",
        "and \\to, r7, \\word, lsr #8 * \\byte; sub \\to, \\to, #0x00800080",
        ".endm",

        "push {{r4-r11, lr}}",
        "sub sp, #8; mov r12, r0; mov r11, r3",
        "ldr r6, [sp, #{weights}]",

        "2: ldr r0, [sp, #{middle}]; ldr lr, [sp, #{to_last}]",
        "ldr r3, [r6], #4; ldr r4, [r6], #4; ldr r5, [r6], #4",
        "str r6, [sp, #{weights}]; str r5, [sp, #4]",
        "mov r7, #0x00FF00FF; unpack r8, r3, 0; unpack r9, r3, 1; unpack r10, r4, 0",
        "unpack r5, r4, 1; str r5, [sp]",
        "adds r3, r0, #1; str r3, [sp, #{middle}]; add lr, r12",

        "ldr r7, [sp, #{left_padded}]; cbz r7, 3f",
        "column 0, 0, 1, 1; b 4f",
        "3: column 0, 0, 1",
        "4: column 0, 1, ({stride} & 1)",
        "cmp r12, lr; beq 6f",
        "5: output; cmp r12, lr; beq 6f",
        "output; cmp r12, lr; bne 5b",
        "6: ldr r7, [sp, #{right_padded}]; cbnz r7, 7f",
        "column 1, 0, 0; b 8f",
        "7: column 1, 0, 0, 1",

        "8: ldr r6, [sp, #{weights}]; ldr r3, [sp, #{weights_end}]; cmp r6, r3; bne 2b",
        "add sp, #8; pop {{r4-r11, pc}}",
        ".purgem column; .purgem output; .purgem unpack",
        stride = const STRIDE,
        middle = const JOB + offset_of!(Job, middle),
        weights = const JOB + offset_of!(Job, weights),
        weights_end = const JOB + offset_of!(Job, weights_end),
        to_last = const JOB + offset_of!(Job, to_last),
        left_padded = const JOB + offset_of!(Job, left_padded),
        right_padded = const JOB + offset_of!(Job, right_padded),
        zero_point = const JOB + offset_of!(Job, zero_point),
    )
}
