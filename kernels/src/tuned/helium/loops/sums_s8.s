// r0      the next eight channels of the first pixel
// r1      their sums
// r2      the channels of a pixel
// r3      the pixels
// r4      the channels in the next pixel
// r12     channels left
// q0      sums of 16 bits

    push {{r4, lr}}
    sub sp, #16
    mov r12, r2
1:  vctp.16 r12
    vmov.i16 q0, #0
    mov r4, r0
    adds r0, #8
    dls lr, r3
2:  vpst
    vldrbt.s16 q1, [r4]
    add r4, r2
    vadd.i16 q0, q0, q1
    le lr, 2b
    // The sums widen in order on their way through the stack.
    mov r4, sp
    vstrh.16 q0, [r4]
    .rept 2
        vctp.32 r12
        vldrh.s32 q1, [r4], #8
        vpsttt
        vldrwt.32 q2, [r1]
        vaddt.i32 q2, q2, q1
        vstrwt.32 q2, [r1], #16
        subs r12, #4
        ble 3f
    .endr
    b 1b
3:  add sp, #16
    pop {{r4, pc}}
