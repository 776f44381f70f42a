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
        ".macro load",
        "ldrsb r5, [r0, r2]; ldrsb r6, [r0, r1]; ldrb r7, [r0]; add r0, r11",
        "lsls r7, #24; asrs r7, #8; adds r6, r7",
        ".endm",
        ".macro load_unless padded",
        "ldr r7, [sp, #\\padded]; cmp r7, #0; beq 8f",
        "ldr r5, [sp, #{zero_point}]; lsls r6, r5, #16; adds r6, r5; b 9f",
        "8: load",
        "9:",
        ".endm",
        ".macro column finish, centre, start",
        ".if \\centre; ldr r7, [sp, #4]; muls r7, r5; adds r4, r7; .endif",
        ".if \\finish | \\start; ldr r7, [sp]; muls r7, r5; .endif",
        ".if \\start; sxth r5, r7; .endif",
        ".if \\finish",
        "asrs r7, #16; adcs r3, r7",
        "mov r7, r10; muls r7, r6; asrs r7, #16; adcs r3, r7",
        "mov r7, r12; stm r7!, {{r3}}; mov r12, r7",
        ".endif",
        ".if \\centre; mov r3, r9; muls r3, r6; asrs r3, #16; adcs r3, r4; .endif",
        ".if \\start; mov r4, r8; muls r4, r6; asrs r4, #16; adcs r4, r5; .endif",
        ".endm",
        ".macro output",
        ".if {stride} == 1; load; column 1, 1, 1",
        ".else; load; column 1, 0, 1; load; column 0, 1, 0",
        ".endif",
        ".endm",

        save!(),
        "sub sp, #8; mov r12, r0; mov r11, r3",
        "ldr r0, [sp, #{weights}]",

        "2:",
        "ldm r0!, {{r3-r5}}; str r0, [sp, #{weights}]; str r5, [sp, #4]",
        "ldr r6, 6f; ldr r7, 7f",
        "lsrs r5, r3, #8; ands r3, r6; subs r3, r7; mov r8, r3; ands r5, r6; subs r5, r7; mov r9, r5",
        "lsrs r5, r4, #8; ands r4, r6; subs r4, r7; mov r10, r4; ands r5, r6; subs r5, r7",
        "str r5, [sp]",
        "ldr r0, [sp, #{middle}]; adds r3, r0, #1; str r3, [sp, #{middle}]",
        "ldr r3, [sp, #{to_last}]; add r3, r12; mov lr, r3",

        "load_unless {left_padded}; column 0, 0, 1",
        "load; column 0, 1, ({stride} & 1)",
        "cmp r12, lr; beq 4f",
        "3: output; cmp r12, lr; beq 4f",
        "output; cmp r12, lr; bne 3b",
        "4: load_unless {right_padded}; column 1, 0, 0",

        "ldr r0, [sp, #{weights}]; ldr r3, [sp, #{weights_end}]",
        "cmp r0, r3; beq 5f; b 2b",
        "5: add sp, #8",
        restore!(),
        ".p2align 2",
        "6: .word 0x00FF00FF",
        "7: .word 0x00800080",
        ".purgem load; .purgem load_unless; .purgem column; .purgem output",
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
