// One pixel by four channels at a time.
//
// r0                  the next inputs
// r1, r3, r5, r7      the next weights of each channel
// r2                  the next sums
// r4, r6, r8, r10     sums
// r9                  the bytes by which a pixel moves those pointers
// r11                 from there to the next pixel's inputs
// r12                 the end of the sums
.cpu cortex-m55

    enter
    mov r12, r3
    ldrd r8, r11, [sp, #.Lcall + .Ldepth]
    add r9, r8, #15
    bic r9, #15
    sub r11, r9
    ldrd r3, r5, [sp, #.Lcall + .Lrows]
    field r7, .Lrows+8
    add r3, r1
    add r5, r1
    add r7, r1
1:  field lr, .Ldepth
    dlstp.8 lr, lr
    ldm r2, {{r4, r6, r8, r10}}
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
    stm r2, {{r4, r6, r8, r10}}
    .irp pointer, r1, r3, r5, r7
        sub \pointer, r9
    .endr
    add r0, r11
    adds r2, #.Lpixel_bytes
    cmp r2, r12
    bne 1b
    leave
