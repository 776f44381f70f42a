// One input vector times `.Lpairs` pairs of channels, in passes of `.Lunroll` steps, a power of two.
//
//   r0  input          r1  weights          r2, r3  the factors of a word and of its odd bytes
//   r4  the offset, which in Thumb-2 is over 128                r5  the mask
//   r8, r10, r12  whole words               r9, r11, lr  upper lanes

.if .Lthumb2
    .set .Lstep_bytes, 20 + 24 * .Lpairs

.macro pair mixed, high
    and r7, r5, r6, lsr #8
    muls r6, r2, r6
    mla r6, r7, r3, r6
    sub r6, r6, r4, lsl #7
    add \mixed, r6
    add \high, \high, r6, lsr #16
.endm

    save
    add r4, r0, r2, lsl #1
    push {{r3, r4}} // sums, the end of the input
    // The first pass skips r2 steps.
    negs r2, r2
    and r2, r2, #.Lunroll - 1
    movs r4, #.Lstep_bytes
    adr r3, 2f
    mla r2, r2, r4, r3
    mov r5, #0x00FF00FF
    movs r4, #0
    mov r8, r4
    mov r9, r4
    mov r10, r4
    mov r11, r4
    mov r12, r4
    mov lr, r4
    mov pc, r2

    .p2align 2
2:
    .rept .Lunroll
8:
        ldrsb r3, [r0, #1]
        ldrsb r2, [r0], #2
        ldr r6, [r1], #4
        adds r4, r2, r3
        subs r4, #255
        add r4, r4, r4, lsl #16
        sub r3, r3, r2, lsl #8
        pair r8, r9
        .if .Lpairs > 1
            ldr r6, [r1], #4
            pair r10, r11
        .endif
        .if .Lpairs > 2
            ldr r6, [r1], #4
            pair r12, lr
        .endif
9:
        assert_size 8b, 9b, .Lstep_bytes
    .endr
    ldr r2, [sp, #4]
    cmp r0, r2
    bne 2b

    pop {{r1, r2}}
    sub r8, r8, r9, lsl #16
    strd r8, r9, [r1]
    .if .Lpairs > 1
        sub r10, r10, r11, lsl #16
        strd r10, r11, [r1, #8]
    .endif
    .if .Lpairs > 2
        sub r12, r12, lr, lsl #16
        strd r12, lr, [r1, #16]
    .endif
    restore

.purgem pair

.else
    .set .Lstep_bytes, 22 + 20 * .Lpairs

.macro pair mixed, high
    ldm r1!, {{r6}}
    lsrs r7, r6, #8
    ands r7, r5
    muls r6, r2
    muls r7, r3
    adds r6, r7
    subs r6, r4
    add \mixed, r6
    lsrs r6, #16
    add \high, r6
.endm
.macro store mixed, high
    mov r2, \mixed
    mov r3, \high
    lsls r4, r3, #16
    subs r2, r4
    stm r1!, {{r2, r3}}
.endm

    save
    lsls r4, r2, #1
    adds r4, r0
    push {{r3, r4}} // sums, the end of the input
    // The first pass skips r2 steps.
    rsbs r2, r2, #0
    movs r4, #.Lunroll - 1
    ands r2, r4
    subs r0, r2
    subs r0, r2
    movs r4, #.Lstep_bytes
    muls r2, r4
    adr r4, 2f
    adds r2, r4
    movs r5, #0xFF
    lsls r4, r5, #16
    adds r5, r4
    movs r4, #0
    mov r8, r4
    mov r9, r4
    mov r10, r4
    mov r11, r4
    mov r12, r4
    mov lr, r4
    mov pc, r2

    .p2align 2
2:
    .set .Linput, 0
    .rept .Lunroll
8:
        ldrb r2, [r0, #.Linput]
        ldrb r3, [r0, #.Linput + 1]
        sxtb r2, r2
        sxtb r3, r3
        adds r4, r2, r3
        subs r4, #255
        lsls r6, r4, #16
        adds r4, r6
        lsls r4, #7
        lsls r6, r2, #8
        subs r3, r6
        pair r8, r9
        .if .Lpairs > 1
            pair r10, r11
        .endif
        .if .Lpairs > 2
            pair r12, lr
        .endif
9:
        assert_size 8b, 9b, .Lstep_bytes
        .set .Linput, .Linput + 2
    .endr
    adds r0, #2 * .Lunroll
    ldr r2, [sp, #4]
    cmp r0, r2
    beq 3f
    b 2b

3:
    pop {{r1, r2}}
    store r8, r9
    .if .Lpairs > 1
        store r10, r11
    .endif
    .if .Lpairs > 2
        store r12, lr
    .endif
    restore

.irp name, pair, store
    .purgem \name
.endr

.endif
