// r0, r1     the low bin, and the one after the high bin
// r2         the factors
// r3 to r7   the two bins, their factor, and products
// r8, r9     twice 32767 / 2, and the half that rounds a high half
// r12, lr    the half that rounds Q15, and zero

    push {{r4-r9, lr}}
    movw r8, #32766
    mov r9, #0x8000
    mov r12, #0x4000
    mov lr, #0
    b 3f
    .balign 4
2:
    ldr r3, [r0]
    ldr r4, [r1, #-4]!
    ldr r5, [r2], #4
    smlabb r6, r3, r8, r9
    smlatb r3, r3, r8, r9
    pkhtb r3, r3, r6, asr #16
    // The high bin's conjugate.
    ssub16 r7, lr, r4
    smlabb r6, r4, r8, r9
    smlatb r4, r7, r8, r9
    pkhtb r4, r4, r6, asr #16
    ssub16 r6, r3, r4
    sadd16 r3, r3, r4
    smlsd r7, r6, r5, r12
    smladx r6, r6, r5, r12
    lsls r6, #1
    pkhtb r4, r6, r7, asr #15
    shadd16 r5, r3, r4
    shsub16 r6, r3, r4
    shsub16 r7, r4, r3
    smuad r5, r5, r5
    smulbb r6, r6, r6
    smlatt r6, r7, r7, r6
    // The middle bin is both, and takes the high one's value.
    str r5, [r0], #4
    str r6, [r1]
3:
    cmp r0, r1
    blo 2b
    pop {{r4-r9, pc}}
