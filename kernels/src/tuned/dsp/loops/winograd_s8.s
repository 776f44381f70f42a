// r0, r1     two inputs of each column
// r2, r3     weights
// r4, r5     the last inputs and the last weights that were read
// r6 to lr   sums, by channel and then by column
//
// Each loop runs for two planes. Eight sums wait at the start of the frame.
.set .Lslot_limit, 32
.set .Lslot_turn, 36
.set .Lslot_planes, 40
.set .Lslot_stream, 44
.set .Lslot_output, 48
.set .Lslot_last, 52
.set .Lslot_first, 56
.set .Lslot_output_step, 96
.set .Lslot_row_step, 100
.set .Lslot_pairs, 104
.set .Lhigh, 1

.macro fetch register, pointer, offset, moves
    .if \moves
        ldr \register, [\pointer, #\offset]!
    .else
        ldr \register, [\pointer, #\offset]
    .endif
.endm

.macro products first, second, weights
    smlad \first, r0, \weights, \first
    smlad \second, r1, \weights, \second
.endm

// Runs through a plane whose steps have so many `words` of weights.
.macro plane words
    .set .Lstep, 0
    .rept .Lbody
        .set .Lweights, 4 * \words * .Lstep
        .set .Lstep, .Lstep + 1
        .set .Lcloses, .Lstep == .Lbody
        ldr r1, [r4, #4 * .Lstep + 2 * .Ldistance]
        fetch r0, r4, 4*.Lstep, .Lcloses
        ldr r2, [r5, #.Lweights + 4]
        .if \words == 4
            ldr r3, [r5, #.Lweights + 8]
            products r6, r7, r2
            products r8, r9, r3
            ldr r2, [r5, #.Lweights + 12]
            fetch r3, r5, .Lweights+16, .Lcloses
            products r10, r11, r2
        .else
            fetch r3, r5, .Lweights+8, .Lcloses
            products r6, r7, r2
            sxtb16 r2, r2
            products r8, r9, r2
            products r10, r11, r3
            sxtb16 r3, r3
        .endif
        products r12, lr, r3
    .endr
    ldr r0, [sp, #.Lslot_limit]
    cmp r4, r0
.endm

// Moves to the next plane, and leaves the flags equal after every second one.
.macro turn
    ldr r1, [sp, #.Lslot_turn]
    advance r4, 2*.Lplane-4*.Lsteps
    advance r0, 2*.Lplane
    eors r1, #1
    strd r0, r1, [sp, #.Lslot_limit]
.endm

// Of a high channel and a low one, leaves the lower row's sums in place and the upper row's waiting.
.macro part a, b, c, d, slot
    asr r0, \a, #1
    asr r1, \b, #1
    asr r2, \c, #1
    asr r3, \d, #1
    ldrd \a, \b, [sp, #\slot]
    ldrd \c, \d, [sp, #\slot + 8]
    subs \a, r0
    subs \b, r1
    sub \c, r2
    sub \d, r3
    add \a, \c, \a, lsl #8
    add \b, \d, \b, lsl #8
    add r0, r2, r0, lsl #8
    add r1, r3, r1, lsl #8
    .irp index, 0, 1, 2, 3
        str r\index, [sp, #\slot + 4 * \index]
    .endr
.endm

    push {{r2, r4-r11, lr}}
    subs r0, #4
    push {{r0-r3}}
    sub sp, #.Lslot_planes
1:  // Each pair of columns.
    ldr r5, [sp, #.Lslot_stream]
2:  // Each group of channels.
    ldr r4, [sp, #.Lslot_planes]
    ldm r5!, {{r7, r9, r11, lr}}
    subs r5, #4
    mov r6, r7
    mov r8, r9
    mov r10, r11
    mov r12, lr
    addw r0, r4, #4 * .Lsteps
    movs r1, #0
    strd r0, r1, [sp, #.Lslot_limit]
    .p2align 2
3:
    plane 4
    bne 3b
    turn
    beq 4f
    stm sp, {{r6-r12, lr}}
    b 3b
4:
    part r6, r7, r8, r9, 0
    part r10, r11, r12, lr, 16
    .p2align 2
5:
    plane 2
    bne 5b
    sub r6, r8
    sub r7, r9
    sub r10, r12
    sub r11, lr
    adds r5, #4
    scale_tile r6, r7, r8, r9
    scale_tile r10, r11, r12, lr
    ldr r0, [sp, #.Lslot_limit]
    turn
    // The first row and the first column are stored last, so that a step of zero discards the second.
    ldr r0, [sp, #.Lslot_output]
    ldr r2, [sp, #.Lslot_output_step]
    ldr r3, [sp, #.Lslot_row_step]
    mla r0, r1, r3, r0
    add r3, r0, r2
    strb r7, [r3]
    strb r9, [r3, #1]
    strb r11, [r3, #2]
    strb lr, [r3, #3]
    strb r6, [r0]
    strb r8, [r0, #1]
    strb r10, [r0, #2]
    strb r12, [r0, #3]
    beq 6f
    subs r5, #4
    ldm sp, {{r6-r12, lr}}
    b 5b
6:
    ldr r1, [sp, #.Lslot_last]
    adds r3, r0, #4
    str r3, [sp, #.Lslot_output]
    cmp r0, r1
    bne 2b

    ldr r0, [sp, #.Lslot_first]
    ldr r3, [sp, #.Lslot_pairs]
    ldr r4, [sp, #.Lslot_planes]
    add r0, r0, r2, lsl #1
    add r1, r1, r2, lsl #1
    advance r4, 4*.Ldistance
    str r0, [sp, #.Lslot_first]
    str r0, [sp, #.Lslot_output]
    str r1, [sp, #.Lslot_last]
    str r4, [sp, #.Lslot_planes]
    subs r3, #1
    str r3, [sp, #.Lslot_pairs]
    bne 1b
    add sp, #.Lslot_first + 4
    pop {{r4-r11, pc}}

.irp name, fetch, products, plane, turn, part
    .purgem \name
.endr
