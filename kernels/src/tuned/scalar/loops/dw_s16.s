// r0       the next tap                 r1, r2    the group's values and weights
// r3, r4   a tap's values and weights   r5 to r7  products, and on Thumb-2 what is loaded
// r8-r11   sums                         r12       the end of the taps       lr  where the sums go

.set .Lslot_sums, .Lsaved + 4
.set .Lslot_sums_end, .Lsaved + 8
.set .Lslot_pitch, .Lsaved + 12

    save
    push {{r0}}
    mov r12, r3
    ldr r3, [sp, #.Lslot_sums]
    mov lr, r3
1:  // Each group.
    movs r3, #0
    .irp sum, r8, r9, r10, r11
        mov \sum, r3
    .endr
    .p2align 2
2:  // Each tap.
    ldm r0!, {{r3, r4}}
    .if .Lthumb2
        add r3, r1
        ldr r4, [r2, r4]
        ldrsh r5, [r3]
        ldrsh r6, [r3, #2]
        sxtb r7, r4
        mla r8, r5, r7, r8
        sxtb r7, r4, ror #8
        mla r9, r6, r7, r9
        ldrsh r5, [r3, #4]
        ldrsh r6, [r3, #6]
        sxtb r7, r4, ror #16
        mla r10, r5, r7, r10
        asrs r4, #24
        mla r11, r6, r4, r11
    .else
        ldr r4, [r2, r4]
        rev16 r7, r4
        ldrsh r5, [r1, r3]
        sxtb r6, r4
        muls r5, r6
        add r8, r5
        adds r3, #2
        ldrsh r5, [r1, r3]
        sxtb r6, r7
        muls r5, r6
        add r9, r5
        adds r3, #2
        ldrsh r5, [r1, r3]
        asrs r7, #24
        muls r5, r7
        add r10, r5
        adds r3, #2
        ldrsh r5, [r1, r3]
        asrs r4, #24
        muls r5, r4
        add r11, r5
    .endif
    cmp r0, r12
    bne 2b
    .if .Lthumb2
        stm lr!, {{r8-r11}}
    .else
        mov r3, lr
        mov r4, r8
        mov r5, r9
        mov r6, r10
        mov r7, r11
        stm r3!, {{r4-r7}}
        mov lr, r3
    .endif
    ldr r0, [sp]
    ldr r3, [sp, #.Lslot_pitch]
    ldr r4, [sp, #.Lslot_sums_end]
    adds r1, #8
    adds r2, r3
    cmp lr, r4
    bne 1b
    add sp, #4
    restore
