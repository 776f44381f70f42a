// r0          a quad of widened values: inputs 0 and 2 of both rows, then 1 and 3. They are doubled
// r1          the matrix, at the first of a tile's two outputs
// r2          the depth, which leads to the second
// r3          the matrix's zero point, negated, in both halves
// r4, r5      values
// r6, r7, r12 the matrix's words
// r8 to r11   sums: the first output of both rows, then the second
// lr          where the tile's outputs go

// Below the saved registers: the way into the loop, the way to the second row's outputs, and the first
// row's last output.
.set .Lslot_entry, 0
.set .Lslot_down, 4
.set .Lslot_last, 8
.set .Lframe, 12 + 36

.macro negated to, byte
    ldrsb \to, [sp, #.Lframe + .Lzero_points + \byte]
    rsb \to, \to, #0
    pkhbt \to, \to, \to, lsl #16
.endm

// Widens a quad of the row at r4, and of that r5 further on, into r8 to r11.
.macro widen_quad step
    ldr r11, [r4, r5]
    ldr r10, [r4]
    add r4, \step
    sxtab16 r8, r6, r10
    sxtab16 r9, r6, r11
    sxtab16 r10, r6, r10, ror #8
    sxtab16 r11, r6, r11, ror #8
    .irp pair, r8, r9, r10, r11
        sadd16 \pair, \pair, \pair
    .endr
.endm

.macro quad first
    ldr.w r7, [r1, r2]
    .if \first
        ldr r6, [r1]
        ldr r4, [r0]
    .else
        ldr r4, [r0, #16]!
        ldr r6, [r1], #4
    .endif
    ldr.w r5, [r0, #4]
    sxtab16 r12, r3, r6
    product \first, r8, r4
    product \first, r9, r5
    sxtab16 r12, r3, r7
    product \first, r10, r4
    product \first, r11, r5
    ldr.w r4, [r0, #8]
    ldr.w r5, [r0, #12]
    .if \first
        ldr r12, [sp, #.Lframe + .Lleading]
        add r1, r12
    .endif
    sxtab16 r6, r3, r6, ror #8
    sxtab16 r7, r3, r7, ror #8
    smlad r8, r4, r6, r8
    smlad r9, r5, r6, r9
    smlad r10, r4, r7, r10
    smlad r11, r5, r7, r11
.endm

.macro product first, sum, values
    .if \first
        smuad \sum, \values, r12
    .else
        smlad \sum, \values, r12, \sum
    .endif
.endm

    push {{r0-r3}}
    push {{r4-r11, lr}}
    sub sp, #12
    // A quad is 72 bytes, and the low bit of an address marks Thumb code.
    ldr r4, [sp, #.Lframe + .Lskipped]
    add r4, r4, r4, lsl #3
    adr r5, 5f
    add r5, r5, r4, lsl #3
    orr r5, r5, #1
    str r5, [sp, #.Lslot_entry]
    ldr r2, [sp, #.Lframe + .Ldepth]
    negated r3, 1

1:  // Each two rows. A last one stands in for its partner too.
    ldr r0, [sp, #.Lframe + .Lrows]
    ldr r4, [sp, #.Lframe + .Lvalues]
    ldr lr, [sp, #.Lframe + .Loutput]
    ldr r6, [sp, #.Lframe + .Loutputs]
    add r7, r4, r2, lsl #1
    str r7, [sp, #.Lframe + .Lvalues]
    add r7, lr, r6, lsl #1
    str r7, [sp, #.Lframe + .Loutput]
    add r7, lr, r6
    subs r7, #1
    str r7, [sp, #.Lslot_last]
    mov r5, r2
    subs r0, #2
    itt mi
    movmi r5, #0
    movmi r6, #0
    str r0, [sp, #.Lframe + .Lrows]
    str r6, [sp, #.Lslot_down]

    negated r6, 0
    ldr r0, [sp, #.Lframe + .Lwidened]
    ldr r1, [sp, #.Lframe + .Llast_quad]
    adds r1, #16
    ldr r7, [sp, #.Lframe + .Lleading]
    widen_quad r7
    ldrd r7, r12, [sp, #.Lframe + .Lmasks]
    and r8, r7
    and r9, r7
    and r10, r12
    and r11, r12
    b 3f
2:
    widen_quad #4
3:
    stm r0!, {{r8-r11}}
    cmp r0, r1
    bne 2b

    ldr r1, [sp, #.Lframe + .Lmatrix]
4:  // Each tile.
    ldr r0, [sp, #.Lframe + .Lwidened]
    quad 1
    ldr pc, [sp, #.Lslot_entry]
    .p2align 2
5:
    .rept .Lunroll
        quad 0
    .endr
6:
    assert_size 5b, 6b, 72 * .Lunroll
    ldr r4, [sp, #.Lframe + .Llast_quad]
    cmp r0, r4
    bne 5b

    ldr r4, [sp, #.Lframe + .Lfraction]
    ldr r5, [sp, #.Lframe + .Lfraction + 4]
    ldr r6, [sp, #.Lframe + .Lfraction + 8]
    ldr r7, [sp, #.Lslot_down]
    ldr r0, [sp, #.Lslot_last]
    .irp sum, r8, r9, r10, r11
        add r12, r5, \sum, asr #31
        smmlar \sum, \sum, r4, r12
        asr \sum, \sum, r6
        ssat \sum, #8, \sum
    .endr
    add r7, lr
    add r1, r2
    strb r10, [lr, #1]
    strb r9, [r7]
    strb r11, [r7, #1]
    strb r8, [lr], #2
    // Unlike a comparison, the sign of the difference is right at any address.
    subs r0, r0, lr
    bmi 7f
    bne 4b
    // An odd output steps back to share a tile with the one before.
    sub lr, #1
    subs r1, r2
    b 4b

7:
    ldr r0, [sp, #.Lframe + .Lrows]
    cmp r0, #0
    bgt 1b
    add sp, #12
    pop {{r4-r11, lr}}
    add sp, #16
    bx lr

.irp name, negated, widen_quad, quad, product
    .purgem \name
.endr
