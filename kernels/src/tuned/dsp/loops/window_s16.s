// r0 to r3   the samples, weights, places and points
// r4, r5     pairs left, and the mask
// r6 to r9   a pair, its weights, its place, and a product
// r12, lr    the bits of the magnitudes, and zero

.macro pair
    ldr r6, [r0], #4
    ldr r7, [r1], #4
    ldrh r8, [r2], #2
    smulbb r9, r6, r7
    smultt r6, r6, r7
    and r8, r5
    lsl r6, #4
    pkhtb r6, r6, r9, asr #12
    str r6, [r3, r8, lsl #2]
    ssub16 r7, lr, r6
    sel r6, r7, r6
    orr r12, r6
.endm

    push {{r4-r9, lr}}
    ldr r4, [sp, #28]
    ldr r5, [sp, #32]
    mov r12, #0
    mov lr, #0
    b 3f
2:
    pair
    subs r4, #1
3:
    tst r4, #3
    bne 2b
    cbnz r4, 4f
    b 5f
4:
.rept 4
    pair
.endr
    subs r4, #4
    bne 4b
5:
    orr r0, r12, r12, lsr #16
    uxth r0, r0
    pop {{r4-r9, pc}}

.purgem pair
