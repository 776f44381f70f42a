// Up to sixteen channels at a time. The predicate holds those that there are.
//
// r0, r1      the pixel's first input, and the first weight
// r2, r3      the pixel's sums, and its first ones
// r4, r5      the next inputs and weights
// r6          the step
// r7, r8      from the end of a row to the next, in the input and in the weights
// r9, r10     the columns, and the rows that are left
// r11         2^15, by which VQDMLAH takes a lane's upper half
// r12         the step to the next pixel's first sums
// q0 to q3    the sums of every fourth channel
// sp          what the zero point adds to those
.cpu cortex-m55

// Adds the products of the values in q4, which it loads if it `reads`.
.macro window reads
    mov r5, r1
    field r10, .Lrows
2:  dls lr, r9
3:
    .if \reads
        vpstt
        vldrbt.8 q4, [r4]
    .else
        vpst
    .endif
    vldrbt.8 q5, [r5]
    vmullb.s8 q6, q4, q5
    vmovlb.s16 q7, q6
    vqdmlah.s32 q2, q6, r11
    vadd.i32 q0, q0, q7
    vmullt.s8 q6, q4, q5
    add r4, r6
    vmovlb.s16 q7, q6
    vqdmlah.s32 q3, q6, r11
    add r5, r6
    vadd.i32 q1, q1, q7
    le lr, 3b
    add r4, r7
    add r5, r8
    subs r10, #1
    bne 2b
.endm

    enter
    vpush {{d8-d15}}
    sub sp, #64
    .set .Lcall, .Lcall + 128
    ldrd r4, r5, [sp, #.Lcall + .Lzero_point]
    vdup.8 q4, r4
    vctp.8 r5
    field r9, .Lcolumns
    ldrd r7, r8, [sp, #.Lcall + .Linput_row]
    field r6, .Lstep
    mls r7, r9, r6, r7
    mls r8, r9, r6, r8
    mov r11, #1 << 15
    .irp index, 0, 1, 2, 3
        vmov.i32 q\index, #0
    .endr
    window 0
    .irp index, 0, 1, 2, 3
        vneg.s32 q\index, q\index
    .endr
    vstm sp, {{d0-d7}}
    field r12, .Lfrom_step
1:  // Each pixel. VQDMLAH saturates, so the first sums are added last.
    vldm sp, {{d0-d7}}
    mov r4, r0
    window 1
    .irp index, 0, 1, 2, 3
        vld4\index\().32 {{q4, q5, q6, q7}}, [r3]
    .endr
    vadd.i32 q0, q0, q4
    vadd.i32 q1, q1, q5
    vadd.i32 q2, q2, q6
    vadd.i32 q3, q3, q7
    .irp index, 0, 1, 2
        vst4\index\().32 {{q0, q1, q2, q3}}, [r2]
    .endr
    vst43.32 {{q0, q1, q2, q3}}, [r2]!
    field r4, .Lpixel_step
    field r5, .Lsums_end
    add r3, r12
    add r0, r4
    cmp r2, r5
    bne 1b
    add sp, #64
    vpop {{d8-d15}}
    leave

.purgem window
