// r0, r1   inputs
// r2       output
// r5       the second slope
// r6       offset
// r7       negated shift
// q2       the first slope
// q3, q4   the least and the greatest output
//
// Four elements at a time; the loop's own predicate cuts the last four short.

    push {{r4-r8, lr}}
    vpush {{d8-d9}}
    ldr r4, [sp, #40]
    ldm r4, {{r4-r8, r12}}
    vdup.32 q2, r4
    vdup.32 q3, r8
    vdup.32 q4, r12
    negs r7, r7
    dlstp.32 lr, r3
1:  vldrb.s32 q0, [r0], #4
    vmlas.u32 q0, q2, r6
    vldrb.s32 q1, [r1], #4
    vmla.u32 q0, q1, r5
    vshl.s32 q0, r7
    vmax.s32 q0, q0, q3
    vmin.s32 q0, q0, q4
    vstrb.32 q0, [r2], #4
    letp lr, 1b
    vpop {{d8-d9}}
    pop {{r4-r8, pc}}
