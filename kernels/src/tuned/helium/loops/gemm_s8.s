// r0, r2, r4, r6     the first pixel's sums
// r8, r10, r12, lr   the second's
// r1                 the input last loaded
// r3                 the weights last loaded
// r5                 output
// r7                 the second pixel's input, if no offset reaches it; else 1, for signs
// r9                 pairs left
// r11                zero point, the loop over the depth, and spare
// q0, q1             inputs
// q2                 weights
// q3, q4             the sums of the tile before
// q5 .. q7           biases, fractions, and right shifts or the least output
// sp                 the next group's constants, input, the channels after that group, its output, pairs
//
// Tiles of two pixels by four channels. Channels are the outer loop, so that their constants stay
// in registers and their weights in the cache. A chunk is a vector of each input, and only the first
// may be short: its inputs are zero past its end, so its weights need no padding.

.set .Lpairs, 20 + 64 + 36
.set .Llimits, .Lpairs + 8
.set .Lsize, 1 + .Lhalfwords
.set .Lkeeps_zero_point, .Lloops == 0 && .Lgeneral == 0 && .Lstored == 4 && (.Lnear || .Lrectified)
.if .Lnear
    one .req r7
.else
    one .req r11
.endif

// Loads a vector from `by` bytes after the last.
.macro load operation, q, pointer, by
    .if (\by) >= -127 && (\by) <= 127
        \operation \q, [\pointer, #\by]!
    .else
        \operation \q, [\pointer]
    .endif
.endm

// Makes a move that is too long for `load`.
.macro leap pointer, by
    .if (\by) < -127 || (\by) > 127
        issue .Lscalar, offset \pointer, \pointer, \by
    .endif
.endm

.macro second_input t, by
    .if .Lnear
        vldrb\t\().8 q1, [r1, #.Lstep]
    .else
        load vldrb\t\().8, q1, r7, \by
    .endif
.endm

// The weights of an even channel, and of an odd one, which may share its bytes.
.macro even by
    .if .Lhalfwords
        issue .Lmemory, load vldrb.s16, q2, r3, (\by/2)
    .else
        issue .Lmemory, load vldrb.8, q2, r3, \by
    .endif
    .if .Lnibbles && .Lsummed == 0
        issue .Linteger, vshr.s8 q2, q2, #4
    .endif
.endm

.macro odd by
    .if .Lnibbles == 0
        even \by
    .else
        .if .Lsummed == 0
            issue .Lmemory, vldrb.8 q2, [r3]
        .endif
        issue .Linteger, vshl.i8 q2, q2, #4
    .endif
.endm

.macro dot operation, sum, input
    .if .Lhalfwords
        issue .Lproduct, \operation\().s16 \sum, \input, q2
    .else
        issue .Lproduct, \operation\().s8 \sum, \input, q2
    .endif
.endm

.macro keep q, lane, a, b, woven
    .if \woven
        issue .Linteger, vmov \q[\lane + 2], \q[\lane], \a, \b
    .endif
.endm

// The first five products of a tile. If it is `woven`, they make room for themselves by moving the
// sums of the tile before.
.macro begin woven
    even (\woven*.Lrewind)
    keep q3, 0, r0, r4, \woven
    .if .Lfirst < 16
        vpsttt
        load vldrbt.8, q0, r1, (\woven*.Lonward)
        dot vmladavt, r0, q0
        second_input t, (\woven*.Lonward)
    .else
        load vldrb.8, q0, r1, (\woven*.Lonward)
        dot vmladav, r0, q0
        second_input , (\woven*.Lonward)
    .endif
    keep q4, 0, r8, r12, \woven
    dot vmladav, r8, q1
    keep q3, 1, r2, r6, \woven
    odd .Lfirst
    dot vmladav, r2, q0
    keep q4, 1, r10, lr, \woven
    .set .Ldue, \woven
    .set .Lsince, 0
    dot vmladav, r10, q1
    even .Lfirst
    dot vmladav, r4, q0
.endm

// The last three products of a chunk of `bytes`, and the first five of the next. It starts and ends
// between two products, where a branch takes the place of a stall.
.macro turn operation, bytes, counts=0
    dot \operation, r12, q1
    odd \bytes
    dot \operation, r6, q0
    issue .Lmemory, load vldrb.8, q0, r1, \bytes
    dot \operation, lr, q1
    even \bytes
    dot vmladava, r0, q0
    issue .Lmemory, second_input , \bytes
    dot vmladava, r8, q1
    odd 16
    dot vmladava, r2, q0
    .if \counts
        subs r11, #1
    .endif
    dot vmladava, r10, q1
    even 16
    dot vmladava, r4, q0
.endm

// The last three products of a tile, with the moves to the next.
.macro close operation, bytes
    issue .Lscalar, subs r9, #1
    separate r0, r2
    dot \operation, r12, q1
    separate r8, r10
    odd \bytes
    dot \operation, r6, q0
    leap r3, (.Lrewind/.Lsize)
    leap r1, .Lonward
    dot \operation, lr, q1
    separate r4, r6
    .if .Lnear == 0
        leap r7, .Lonward
    .endif
    separate r12, lr
.endm

// The part of a tile that takes the steps of the one before.
.macro head woven
    begin \woven
    .if .Lchunks == 1
        close vmladav, .Lfirst
    .else
        turn vmladav, .Lfirst
        .rept .Lhead - 2
            turn vmladava, 16
        .endr
        .if .Lchunks == .Lhead
            close vmladava, 16
        .endif
    .endif
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    ldrd r9, r7, [sp, #.Lpairs - 20]
    subs r7, #.Lstored
    mov r8, r1
    mov r4, r0
    push {{r3, r4, r7-r9}}
    mov r3, r2
    .if .Lonce && .Lgeneral == 0
        ldrsh r0, [sp, #.Llimits + .Llimits_min]
        vdup.16 q7, r0
    .elseif .Lkeeps_zero_point
        ldrsh r11, [sp, #.Llimits + .Llimits_zero_point]
    .endif
    .if .Lnear && .Lsigned
        movs one, #1
    .endif
    .if .Lfirst < 16
        movs r0, #.Lfirst
        vctp.8 r0
    .endif

2:  // Each group of channels.
    ldm sp, {{r0, r1, r2, r5, r9}}
    vldrw.32 q5, [r0], #16
    subs r2, #4
    vldrw.32 q6, [r0], #16
    adds r4, r5, #4 * .Lsize
    .if .Lgeneral || .Lonce == 0
        vldrw.32 q7, [r0], #16 * (1 + .Lgeneral)
    .endif
    stm sp, {{r0, r1, r2, r4}}
    .if .Lnear == 0
        offset r7, r1, .Lstep
    .endif
    head 0
    b 4f

3:  // Each further pair of pixels.
    head 1
    flush
4:
    .if .Lloops
        movw r11, #.Lloops
5:      .rept .Lunroll - 1
            turn vmladava, 16
        .endr
        turn vmladava, 16, 1
        bne 5b
    .endif
    .if .Lchunks > .Lhead
        .rept .Lchunks - .Lhead - .Lloops * .Lunroll
            turn vmladava, 16
        .endr
        close vmladava, 16
    .endif
    bne 3b

    quad q3, r0, r2, r4, r6
    .if .Lstored == 4
        .if .Lrewind / .Lsize < -127
            offset r3, r3, .Lgroup_bytes
        .else
            adds r3, #.Lgroup_bytes + .Lrewind / .Lsize
        .endif
        ldr r2, [sp, #8]
    .endif
    quad q4, r8, r10, r12, lr
    .set .Ldue, 1
    flush
    .if .Lstored == 4
        cmp r2, #0
        bge 2b
        // Any channels that remain take one more group, stepped back to end with them.
        ldr r5, [sp, #12]
        add r5, r5, r2, lsl #.Lhalfwords
        movs r0, #0
        strd r0, r5, [sp, #8]
        adds r2, #4
        bne 2b
    .endif
    add sp, #20
    vpop {{d8-d15}}
    pop {{r4-r11, pc}}

.irp name, issue, step, flush, finish, rescale, rescale_any, load, leap, second_input, even, odd
    .purgem \name
.endr
.irp name, dot, keep, begin, turn, close, head
    .purgem \name
.endr
.unreq one
