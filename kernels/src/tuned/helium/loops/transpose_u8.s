// r0      the next column
// r1      the next output
// r2      the rows
// r3      the bytes of eight rows
// r4      the column's next rows
// r5      what a last short vector overshoots by
// r12     columns left
// q0      the offsets of eight rows

    push {{r4, r5, lr}}
    ldr r12, [sp, #12]
    movs r4, #0
    vidup.u16 q0, r4, #1
    vmul.i16 q0, q0, r3
    lsls r3, #3
    negs r5, r2
    and r5, #7
1:  mov r4, r0
    adds r0, #1
    dlstp.16 lr, r2
2:  vldrb.u16 q1, [r4, q0]
    add r4, r3
    vstrb.16 q1, [r1], #8
    letp lr, 2b
    subs r1, r5
    subs r12, #1
    bne 1b
    pop {{r4, r5, pc}}
