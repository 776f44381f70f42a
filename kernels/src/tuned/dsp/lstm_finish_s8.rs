//! From the gates' sums to the new state, with the DSP extension. Its twin is [`Finish::apply`].
#![allow(unsafe_code)]

use core::mem::offset_of;

use dunnock_core::Fault;

use crate::general::recurrent::{CHUNK, Finish, GATES, Rescale};
use crate::math::SIGMOID_SAMPLES;

/// For each segment of the logistic function, its slope and then `2^15 - 1` less its start. One
/// SMUAD interpolates in that, and adds the half that rounds a logistic value.
static SEGMENTS: [Segment; 256] = {
    let (mut segments, mut index) = ([Segment([0, i16::MIN]); 256], 0);
    while index < 255 {
        let (start, end) = (SIGMOID_SAMPLES[index] as i32, SIGMOID_SAMPLES[index + 1] as i32);
        segments[index] = Segment([(end - start) as i16, (32767 - start) as i16]);
        index += 1;
    }
    segments
};

#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Segment([i16; 2]);

pub fn finish(
    constants: &Finish,
    sums: &mut [[i32; GATES]],
    memory: &mut [i16],
    output: &mut [i8],
) -> Result<(), Fault> {
    let cells = output.len();
    if cells == 0 || memory.len() != cells || sums.len() != cells.wrapping_add(CHUNK) {
        return Err(Fault::Buffer);
    }
    let (sums, memory, output) = (sums.as_mut_ptr(), memory.as_mut_ptr(), output.as_mut_ptr());
    // SAFETY: each of the cells has its two rows of sums, its memory and its output. Every index
    // into the table is saturated to fit it.
    unsafe { finish_cells(sums, sums.wrapping_add(cells), memory, output, constants) };
    Ok(())
}

