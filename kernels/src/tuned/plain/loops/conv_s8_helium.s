// One pixel by four channels at a time. The predicate holds the channels that there are.
//
// r0, r2              the next inputs and outputs
// r1, r3, r5, r7      the next weights of each channel
// r4, r6, r8, r10     sums
// r9                  from the end of a pixel's vectors to the next pixel's inputs
// r11, r12            the depth and the output's pitch
// q2, q3              the fractions, and the right shifts negated
// q4 to q6            the zero point, and the least and the greatest output
// q7                  the offsets of four channels
// sp                  what r1 and r3 to r10 start from, for each pixel
.cpu cortex-m55

    enter
    vpush {{d8-d15}}
    sub sp, #32
    .set .Lcall, .Lcall + 96
    field r4, .Lzero_point
    field r5, .Lmin
    field r6, .Lmax
    field r9, .Linput_pitch
    field r11, .Ldepth
    field r12, .Loutput_pitch
    vdup.32 q4, r4
    vdup.32 q5, r5
    vdup.32 q6, r6
    add r4, r11, #15
    bic r4, #15
    sub r9, r4
    movs r4, #0
    vidup.u32 q7, r4, #1
    movs r4, #.Lchannel_bytes
    vmul.i32 q7, q7, r4
3:  // Each four channels. The last stands in for any that are lacking.
    field r0, .Lchannels
    field r2, .Lcount
    field r1, .Lweights
    adds r4, r0, #.Lbias
    adds r5, r0, #.Lmultiplier
    add r6, r0, #.Lmultiplier + 4
    vctp.32 r2
    vpsttt
    vldrwt.u32 q0, [r4, q7]
    vldrwt.u32 q2, [r5, q7]
    vldrwt.u32 q3, [r6, q7]
    vmov r4, r8, q0[2], q0[0]
    vmov r6, r10, q0[3], q0[1]
    .macro next pointer, before, index
        cmp r2, #\index
        csel \pointer, r11, zr, hi
        add \pointer, \before
    .endm
    next r3, r1, 1
    next r5, r3, 2
    next r7, r5, 3
    .purgem next
    stm sp, {{r1, r3-r8, r10}}
    field r2, .Loutput
    adds r0, #4 * .Lchannel_bytes
    add r7, r11
    adds r3, r2, #4
    keep r0, .Lchannels
    keep r7, .Lweights
    keep r3, .Loutput
    field r0, .Linputs
1:  ldm sp, {{r1, r3-r8, r10}}
    dlstp.8 lr, r11
2:  vldrb.8 q0, [r0], #16
    vldrb.8 q1, [r1], #16
    vmladava.s8 r4, q0, q1
    vldrb.8 q1, [r3], #16
    vmladava.s8 r6, q0, q1
    vldrb.8 q1, [r5], #16
    vmladava.s8 r8, q0, q1
    vldrb.8 q1, [r7], #16
    vmladava.s8 r10, q0, q1
    letp lr, 2b
    vmov q0[2], q0[0], r4, r8
    vmov q0[3], q0[1], r6, r10
    vqrdmulh.s32 q0, q0, q2
    // VRSHL rounds ties up, so a negative value first loses one.
    vshr.s32 q1, q0, #31
    field r1, .Linputs_end
    vadd.i32 q0, q0, q1
    add r0, r9
    vrshl.s32 q0, q0, q3
    cmp r0, r1
    vadd.i32 q0, q0, q4
    vmax.s32 q0, q0, q5
    vmin.s32 q0, q0, q6
    vpst
    vstrbt.32 q0, [r2]
    add r2, r12
    bne 1b
    field r2, .Lcount
    subs r2, #4
    keep r2, .Lcount
    bhi 3b
    add sp, #32
    vpop {{d8-d15}}
    leave
