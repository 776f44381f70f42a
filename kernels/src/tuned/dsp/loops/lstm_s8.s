// r0          the streams
// r1          the values
// r2, lr      the high words of wide mixed sums
// r3 to r6    sums: mixed and low, for two pairs of gates
// r7, r12     values
// r8 to r11   weights; between cells r8 is the way into the loop, and r9 where the sums go

// The frame is the values, their end, the sums and the way in.
.set .Lslot_sums_end, 52
.set .Lslot_skipped, 56

.macro mix bottom, top, values, weights
    .if .Lwide
        smlald \bottom, \top, \values, \weights
    .else
        smlad \bottom, \values, \weights, \bottom
    .endif
.endm

.macro start bottom, top, low
    asr \top, \bottom, #24
    adds \bottom, \low, \bottom, lsl #8
    adc \top, \top, \low, asr #31
.endm

// Leaves the high gate's own sum.
.macro part bottom, top, low
    subs \bottom, \low
    .if .Lwide
        sbc \top, \top, \low, asr #31
        lsrs \bottom, #8
        orr \bottom, \bottom, \top, lsl #24
    .else
        asrs \bottom, #8
    .endif
.endm

    push {{r4-r11, lr}}
    // A block is 72 bytes, and the low bit of an address marks Thumb code.
    ldr r4, [sp, #.Lslot_skipped - 16]
    add r4, r4, r4, lsl #3
    adr r8, 3f
    add r8, r8, r4, lsl #3
    orr r8, r8, #1
    push {{r1-r3, r8}}
2:  // Each cell.
    ldm r0!, {{r3-r6}}
    .if .Lwide
        start r3, r2, r4
        start r5, lr, r6
    .endif
    bx r8
    .p2align 2
3:
    .rept .Lunroll
        ldr.w r7, [r1, #4]
        ldr.w r9, [r0, #4]
        ldr.w r10, [r0, #8]
        ldr.w r11, [r0, #12]
        ldr r12, [r1], #8
        ldr r8, [r0], #16
        mix r3, r2, r12, r8
        mix r5, lr, r12, r9
        mix r3, r2, r7, r10
        mix r5, lr, r7, r11
        .irp weights, r8, r9, r10, r11
            sxtb16 \weights, \weights
        .endr
        smlad r4, r12, r8, r4
        smlad r6, r12, r9, r6
        smlad r4, r7, r10, r4
        smlad r6, r7, r11, r6
    .endr
4:
    assert_size 3b, 4b, 72 * .Lunroll
    .if .Lwide
        ldr r7, [sp, #4]
        cmp r1, r7
    .else
        cmp r1, r2
    .endif
    bne 3b
    ldr r7, [sp, #.Lslot_sums_end]
    ldr r1, [sp]
    ldr r9, [sp, #8]
    ldr r8, [sp, #12]
    part r3, r2, r4
    part r5, lr, r6
    str r4, [r9, #4]
    str r5, [r9, #8]
    str r6, [r9, #12]
    str r3, [r9], #16
    str r9, [sp, #8]
    cmp r9, r7
    bne 2b
    add sp, #16
    pop {{r4-r11, pc}}

.irp name, mix, start, part
    .purgem \name
.endr
