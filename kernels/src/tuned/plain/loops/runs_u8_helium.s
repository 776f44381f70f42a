// r0, r1      the next bytes of the source and of the target
// r2, r3      the bytes of a run, and the runs that are left
// r4, r5      from the end of a run's vectors to the next run, in each
.cpu cortex-m55

    push {{r4, r5, lr}}
    ldrd r4, r5, [sp, #12]
    add r12, r2, #15
    bic r12, #15
    sub r4, r12
    sub r5, r12
1:  dlstp.8 lr, r2
2:  vldrb.8 q0, [r0], #16
    vstrb.8 q0, [r1], #16
    letp lr, 2b
    add r0, r4
    add r1, r5
    subs r3, #1
    bne 1b
    pop {{r4, r5, pc}}
