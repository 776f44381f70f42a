// r0, r1     two inputs of each pixel
// r2, r3     weights
// r4         the inputs' address
// r5         the stream
// r6 to lr   sums, by channel and then by pixel

// A deep stream's four high sums, and the end of their chunk of passes, come first.
.set .Lslot_chunk_end, 16
.set .Lframe, 20 * .Ldeep
.set .Lslot_loop_end, .Lframe
.set .Lslot_stream, .Lframe + 4
.set .Lslot_output, .Lframe + 8
.set .Lslot_last, .Lframe + 12
.set .Lslot_first, .Lframe + 16
.set .Lslot_output_step, .Lframe + 56
.set .Lslot_pairs, .Lframe + 60
.set .Lslot_bytes, .Lframe + 64
.set .Lslot_remainder, .Lframe + 68
.set .Lhigh, 1 - .Ldeep - .Lplain

.macro products first, second, weights, start
    .if \start
        smlad \first, r0, \weights, \second
    .else
        smlad \first, r0, \weights, \first
    .endif
    smlad \second, r1, \weights, \second
.endm

.macro two_channels weights, spare, start, a, b, c, d
    .if .Lplain
        sxtb16 \spare, \weights, ror #8
        products \a, \b, \spare, \start
    .else
        products \a, \b, \weights, \start
    .endif
    sxtb16 \weights, \weights
    products \c, \d, \weights, \start
.endm

