// Four channels at a time, with any multipliers. The predicate holds those that there are.
//
// r0, r1      the first pixel's sums and outputs
// r2, r3      the next multipliers, and the channels that are left
// r4, r5      the next sums and outputs
// r6, r7      the pixels and the pitch
// r8, r9      the zero point, and 1 for signs
// q2 to q4    the fractions, the right shifts negated, and the left shifts
// q5, q6      the least and the greatest output
// q7          the offsets of four channels
.cpu cortex-m55

    enter
    field r6, .Lpixels
    field r7, .Lpitch
    field r8, .Lzero_point
    field r4, .Lmin
    field r5, .Lmax
    vpush {{d8-d15}}
    vdup.32 q5, r4
    vdup.32 q6, r5
    mov r9, #1
    movs r4, #0
    vidup.u32 q7, r4, #1
    movs r4, #.Lchannel_bytes
    vmul.i32 q7, q7, r4
1:  adds r4, r2, #4
    vctp.32 r3
    vpstt
    vldrwt.u32 q2, [r2, q7]
    vldrwt.u32 q4, [r4, q7]
    vmov.i32 q0, #0
    vmin.s32 q3, q4, q0
    vmax.s32 q4, q4, q0
    mov r4, r0
    mov r5, r1
    dls lr, r6
2:  vldrw.32 q0, [r4], #.Lpixel_bytes
    vqshl.s32 q0, q0, q4
    vqrdmulh.s32 q0, q0, q2
    // VRSHL rounds ties up, so a negative value that is shifted first loses one.
    vand q1, q0, q3
    vqdmlah.s32 q0, q1, r9
    vrshl.s32 q0, q0, q3
    vqadd.s32 q0, q0, r8
    vmax.s32 q0, q0, q5
    vmin.s32 q0, q0, q6
    vpst
    vstrbt.32 q0, [r5]
    add r5, r7
    le lr, 2b
    adds r0, #16
    adds r1, #4
    adds r2, #4 * .Lchannel_bytes
    subs r3, #4
    bhi 1b
    vpop {{d8-d15}}
    leave