#[unsafe(naked)]
unsafe extern "C" fn finish_cells(
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
    memory: *mut i16,
    output: *mut i8,
    constants: &Finish,
) {
    core::arch::naked_asm!(
        ".if {armv8m}",
        ".cpu cortex-m33",
        ".endif",
        // Both use r12. A sum has the sign of its rounded product, unless that is zero.
        ".macro rescale sum, left, fraction, minus_half, right",
        "and r12, \\sum, \\minus_half",
        "rsb r12, \\minus_half, r12, asr #31",
        "lsl \\sum, \\sum, \\left",
        "smmlar \\sum, \\sum, \\fraction, r12",
        "asr \\sum, \\sum, \\right",
        ".endm",
        // The logistic function less a half (9 bits), or tanh (8). The N flag is the value's sign.
        ".macro squash value, segment, bits",
        "it mi",
        "rsbmi \\value, \\value, #0",
        ".if \\bits == 8",
        "usat \\value, #16, \\value",
        ".endif",
        "lsr \\segment, \\value, #\\bits",
        "ubfx r12, \\value, #0, #\\bits",
        "movt r12, #65536 - (1 << \\bits)",
        "ldr \\segment, [lr, \\segment, lsl #2]",
        "smuad \\value, \\segment, r12",
        ".if \\bits == 8",
        "sub \\value, \\value, #128",
        ".endif",
        "lsr \\value, \\value, #2 * \\bits - 8",
        "it mi",
        "rsbmi \\value, \\value, #0",
        ".endm",
        "push {{r0, r2-r11, lr}}",
        "movw lr, :lower16:{segments}",
        "movt lr, :upper16:{segments}",
        // One gate at a time, so that its two rescalings stay in r4 to r11.
        ".irp gate, 0, 1, 2, 3",
        "ldr r2, [sp, #48]",
        "add r2, r2, #{rescales} + 32 * \\gate",
        "ldm r2, {{r4-r11}}",
        ".p2align 2",
        "2:",
        "ldr r2, [r0]",
        "ldr r3, [r0, #16 * {chunk}]",
        "rescale r2, r4, r5, r6, r7",
        "rescale r3, r8, r9, r10, r11",
        "ssat r2, #16, r2",
        "ssat r3, #16, r3",
        "add r2, r3",
        "ssat r2, #16, r2",
        "adds r2, r2, r2, lsl #1",
        ".if \\gate == 2",
        "squash r2, r3, 8",
        ".else",
        "squash r2, r3, 9",
        "add r2, r2, #16384",
        ".endif",
        "str r2, [r0], #16",
        "cmp r0, r1",
        "bne 2b",
        // Both pointers move on to the next gate, and so end a row further on.
        "ldr r0, [sp]",
        "adds r0, #4 * \\gate + 4",
        "adds r1, #4",
        ".endr",
        "ldrd r2, r3, [sp, #4]",
        "ldr r11, [sp, #48]",
        ".p2align 2",
        "3:",
        "ldrsh r4, [r2]",
        "ldr r8, [r11, #{to_memory} + 4]",
        "ldr r9, [r11, #{to_memory} + 8]",
        "ldr r10, [r11, #{to_memory} + 12]",
        "ldr r5, [r0, #-16]",
        "ldr r6, [r0, #-12]",
        "ldr r7, [r0, #-8]",
        // The input gate times the candidate. Products of activations only ever shift right.
        "mul r5, r5, r7",
        "rsb r12, r9, r5, asr #31",
        "add r5, r5",
        "smmlar r5, r5, r8, r12",
        "asrs r5, r5, r10",
        "ssat r5, #16, r5",
        // The forget gate times the memory, with both roundings of 2^-15 in one shift.
        "movw r12, #16385",
        "mla r6, r6, r4, r12",
        "asrs r4, #31",
        "add r6, r6, r4, lsl #1",
        "add r5, r5, r6, asr #15",
        "ldr r4, [r11, #{max}]",
        "ldr r6, [r11, #{min}]",
        "ldr r7, [r11, #{factor}]",
        "ldr r8, [r11, #{half}]",
        "ldr r9, [r11, #{shift}]",
        "ldr r10, [r0, #-4]",
        "cmp r5, r4",
        "it gt",
        "movgt r5, r4",
        "cmp r5, r6",
        "it lt",
        "movlt r5, r6",
        "strh r5, [r2], #2",
        "mla r5, r5, r7, r8",
        "asrs r5, r5, r9",
        "squash r5, r4, 8",
        "ldr r4, [r11, #{to_hidden} + 4]",
        "ldr r6, [r11, #{to_hidden} + 8]",
        "ldr r7, [r11, #{to_hidden} + 12]",
        "ldr r8, [r11, #{zero_point}]",
        "mul r5, r5, r10",
        "rsb r12, r6, r5, asr #31",
        "add r5, r5",
        "smmlar r5, r5, r4, r12",
        "asrs r5, r7",
        "add r5, r8",
        "ssat r5, #8, r5",
        "strb r5, [r3], #1",
        "adds r0, #16",
        "cmp r0, r1",
        "bne 3b",
        "add sp, #12",
        "pop {{r4-r11, pc}}",
        ".purgem rescale",
        ".purgem squash",
        armv8m = const cfg!(armv8m) as u8,
        chunk = const CHUNK,
        segments = sym SEGMENTS,
        rescales = const offset_of!(Finish, rescales),
        to_memory = const offset_of!(Finish, update.to_memory),
        to_hidden = const offset_of!(Finish, update.to_hidden),
        max = const offset_of!(Finish, update.max),
        min = const offset_of!(Finish, update.min),
        factor = const offset_of!(Finish, update.factor),
        half = const offset_of!(Finish, update.half),
        shift = const offset_of!(Finish, update.shift),
        zero_point = const offset_of!(Finish, zero_point),
    )
}

const _: () = assert!(size_of::<Rescale>() == 16, "the assembly loads its four words in order");
