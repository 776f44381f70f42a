// r0 to r3   the rows
// r4         the first plane
// r5 to r8   a word of each row
// r9 to r12  two channels of each
// lr         words left

.macro two_channels offset, rotation
    sxtb16 r9, r5, ror #\rotation
    sxtb16 r10, r6, ror #\rotation
    sxtb16 r11, r7, ror #\rotation
    ssub16 r9, r9, r11
    str r9, [r4, #\offset + 6 * .Lplane]
    sadd16 r9, r10, r11
    str r9, [r4, #\offset]
    ssub16 r9, r11, r10
    str r9, [r4, #\offset + 2 * .Lplane]
    sxtb16 r12, r8, ror #\rotation
    ssub16 r9, r12, r10
    str r9, [r4, #\offset + 4 * .Lplane]
.endm

    push {{r4-r11, lr}}
    ldrd r4, lr, [sp, #36]
    .p2align 2
2:
    ldr r5, [r0], #4
    ldr r6, [r1], #4
    ldr r7, [r2], #4
    ldr r8, [r3], #4
    two_channels 0, 0
    two_channels 4, 8
    adds r4, #8
    subs lr, #1
    bne 2b
    pop {{r4-r11, pc}}

.purgem two_channels
