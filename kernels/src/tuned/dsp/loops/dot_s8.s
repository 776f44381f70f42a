// r0          the next values
// r1, r2      the next bytes of the first two rows
// r3          twice the depth, which leads to the other two
// r4, r5      values
// r6, r7, lr  a row's bytes
// r8 to r11   sums
// r12         values left, less a word

.set .Lslot_values, 0
.set .Lslot_sums, 4
.set .Lslot_groups, 44

.macro products sum, word
    sxtb16 lr, \word
    smlad \sum, r4, lr, \sum
    sxtb16 lr, \word, ror #8
    smlad \sum, r5, lr, \sum
.endm

    push {{r0, r2, r4-r11, lr}}
    lsls r3, #1
1:  // Each group of rows.
    add r2, r1, r3, lsr #1
    .irp sum, r8, r9, r10, r11
        mov \sum, #0
    .endr
    lsr r12, r3, #1
    subs r12, #4
    blo 3f
    .p2align 2
2:
    ldr r4, [r0], #4
    ldr r6, [r1, r3]
    ldr r7, [r2, r3]
    sxtb16 r5, r4, ror #8
    sxtb16 r4, r4
    products r10, r6
    products r11, r7
    ldr r6, [r1], #4
    ldr r7, [r2], #4
    products r8, r6
    products r9, r7
    subs r12, #4
    bhs 2b
3:
    adds r12, #4
    beq 5f
4:
    ldrsb r4, [r0], #1
    ldrsb r5, [r1, r3]
    ldrsb r6, [r2, r3]
    ldrsb r7, [r1], #1
    ldrsb lr, [r2], #1
    mla r10, r4, r5, r10
    mla r11, r4, r6, r11
    mla r8, r4, r7, r8
    mla r9, r4, lr, r9
    subs r12, #1
    bne 4b
5:
    ldr r4, [sp, #.Lslot_sums]
    ldr r5, [sp, #.Lslot_groups]
    ldr r0, [sp, #.Lslot_values]
    adds r1, r2, r3
    stm r4!, {{r8-r11}}
    str r4, [sp, #.Lslot_sums]
    subs r5, #1
    str r5, [sp, #.Lslot_groups]
    bne 1b
    pop {{r0, r2, r4-r11, pc}}

.purgem products
