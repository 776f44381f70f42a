// One channel at a time. Every multiplier shifts right.
//
// r0, r1      the next sum and output
// r2, r3      the fraction's high half and its signed low half; with Thumb-2, r2 is twice the fraction
// r4 to r6    values
// r7          the right shift less one
// r8, r9      what Thumb-1 adds to the middle of its product, before and after the shift
// r10, r11    the zero point and the pitch
// r12         the end of the channel's sums
// lr          the least output

    enter
    field r4, .Lzero_point
    field r5, .Lpitch
    field r6, .Lmin
    mov r10, r4
    mov r11, r5
    mov lr, r6
    field r4, .Lpixels
    movs r5, #.Lpixel_bytes
    muls r4, r5, r4
    adds r4, r0
    mov r12, r4
    .if !.Lthumb2
        // A half for the rounding, and 2^30 less so that the middle fits a signed word.
        movs r4, #1
        lsls r5, r4, #14
        lsls r6, r4, #30
        subs r5, r6
        lsls r4, #15
        mov r8, r5
        mov r9, r4
    .endif
1:  // Each channel.
    field r4, .Lchannels
    field r0, .Lsums
    field r1, .Loutput
    ldr r2, [r4]
    ldr r7, [r4, #4]
    adds r4, #.Lchannel_bytes
    adds r5, r0, #4
    adds r6, r1, #1
    keep r4, .Lchannels
    keep r5, .Lsums
    keep r6, .Loutput
    mvns r7, r7
    .if .Lthumb2
        adds r2, r2
    .else
        sxth r3, r2
        subs r2, r3
        lsrs r2, #16
    .endif
2:  ldr r4, [r0]
    adds r0, #.Lpixel_bytes
    .if .Lthumb2
        smull r5, r6, r4, r2
        lsls r5, #1
        adcs r4, r6
    .else
        uxth r5, r4
        asrs r4, #16
        movs r6, r5
        muls r6, r3, r6
        asrs r6, #16
        muls r5, r2, r5
        adds r5, r6
        movs r6, r4
        muls r6, r3, r6
        adds r5, r6
        add r5, r8
        asrs r5, #15
        muls r4, r2, r4
        adds r4, r4
        adds r4, r5
        add r4, r9
    .endif
    asrs r5, r4, #31
    adds r4, r5
    asrs r4, r7
    mov r5, r10
    asrs r4, #1
    adcs r4, r5
    cmp r4, lr
    bge 3f
    mov r4, lr
3:  field r5, .Lmax
    cmp r4, r5
    bgt 5f
4:  strb r4, [r1]
    add r1, r11
    cmp r0, r12
    bne 2b
    adds r0, #4
    mov r12, r0
    field r3, .Lcount
    subs r3, #1
    keep r3, .Lcount
    bne 1b
    leave
5:  movs r4, r5
    b 4b
