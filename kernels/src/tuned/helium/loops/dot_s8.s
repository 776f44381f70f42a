// r0                  the values
// r1, r5, r7, r9      the next bytes of each row
// r2                  the next sums
// r3                  the depth
// r4, r6, r8, r10     sums
// r11                 the next values
// r12                 groups left

    push {{r4-r11, lr}}
    ldr r12, [sp, #36]
2:  adds r5, r1, r3
    movs r4, #0
    adds r7, r5, r3
    movs r6, #0
    add r9, r7, r3
    mov r8, r4
    mov r10, r4
    mov r11, r0
    push {{r9}}
    dlstp.8 lr, r3
1:  vldrb.8 q0, [r11], #16
    vldrb.8 q1, [r1], #16
    vmladava.s8 r4, q0, q1
    vldrb.8 q1, [r5], #16
    vmladava.s8 r6, q0, q1
    vldrb.8 q1, [r7], #16
    vmladava.s8 r8, q0, q1
    vldrb.8 q1, [r9], #16
    vmladava.s8 r10, q0, q1
    letp lr, 1b
    pop {{r1}}
    stm r2!, {{r4, r6, r8, r10}}
    add r1, r3
    subs r12, #1
    bne 2b
    pop {{r4-r11, pc}}
