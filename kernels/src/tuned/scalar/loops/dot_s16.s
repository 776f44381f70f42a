// For each group, passes of four values, then the rest one at a time.
//
// Thumb-2:
//   r0, r1  the next values and weights     r2  values left, less a pass      r3  the sums' address
//   r4-r7   sums                            r8-r11  weights                   r12  a value
// Thumb-1:
//   r0, r7  the end of the passes' values, and two bytes on                   r1  the next weights
//   r2, r3  weights      r4  a value        r5  a product      r6  the way back from that end
//   r8-r11  sums         r12  the sums' address                lr  the bytes after the passes

.set .Lslot_gap, .Lsaved + 8
.set .Lslot_sums_end, .Lsaved + 12

.if .Lthumb2

.macro products index
    ldrsh r12, [r0, #2 * \index]
    ldrsb r8, [r1, #4 * \index]
    ldrsb r9, [r1, #4 * \index + 1]
    ldrsb r10, [r1, #4 * \index + 2]
    ldrsb r11, [r1, #4 * \index + 3]
    mla r4, r12, r8, r4
    mla r5, r12, r9, r5
    mla r6, r12, r10, r6
    mla r7, r12, r11, r7
.endm

    save
    push {{r0, r2}}
1:  // Each group.
    ldm r3, {{r4-r7}}
    subs r2, #4
    blo 3f
    .p2align 2
2:
    .irp index, 0, 1, 2, 3
        products \index
    .endr
    adds r0, #8
    adds r1, #16
    subs r2, #4
    bhs 2b
3:
    adds r2, #4
    beq 5f
4:
    products 0
    adds r0, #2
    adds r1, #4
    subs r2, #1
    bne 4b
5:
    stm r3!, {{r4-r7}}
    ldr r0, [sp]
    ldr r2, [sp, #4]
    ldr r4, [sp, #.Lslot_gap]
    ldr r5, [sp, #.Lslot_sums_end]
    add r1, r4
    cmp r3, r5
    bne 1b
    add sp, #8
    restore

.else

.macro products weights
    sxtb r5, \weights
    muls r5, r4
    add r8, r5
    asrs r5, \weights, #24
    muls r5, r4
    add r11, r5
    rev16 \weights, \weights
    sxtb r5, \weights
    muls r5, r4
    add r9, r5
    asrs \weights, #24
    muls \weights, r4
    add r10, \weights
.endm

    save
    lsls r4, r2, #30
    lsrs r4, #29
    mov lr, r4
    lsrs r2, #2
    lsls r2, #3
    adds r0, r2
    rsbs r2, r2, #0
    push {{r0, r2}}
1:  // Each group.
    mov r12, r3
    ldm r3!, {{r4-r7}}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    adds r7, r0, #2
    ldr r6, [sp, #4]
    cmp r6, #0
    beq 3f
2:
    .rept 2
        ldm r1!, {{r2, r3}}
        ldrsh r4, [r0, r6]
        products r2
        ldrsh r4, [r7, r6]
        products r3
        adds r6, #4
    .endr
    bne 2b
3:
    cmp r6, lr
    beq 5f
4:
    ldm r1!, {{r2}}
    ldrsh r4, [r0, r6]
    products r2
    adds r6, #2
    cmp r6, lr
    bne 4b
5:
    mov r3, r12
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    stm r3!, {{r4-r7}}
    ldr r4, [sp, #.Lslot_gap]
    ldr r5, [sp, #.Lslot_sums_end]
    adds r1, r4
    cmp r3, r5
    bne 1b
    add sp, #8
    restore

.endif

.purgem products
