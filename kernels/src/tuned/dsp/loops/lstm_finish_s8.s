// r0, r1      the sums, and their end
// r2, r3      a gate's two sums; then the memory and the output
// r4 to r11   a gate's two rescalings; then values, with the constants' address in r11
// r12         spare, which both macros use
// lr          the segments

.set .Lslot_constants, 48
.set .Lslot_segments, 52

// A sum has the sign of its rounded product, unless that is zero.
.macro rescale sum, left, fraction, minus_half, right
    and r12, \sum, \minus_half
    rsb r12, \minus_half, r12, asr #31
    lsl \sum, \sum, \left
    smmlar \sum, \sum, \fraction, r12
    asr \sum, \sum, \right
.endm

// The logistic function less a half (9 bits), or tanh (8). The N flag is the value's sign.
.macro squash value, segment, bits
    it mi
    rsbmi \value, \value, #0
    .if \bits == 8
        usat \value, #16, \value
    .endif
    lsr \segment, \value, #\bits
    ubfx r12, \value, #0, #\bits
    movt r12, #65536 - (1 << \bits)
    ldr \segment, [lr, \segment, lsl #2]
    smuad \value, \segment, r12
    .if \bits == 8
        sub \value, \value, #128
    .endif
    lsr \value, \value, #2 * \bits - 8
    it mi
    rsbmi \value, \value, #0
.endm

    push {{r0, r2-r11, lr}}
    ldr lr, [sp, #.Lslot_segments]
    // One gate at a time, so that its two rescalings stay in r4 to r11.
    .irp gate, 0, 1, 2, 3
        ldr r2, [sp, #.Lslot_constants]
        add r2, r2, #.Lrescales + .Lgate_rescales * \gate
        .if .Lwide
            ldm r2, {{r4-r9}}
        .else
            ldm r2, {{r4-r11}}
        .endif
        .p2align 2
2:  // Each cell.
        ldr r2, [r0]
        ldr r3, [r0, #.Lrow * .Lchunk]
        .if .Lwide
            smlawb r2, r2, r4, r5
            smlawb r3, r3, r7, r8
            asrs r2, r6
            asr r3, r3, r9
        .else
            rescale r2, r4, r5, r6, r7
            rescale r3, r8, r9, r10, r11
        .endif
        ssat r2, #16, r2
        ssat r3, #16, r3
        add r2, r3
        ssat r2, #16, r2
        adds r2, r2, r2, lsl #1
        .if \gate == 2
            squash r2, r3, 8
        .else
            squash r2, r3, 9
            add r2, r2, #16384
        .endif
        str r2, [r0], #.Lrow
        cmp r0, r1
        bne 2b
        // Both pointers move on to the next gate, and so end a row further on.
        ldr r0, [sp]
        adds r0, #4 * \gate + 4
        adds r1, #4
    .endr
    ldrd r2, r3, [sp, #4]
    ldr r11, [sp, #.Lslot_constants]
    .p2align 2
3:  // Each cell.
    ldrsh r4, [r2]
    ldr r8, [r11, #.Lto_memory + .Lfraction]
    ldr r9, [r11, #.Lto_memory + .Lminus_half]
    ldr r10, [r11, #.Lto_memory + .Lright]
    ldr r5, [r0, #4 * 0 - .Lrow]
    ldr r6, [r0, #4 * 1 - .Lrow]
    ldr r7, [r0, #4 * 2 - .Lrow]
    // The input gate times the candidate. Products of activations only ever shift right.
    mul r5, r5, r7
    rsb r12, r9, r5, asr #31
    add r5, r5
    smmlar r5, r5, r8, r12
    asrs r5, r5, r10
    ssat r5, #16, r5
    // The forget gate times the memory, with both roundings of 2^-15 in one shift.
    movw r12, #16385
    mla r6, r6, r4, r12
    asrs r4, #31
    add r6, r6, r4, lsl #1
    add r5, r5, r6, asr #15
    ldr r4, [r11, #.Lmax]
    ldr r6, [r11, #.Lmin]
    ldr r7, [r11, #.Lfactor]
    ldr r8, [r11, #.Lhalf]
    ldr r9, [r11, #.Lshift]
    ldr r10, [r0, #4 * 3 - .Lrow]
    cmp r5, r4
    it gt
    movgt r5, r4
    cmp r5, r6
    it lt
    movlt r5, r6
    strh r5, [r2], #2
    mla r5, r5, r7, r8
    asrs r5, r5, r9
    squash r5, r4, 8
    ldr r4, [r11, #.Lto_hidden + .Lfraction]
    ldr r6, [r11, #.Lto_hidden + .Lminus_half]
    ldr r7, [r11, #.Lto_hidden + .Lright]
    ldr r8, [r11, #.Lzero_point]
    mul r5, r5, r10
    rsb r12, r6, r5, asr #31
    add r5, r5
    smmlar r5, r5, r4, r12
    asrs r5, r7
    add r5, r8
    .if .Lwide
        ssat r5, #16, r5
        strh r5, [r3], #2
    .else
        ssat r5, #8, r5
        strb r5, [r3], #1
    .endif
    adds r0, #.Lrow
    cmp r0, r1
    bne 3b
    add sp, #12
    pop {{r4-r11, pc}}

.irp name, rescale, squash
    .purgem \name
.endr