// The loads of step `index`. Interleaved, they go between the last products of the step before, if
// there is one, and the rest of the step follows in pairs that issue together.
.macro load_step index, follows
    .if .Linterleaved && \follows
        smlad r9, r1, r2, r9
        ldr r2, [r5, #.Lweights + 8 * \index]
        smlad r12, r0, r3, r12
        ldr r0, [r4, #4 * \index]
        smlad lr, r1, r3, lr
    .else
        ldr r2, [r5, #.Lweights + 8 * \index]
        ldr r0, [r4, #4 * \index]
    .endif
    ldr r1, [r4, #4 * \index + 2 * .Ldistance]
.endm

.macro multiply_step index, start
    .if .Linterleaved
        .if \start
            mov r12, lr
            smlad r6, r0, r2, r7
        .else
            smlad r6, r0, r2, r6
        .endif
        ldr r3, [r5, #.Lweights + 8 * \index + 4]
        smlad r7, r1, r2, r7
        sxtb16 r2, r2
        products r10, r11, r3, \start
        sxtb16 r3, r3
        .if \start
            smlad r8, r0, r2, r9
        .else
            smlad r8, r0, r2, r8
        .endif
    .else
        .if !.Lplain
            ldr r3, [r5, #.Lweights + 8 * \index + 4]
        .endif
        two_channels r2, r3, \start, r6, r7, r8, r9
        .if .Lplain
            ldr r3, [r5, #.Lweights + 8 * \index + 4]
        .endif
        two_channels r3, r2, \start, r10, r11, r12, lr
    .endif
.endm

// The steps of a pass. If they `start`, each channel's first sum is only in the second pixel's.
.macro pass start
    .set .Lstep, 0
    .rept .Lbody
        .if .Lskip && .Lstep == .Lskip && !.Linterleaved
4:
        .endif
        load_step .Lstep, .Lstep
        .if .Lskip && .Lstep == .Lskip && .Linterleaved
4:
        .endif
        .set .Lstarts, \start && .Lstep == 0
        multiply_step .Lstep, .Lstarts
        .set .Lstep, .Lstep + 1
    .endr
    .if .Linterleaved
        smlad r9, r1, r2, r9
        products r12, lr, r3, 0
    .endif
.endm

// Steps of the first two channels alone, with the inputs' address in r10.
.macro narrow_steps count
    .set .Lstep, 0
    .rept \count
        ldr r0, [r10, #4 * .Lstep]
        ldr r1, [r10, #4 * .Lstep + 2 * .Ldistance]
        ldr r2, [r5, #.Lstarts_bytes + 8 * .Lstep]
        two_channels r2, r3, 0, r6, r7, r8, r9
        .set .Lstep, .Lstep + 1
    .endr
.endm

// Adds the high channel's share of `mixed` to `total`, into `to`.
.macro part to, total, mixed, low
    sub \mixed, \low
    add \to, \total, \mixed, asr #8
.endm

.macro part_all
    ldm sp, {{r0-r3}}
    part r6, r0, r6, r8
    part r7, r1, r7, r9
    part r10, r2, r10, r12
    part r11, r3, r11, lr
.endm

.macro end_chunk_after passes
    mov r0, r4
    advance r0, 4 * .Lbody * \passes
    str r0, [sp, #.Lslot_chunk_end]
.endm

    push {{r2, r4-r11, lr}}
    push {{r0-r3}}
    advance sp, -.Lframe
    mov r4, r0
    advance r4, -4 * .Lskip
1:  // Each pair of pixels.
    .if .Lchannels
        mov r0, r4
        mov r5, r4
        ldr r4, [sp, #.Lslot_bytes]
        advance r5, 4 * .Lskip
        .if .Lchannels <= 32
            widen 2
        .else
            movs r6, #2
7:
            widen 1
            subs r6, #1
            bne 7b
        .endif
        str r4, [sp, #.Lslot_bytes]
        mov r4, r0
    .endif
    .if .Lpasses > 2
        mov r0, r4
        advance r0, 4 * .Lbody * .Lpasses
        str r0, [sp, #.Lslot_loop_end]
    .endif
    ldr r5, [sp, #.Lslot_stream]
    .if .Lnarrow
        ldr r0, [sp, #.Lslot_output]
        ldr r1, [sp, #.Lslot_last]
        // Unlike a comparison, the sign of the difference is right at any address.
        subs r1, r1, r0
        bmi 5f
    .elseif .Lpasses == 2
        cmp r0, r0
    .endif
    .p2align 2
2:  // Each group of channels. The carry is set, and marks the first of two passes.
    .if .Lpasses == 1
        ldr r7, [r5]
        ldr r9, [r5, #4]
        ldr r11, [r5, #8]
        ldr lr, [r5, #12]
    .else
        ldm r5!, {{r7, r9, r11, lr}}
    .endif
    .if .Ldeep
        strd r7, r7, [sp]
        strd r11, r11, [sp, #8]
        mov r7, r9
        mov r11, lr
    .endif
    .if .Lpasses == 1
        .set .Lweights, .Lstarts_bytes
        pass 1
        adds r5, #.Lweights + 8 * .Lbody
    .else
        .set .Lweights, 0
        advance r5, -8 * .Lskip
        mov r6, r7
        mov r8, r9
        mov r10, r11
        mov r12, lr
        .if .Lchunked
            end_chunk_after .Lfirst_chunk
        .endif
        .if .Lskip
            .if .Linterleaved
                load_step .Lskip, 0
            .endif
            b 4f
        .endif
3:
        pass 0
        .if .Lpasses == 2
            bcc 9f
            adds r5, #8 * .Lbody
            adds r4, #4 * .Lbody
            b 3b
9:
            adds r5, #8 * .Lbody
            subs r4, #4 * .Lbody
        .else
            adds r4, #4 * .Lbody
            adds r5, #8 * .Lbody
            .if .Lchunked
                ldr r0, [sp, #.Lslot_chunk_end]
                cmp r4, r0
                bne 3b
                part_all
                ldr r0, [sp, #.Lslot_loop_end]
                cmp r4, r0
                beq 9f
                stm sp, {{r6, r7, r10, r11}}
                mov r6, r8
                mov r7, r9
                mov r10, r12
                mov r11, lr
                end_chunk_after .Lchunk
                b 3b
9:
            .else
                ldr r0, [sp, #.Lslot_loop_end]
                cmp r4, r0
                bne 3b
            .endif
            advance r4, -4 * .Lbody * .Lpasses
        .endif
    .endif

    .if .Ldeep && !.Lchunked
        part_all
    .elseif !.Ldeep && !.Lplain
        sub r6, r8
        sub r7, r9
        sub r10, r12
        sub r11, lr
    .endif
    scale_tile r6, r7, r8, r9
    scale_tile r10, r11, r12, lr
    ldr r0, [sp, #.Lslot_output]
    ldr r1, [sp, #.Lslot_last]
    ldr r2, [sp, #.Lslot_output_step]
    adds r3, r0, r2
    .if .Lremainder == 3
        cmp r1, r0
        bne 6f
        ldr r1, [sp, #.Lslot_remainder]
        cbnz r1, 7f
6:
    .endif
    put lr, [r3, #3 * .Lsize]
    put r12, [r0, #3 * .Lsize]
    .if .Lremainder == 3
7:
        ldr r1, [sp, #.Lslot_last]
    .endif
    cmp r1, r0
    // The first pixel is stored last, so that a step of zero discards the second.
    put r7, [r3]
    put r9, [r3, #.Lsize]
    put r11, [r3, #2 * .Lsize]
    put r8, [r0, #.Lsize]
    put r10, [r0, #2 * .Lsize]
    put r6, [r0], #4 * .Lsize
    str r0, [sp, #.Lslot_output]
    bne 2b

5:
    .if .Lnarrow
        ldr r0, [sp, #.Lslot_remainder]
        cmp r0, #0
        beq 6f
        ldr r6, [r5]
        ldr r8, [r5, #4]
        mov r10, r4
        .if .Ldeep
            mov r12, r6
            mov lr, r6
            mov r6, r8
        .endif
        mov r7, r6
        mov r9, r8
        advance r10, 4 * .Lskip
        .if .Lnarrow_passes
            movw r11, #.Lnarrow_passes
8:
            narrow_steps .Lnarrow_body
            .if .Ldeep
                part r12, r12, r6, r8
                part lr, lr, r7, r9
                mov r6, r8
                mov r7, r9
            .endif
            add r10, #4 * .Lnarrow_body
            adds r5, #8 * .Lnarrow_body
            subs r11, #1
            bne 8b
        .endif
        narrow_steps .Lnarrow_rest
        adds r5, #.Lstarts_bytes + 8 * .Lnarrow_rest
        .if .Ldeep
            part r6, r12, r6, r8
            part r7, lr, r7, r9
        .elseif !.Lplain
            sub r6, r8
            sub r7, r9
        .endif
        scale_tile r6, r7, r8, r9
        ldr r0, [sp, #.Lslot_output]
        ldr r2, [sp, #.Lslot_output_step]
        adds r3, r0, r2
        put r7, [r3]
        put r6, [r0]
        .if .Lremainder == 2
            put r9, [r3, #.Lsize]
            put r8, [r0, #.Lsize]
        .endif
6:
    .endif

    ldr r0, [sp, #.Lslot_last]
    ldr r1, [sp, #.Lslot_first]
    ldr r3, [sp, #.Lslot_pairs]
    add r0, r0, r2, lsl #1
    add r1, r1, r2, lsl #1
    str r0, [sp, #.Lslot_last]
    str r1, [sp, #.Lslot_first]
    str r1, [sp, #.Lslot_output]
    .if !.Lchannels
        advance r4, 4 * .Ldistance
    .endif
    subs r3, #1
    str r3, [sp, #.Lslot_pairs]
    bne 1b
    add sp, #.Lframe + 20
    pop {{r4-r11, pc}}

.irp name, products, two_channels, load_step, multiply_step, pass, narrow_steps
    .purgem \name
.endr
.irp name, part, part_all, end_chunk_after
    .purgem \name
.endr
