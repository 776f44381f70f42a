// r0, r2, r4, r6     the first pixel's sums
// r8, r10, r12, lr   the second's
// r1                 input
// r3                 the weights last loaded
// r5                 output
// r7                 the second pixel's input, if no offset reaches it; else 1, for `round`
// r9                 pairs left
// r11                zero point, and the loop over the depth
// q0, q1             inputs
// q2, q3             weights
// q4 .. q7           left shifts, biases, fractions, right shifts
// sp                 input, pairs, this group's output, the last group's
//
// Tiles of two pixels by four channels. Channels are the outer loop, so that their constants stay
// in registers and their weights in the cache.

.set .Lunroll, 6
.set .Llimits, 16 + 64 + 36

.macro first_input t, bytes, last
    .if .Lnear
        vldrb\t\().8 q0, [r1], #\bytes + \last * .Lonward
    .else
        vldrb\t\().8 q0, [r1], #\bytes
    .endif
.endm

.macro second_input t, bytes
    .if .Lnear
        vldrb\t\().8 q1, [r1, #.Lstep]
    .else
        vldrb\t\().8 q1, [r7], #\bytes
    .endif
.endm

// Loads and products alternate, since only unlike instructions overlap; q2 is loaded a chunk
// ahead. A short chunk's inputs are zero past its end, so its weights need no padding.
.macro chunk dot, bytes, last
    .if \bytes < 16
        vpsttt
        second_input t, \bytes
        \dot\()t.s8 r8, q1, q2
        first_input t, \bytes, \last
    .else
        second_input , \bytes
        \dot\().s8 r8, q1, q2
        first_input , \bytes, \last
    .endif
    \dot\().s8 r0, q0, q2
    vldrb.8 q3, [r3, #\bytes]!
    \dot\().s8 r2, q0, q3
    vldrb.8 q2, [r3, #\bytes]!
    \dot\().s8 r10, q1, q3
    \dot\().s8 r4, q0, q2
    vldrb.8 q3, [r3, #\bytes]!
    \dot\().s8 r12, q1, q2
    \dot\().s8 r6, q0, q3
    .if \last == 0
        vldrb.8 q2, [r3, #\bytes]!
    .elseif 4 * .Ldepth - \bytes <= 127
        vldrb.8 q2, [r3, #\bytes - 4 * .Ldepth]!
    .else
        offset r3, r3, (\bytes-4*.Ldepth)
        vldrb.8 q2, [r3]
    .endif
    \dot\().s8 lr, q1, q3
.endm

.macro requantize one
    vadd.i32 q0, q0, q5
    multiply q0, q6, q4
    vadd.i32 q1, q1, q5
    multiply q1, q6, q4
    round q0, q7, \one, q3
    round q1, q7, \one, q3
.endm

.macro store q
    .if .Lchannels < 4
        store_few \q, r5, .Lchannels, r0
        offset r5, r5, .Lpitch
    .else
        advance vstrb.32, \q, r5, .Lpitch
    .endif
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    offset r6, r1, (.Lchannels-4)
    mov r5, r1
    push {{r0, r3, r5, r6}}
    mov r3, r2
    ldrsb r11, [sp, #.Llimits + .Llimits_zero_point]
    .if .Lnear && .Lrectified == 0
        movs r7, #1
    .endif
    .if .Ltail < 16
        movs r0, #.Ltail
        vctp.8 r0
    .endif

2:  // Each group of channels.
    vldrw.32 q5, [r3], #16
    offset r0, r3, (4*.Ldepth)
    vldrw.32 q6, [r0]
    vldrw.32 q7, [r0, #16]
    .if .Lgeneral
        vldrw.32 q4, [r0, #32]
    .endif
    ldrd r1, r9, [sp]
    vldrb.8 q2, [r3]

3:  // Each pair of pixels.
    .if .Lnear == 0
        offset r7, r1, .Lstep
    .endif
    .if .Lchunks == 1
        chunk vmladav, .Ltail, 1
    .else
        chunk vmladav, 16, 0
        repeat (.Lchunks-2), .Lunroll, r11, 4, chunk vmladava, 16, 0
        chunk vmladava, .Ltail, 1
    .endif
    .if .Lchunks - 2 >= 2 * .Lunroll
        ldrsb r11, [sp, #.Llimits + .Llimits_zero_point]
    .endif

    quad q0, r0, r2, r4, r6
    quad q1, r8, r10, r12, lr
    .if .Lnear == 0
        offset r1, r7, (.Lstep-.Ldepth)
        .if .Lrectified == 0
            movs r7, #1
        .endif
    .endif
    requantize r7
    // The two pixels are narrowed together, as the halves of each lane.
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    limit q0, q1, r0
    store q0
    vrev32.16 q1, q0
    store q1
    subs r9, #1
    bne 3b

    .if .Lchannels > 4
        offset r3, r3, (4*.Ldepth+32+16*.Lgeneral)
        ldrd r0, r2, [sp, #8]
        adds r5, r0, #4
        .if .Lchannels % 4
            cmp r5, r2
            it hi
            movhi r5, r2
        .endif
        str r5, [sp, #8]
        cmp r0, r2
        bne 2b
    .endif
    add sp, #16
    vpop {{d8-d15}}
    pop {{r4-r11, pc}}

.irp name, first_input, second_input, chunk, requantize, store
    .purgem \name
.endr
