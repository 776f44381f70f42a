// r0, r1   the next inputs and outputs
// r3       the table

    push {{lr}}
    dlstp.8 lr, r2
1:  vldrb.8 q0, [r0], #16
    vldrb.u8 q1, [r3, q0]
    vstrb.8 q1, [r1], #16
    letp lr, 1b
    pop {{pc}}
