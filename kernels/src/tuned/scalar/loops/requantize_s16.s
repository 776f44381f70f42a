// Thumb-1 and Thumb-2 share this body.
//
// r0, r1, r2   the next line, sum and output
// r3           a value          r4 to r7   a line: bias, factor, offset and shift
// r8, lr       the least and the greatest output        r12   the end of the output

    push {{r4-r7, lr}}
    mov r4, r8
    push {{r4}}
    mov r12, r3
    ldr r4, [sp, #24]
    ldr r5, [sp, #28]
    mov r8, r4
    mov lr, r5
    .p2align 2
1:
    ldr r3, [r1]
    ldm r0!, {{r4-r7}}
    adds r3, r4
    uxth r4, r3
    asrs r3, #16
    muls r4, r5, r4
    muls r3, r5, r3
    asrs r4, #16
    adds r3, r4
    adds r3, r6
    asrs r3, r7
    movs r4, #0
    stm r1!, {{r4}}
    // Behind a ReLU the first clamp is common, and the second is always rare.
    cmp r3, r8
    bge 2f
    mov r3, r8
2:
    cmp r3, lr
    bgt 4f
3:
    strh r3, [r2]
    adds r2, #2
    cmp r2, r12
    bne 1b
    pop {{r4}}
    mov r8, r4
    pop {{r4-r7, pc}}
4:
    mov r3, lr
    b 3b
