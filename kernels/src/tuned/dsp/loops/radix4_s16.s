// r0, r2, r3, r12   the four arms
// r1                the twiddles
// r4 to r7          the arms' points
// r8, r9            a product, and a twiddle
// r10, r11          twice 32767 / 4, and the half that rounds: Q15 products then end in high halves
// lr                the end of the first arm

.set .Lslot_twiddles, 0
.set .Lslot_length, 4
.set .Lslot_end, 8

.macro quarter point
    smlabb r8, \point, r10, r11
    smlatb \point, \point, r10, r11
    pkhtb \point, \point, r8, asr #16
.endm

.macro load_turned point, arm
    ldr \point, [\arm]
    ldr r9, [r1], #4
    quarter \point
    sadd16 \point, \point, \point
    smlsd r8, \point, r9, r11
    smladx \point, \point, r9, r11
    pkhtb \point, \point, r8, asr #16
.endm

// Leaves the results in r6, r7, r8 and r4.
.macro butterfly
    sadd16 r8, r4, r6
    ssub16 r4, r4, r6
    sadd16 r9, r5, r7
    ssub16 r5, r5, r7
    sadd16 r6, r8, r9
    ssax r7, r4, r5
    ssub16 r8, r8, r9
    sasx r4, r4, r5
.endm

    push {{r1-r11, lr}}
    movw r10, #16382
    mov r11, #0x8000
    cmp r2, #1
    bne 3f
2:
    ldr r4, [r0]
    ldr r5, [r0, #4]
    ldr r6, [r0, #8]
    ldr r7, [r0, #12]
.irp point, r4, r5, r6, r7
    quarter \point
.endr
    butterfly
    str r7, [r0, #4]
    str r8, [r0, #8]
    str r4, [r0, #12]
    str r6, [r0], #16
    cmp r0, r3
    bne 2b
    b 5f

3:  // Each group.
    ldr r1, [sp, #.Lslot_twiddles]
    ldr r4, [sp, #.Lslot_length]
    add r2, r0, r4, lsl #2
    add r3, r0, r4, lsl #3
    add r12, r2, r4, lsl #3
    mov lr, r2
    .balign 4
4:
    ldr r4, [r0]
    load_turned r5, r2
    load_turned r6, r3
    load_turned r7, r12
    quarter r4
    butterfly
    str r6, [r0], #4
    str r7, [r2], #4
    str r8, [r3], #4
    str r4, [r12], #4
    cmp r0, lr
    bne 4b
    ldr r4, [sp, #.Lslot_end]
    mov r0, r12
    cmp r0, r4
    bne 3b
5:
    add sp, #12
    pop {{r4-r11, pc}}

.irp name, quarter, load_turned, butterfly
    .purgem \name
.endr
