// r0, r1      the block's input and output
// r2          a tap
// r3          the end of the window's row
// r4          rows left
// r5 to r8    results
// r9 to r12   values
// lr          spare

.set .Lslot_last_block, 0
.set .Lslot_rows, 4
.set .Lslot_row_bytes, 8
.set .Lslot_pixels, 48
.set .Lslot_reciprocal, 52

.macro each_word action
    \action 0, r9, r5, r5, r6
    .if .Lwords > 1
        \action 4, r10, r6, r7, r8
    .endif
    .if .Lwords > 2
        \action 8, r11, r7
    .endif
    .if .Lwords > 3
        \action 12, r12, r8
    .endif
.endm

.macro start offset, value, maxima, even, odd
    .if .Laverage
        movs \even, #0
        movs \odd, #0
    .else
        mov \maxima, #0x80808080
    .endif
.endm

.macro load offset, value, maxima, even, odd
    ldr \value, [r2, #\offset]
.endm

.macro include offset, value, maxima, even, odd
    .if .Laverage
        sxtab16 \even, \even, \value
        sxtab16 \odd, \odd, \value, ror #8
    .else
        ssub8 lr, \value, \maxima
        sel \maxima, \value, \maxima
    .endif
.endm

.macro divide half, sums, offset
    smlaw\half r11, r9, \sums, r10
    asr r11, r11, #14
    strb r11, [r1, #\offset]
.endm

.macro store offset, value, maxima, even, odd
    .if .Laverage
        divide b, \even, \offset
        divide b, \odd, \offset+1
        divide t, \even, \offset+2
        divide t, \odd, \offset+3
    .else
        str \maxima, [r1, #\offset]
    .endif
.endm

    push {{r1-r11, lr}}
1:  // Each pixel.
    mov r2, r1
    advance r2, .Lchannels - .Lblock
    str r2, [sp, #.Lslot_last_block]
2:  // Each block.
    each_word start
    ldr r4, [sp, #.Lslot_rows]
    ldr r3, [sp, #.Lslot_row_bytes]
    mov r2, r0
    add r3, r0
3:
    each_word load
    advance r2, .Lchannels
    each_word include
    cmp r2, r3
    bne 3b
    ldr lr, [sp, #.Lslot_row_bytes]
    advance r3, .Lpitch
    sub r2, r3, lr
    subs r4, #1
    bne 3b

    ldr r2, [sp, #.Lslot_last_block]
    .if .Laverage
        ldr r9, [sp, #.Lslot_reciprocal]
        mov r10, #1 << 13
    .endif
    each_word store
    subs r2, r1
    beq 4f
    .if .Loverlap
        cmp r2, #.Lblock
        it hi
        movhi r2, #.Lblock
        add r0, r2
        add r1, r2
    .else
        adds r0, #.Lblock
        adds r1, #.Lblock
    .endif
    b 2b

4:
    ldr r2, [sp, #.Lslot_pixels]
    advance r0, (.Lstride - 1) * .Lchannels + .Lblock
    adds r1, #.Lblock
    subs r2, #1
    str r2, [sp, #.Lslot_pixels]
    bne 1b
    pop {{r1-r11, pc}}

.irp name, each_word, start, load, include, divide, store
    .purgem \name
.endr
