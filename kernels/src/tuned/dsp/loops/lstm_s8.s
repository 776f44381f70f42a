// r0          the streams
// r1, r2      the values, and their end
// r3 to r6    sums: mixed and low, for two pairs of gates
// r7, r12     values
// r8 to r11   weights; between cells r8 is the way into the loop
// lr          where the sums go

// Before and after the second push.
.set .Lslot_skipped, 40
.set .Lslot_sums_end, 44

    push {{r4-r11, lr}}
    mov lr, r3
    // A block is 72 bytes, and the low bit of an address marks Thumb code.
    ldr r4, [sp, #.Lslot_skipped]
    add r4, r4, r4, lsl #3
    adr r3, 3f
    add r3, r3, r4, lsl #3
    orr r3, r3, #1
    push {{r1, r3}}
    mov r8, r3
    ldm r0!, {{r3-r6}}
    bx r8
    .p2align 2
3:
    .rept .Lunroll
        ldr.w r7, [r1, #4]
        ldr.w r9, [r0, #4]
        ldr.w r10, [r0, #8]
        ldr.w r11, [r0, #12]
        ldr r12, [r1], #8
        ldr r8, [r0], #16
        smlad r3, r12, r8, r3
        smlad r5, r12, r9, r5
        smlad r3, r7, r10, r3
        smlad r5, r7, r11, r5
        .irp weights, r8, r9, r10, r11
            sxtb16 \weights, \weights
        .endr
        smlad r4, r12, r8, r4
        smlad r6, r12, r9, r6
        smlad r4, r7, r10, r4
        smlad r6, r7, r11, r6
    .endr
4:
    assert_size 3b, 4b, 72 * .Lunroll
    cmp r1, r2
    bne 3b
    ldr r7, [sp, #.Lslot_sums_end]
    ldr r1, [sp]
    ldr r8, [sp, #4]
    subs r3, r4
    subs r5, r6
    asrs r3, #8
    asrs r5, #8
    str r4, [lr, #4]
    str r5, [lr, #8]
    str r6, [lr, #12]
    str r3, [lr], #16
    cmp lr, r7
    itt ne
    ldmne r0!, {{r3-r6}}
    bxne r8
    add sp, #8
    pop {{r4-r11, pc}}
