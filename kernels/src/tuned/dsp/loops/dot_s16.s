// r0, r1      the next values and weights
// r2          two values
// r3, r12     weights
// r4 to r11   for each two channels, the sum of their shared halfwords and that of the low one
// lr          values left, less those of the next pass

.macro products
    smlald r4, r5, r2, r3
    sxtb16 r3, r3
    smlald r8, r9, r2, r12
    sxtb16 r12, r12
    smlald r6, r7, r2, r3
    smlald r10, r11, r2, r12
.endm

// Leaves the high channel's own sum.
.macro part bottom, top, low_bottom, low_top
    subs \bottom, \low_bottom
    sbc \top, \low_top
    lsr \bottom, \bottom, #8
    orr \bottom, \bottom, \top, lsl #24
    asr \top, \top, #8
.endm

    push {{r2, r4-r11, lr}}
    .irp sum, r4, r5, r6, r7, r8, r9, r10, r11
        mov \sum, #0
    .endr
    subs lr, r3, #16
    blo 3f
    .p2align 2
2:
    .set .Lstep, 0
    .rept 8
        ldr r2, [r0, #4 * .Lstep]
        ldr r3, [r1, #8 * .Lstep]
        ldr r12, [r1, #8 * .Lstep + 4]
        products
        .set .Lstep, .Lstep + 1
    .endr
    adds r0, #32
    adds r1, #64
    subs lr, #16
    bhs 2b
3:
    adds lr, #14
    bcc 5f
4:
    ldr r3, [r1], #8
    ldr r2, [r0], #4
    ldr r12, [r1, #-4]
    products
    subs lr, #2
    bhs 4b
5:
    lsrs lr, lr, #1
    bcc 6f
    ldrh r2, [r0]
    ldrd r3, r12, [r1]
    products
6:
    part r4, r5, r6, r7
    part r8, r9, r10, r11
    ldr r2, [sp]
    stm r2, {{r4-r11}}
    pop {{r2, r4-r11, pc}}

.irp name, products, part
    .purgem \name
.endr
