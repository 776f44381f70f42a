// The products of two pixels by two channels, or of one by four. Words are loaded wherever they lie.
//
// r0, r1      the next inputs and weights
// r2          to the second pixel, or the third channel's next weights
// r3          to the second channel
// r4 to r7    inputs, or with one pixel inputs and spares
// r8 to r11   sums
// r12, lr     weights, or with one pixel the step to the fourth channel and a spare
// .Llimit     where the stack holds the end of the inputs' whole words
use_dsp

.macro products word, spare, first, second
    sxtb16 \spare, \word
    smlad \first, r4, \spare, \first
    .if .Lpixels == 2
        smlad \second, r6, \spare, \second
    .endif
    sxtb16 \spare, \word, ror #8
    smlad \first, r5, \spare, \first
    .if .Lpixels == 2
        smlad \second, r7, \spare, \second
    .endif
.endm

// Four products for each sum. One that `closes` a pass compares the inputs with the limit.
.macro quad closes
    .if .Lpixels == 2
        ldr r7, [r0, r2]
        ldr r12, [r1, r3]
        .if \closes
            ldr lr, [sp, #.Llimit]
        .endif
        ldr r5, [r0], #4
        .if \closes
            cmp r0, lr
        .endif
        sxtb16 r6, r7
        sxtb16 r7, r7, ror #8
        sxtb16 r4, r5
        sxtb16 r5, r5, ror #8
        products r12, lr, r9, r11
        ldr r12, [r1], #4
        products r12, lr, r8, r10
    .else
        ldr r6, [r1, r3]
        ldr r7, [r2, r12]
        .if \closes
            ldr lr, [sp, #.Llimit]
        .endif
        ldr r5, [r0], #4
        .if \closes
            cmp r0, lr
        .endif
        sxtb16 r4, r5
        sxtb16 r5, r5, ror #8
        products r6, lr, r9
        products r7, lr, r11
        ldr r6, [r1], #4
        ldr r7, [r2], #4
        products r6, lr, r8
        products r7, lr, r10
    .endif
.endm

// One product for each sum.
.macro single
    .if .Lpixels == 2
        ldrsb r6, [r0, r2]
        ldrsb r7, [r1, r3]
        ldrsb r4, [r0], #1
        ldrsb r5, [r1], #1
        mla r8, r4, r5, r8
        mla r9, r4, r7, r9
        mla r10, r6, r5, r10
        mla r11, r6, r7, r11
    .else
        ldrsb r5, [r1, r3]
        ldrsb r6, [r2, r12]
        ldrsb r4, [r0], #1
        mla r9, r4, r5, r9
        mla r11, r4, r6, r11
        ldrsb r5, [r1], #1
        ldrsb r6, [r2], #1
        mla r8, r4, r5, r8
        mla r10, r4, r6, r10
    .endif
.endm

// Sums the whole words, of which r4 has the bytes.
.macro quads
    add r7, r0, r4
    str r7, [sp, #.Llimit]
    // An odd number of quads starts in the middle of a pass.
    lsrs r4, #3
    bcs 3f
    beq 4f
    .p2align 2
2:  quad 0
3:  quad 1
    bne 2b
4:
.endm

// Sums the bytes after them, given the depth in r6.
.macro singles
    ands lr, r6, #3
    beq 6f
5:  single
    subs lr, #1
    bne 5b
6:
.endm

.macro purge_products
    .irp name, products, quad, single, quads, singles
        .purgem \name
    .endr
.endm
