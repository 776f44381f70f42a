// Tiles of two pixels by four channels. Channels are the outer loop, so that their constants stay
// in registers and their weights in the cache.
//
//   r0, r2, r4, r6    the first pixel's sums      r8, r10, r12, lr  the second's
//   r1  input         r7  the second pixel's, if no offset reaches it; else 1, for ROUND
//   r3  the weights last loaded                   r5  output
//   r9  pairs left    r11 zero point, and the loop over the depth
//   q0, q1  inputs    q2, q3  weights     q4  left shifts     q5  biases     q6  fractions
//   q7  right shifts
//   sp  input, pairs, this group's output, the last group's
.set .Lform, {form}
.set .Lchunks, ({depth} + 15) / 16
.set .Ltail, {depth} - 16 * (.Lchunks - 1)
.set .Lonward, 2 * {step} - {depth}
.set .Lnear, {step} <= 127 && .Lonward + .Ltail <= 127 && .Lonward + .Ltail >= -127
.set .Lunroll, 6
.set .Llimits, 16 + 64 + 36

.macro FIRST_INPUT t, bytes, last
    .if .Lnear
        vldrb\t\().8 q0, [r1], #\bytes + \last * .Lonward
    .else
        vldrb\t\().8 q0, [r1], #\bytes
    .endif
.endm

.macro SECOND_INPUT t, bytes
    .if .Lnear
        vldrb\t\().8 q1, [r1, #{step}]
    .else
        vldrb\t\().8 q1, [r7], #\bytes
    .endif
.endm

// Loads and products alternate, since only unlike instructions overlap; q2 is loaded a chunk
// ahead. A short chunk's inputs are zero past its end, so its weights need no padding.
.macro CHUNK dot, bytes, last
    .if \bytes < 16
        vpsttt
        SECOND_INPUT t, \bytes
        \dot\()t.s8 r8, q1, q2
        FIRST_INPUT t, \bytes, \last
    .else
        SECOND_INPUT , \bytes
        \dot\().s8 r8, q1, q2
        FIRST_INPUT , \bytes, \last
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
    .elseif 4 * {depth} - \bytes <= 127
        vldrb.8 q2, [r3, #\bytes - 4 * {depth}]!
    .else
        OFFSET r3, r3, (\bytes-4*{depth})
        vldrb.8 q2, [r3]
    .endif
    \dot\().s8 lr, q1, q3
.endm

.macro RESCALE one
    vadd.i32 q0, q0, q5
    MULTIPLY q0, q6, q4
    vadd.i32 q1, q1, q5
    MULTIPLY q1, q6, q4
    ROUND q0, q7, \one, q3
    ROUND q1, q7, \one, q3
.endm

.macro STORE q
    .if {channels} < 4
        STORE_FEW \q, r5, {channels}, r0
        OFFSET r5, r5, {pitch}
    .else
        ADVANCE vstrb.32, \q, r5, {pitch}
    .endif
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    OFFSET r6, r1, ({channels}-4)
    mov r5, r1
    push {{r0, r3, r5, r6}}
    mov r3, r2
    ldrsb r11, [sp, #.Llimits]
    .if .Lnear && .Lform != .Lrectified
        movs r7, #1
    .endif
    .if .Ltail < 16
        movs r0, #.Ltail
        vctp.8 r0
    .endif

2:  // Each group of channels.
    vldrw.32 q5, [r3], #16
    OFFSET r0, r3, (4*{depth})
    vldrw.32 q6, [r0]
    vldrw.32 q7, [r0, #16]
    .if .Lform == .Lgeneral
        vldrw.32 q4, [r0, #32]
    .endif
    ldrd r1, r9, [sp]
    vldrb.8 q2, [r3]

3:  // Each pair of pixels.
    .if .Lnear == 0
        OFFSET r7, r1, {step}
    .endif
    .if .Lchunks == 1
        CHUNK vmladav, .Ltail, 1
    .else
        CHUNK vmladav, 16, 0
        TIMES (.Lchunks-2), .Lunroll, r11, 4, CHUNK vmladava, 16, 0
        CHUNK vmladava, .Ltail, 1
    .endif
    .if .Lchunks - 2 >= 2 * .Lunroll
        ldrsb r11, [sp, #.Llimits]
    .endif

    QUAD q0, r0, r2, r4, r6
    QUAD q1, r8, r10, r12, lr
    .if .Lnear == 0
        OFFSET r1, r7, ({step}-{depth})
        .if .Lform != .Lrectified
            movs r7, #1
        .endif
    .endif
    RESCALE r7
    // The two pixels are narrowed together, as the halves of each lane.
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    LIMIT q0, q1, r0, .Llimits
    STORE q0
    vrev32.16 q1, q0
    STORE q1
    subs r9, #1
    bne 3b

    .if {channels} > 4
        OFFSET r3, r3, (4*{depth}+32+16*(.Lform/.Lgeneral))
        ldrd r0, r2, [sp, #8]
        adds r5, r0, #4
        .if {channels} % 4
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

.irp name, FIRST_INPUT, SECOND_INPUT, CHUNK, RESCALE, STORE
    .purgem \name
.endr
