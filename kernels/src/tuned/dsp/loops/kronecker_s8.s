// r0, r1     the inputs and the weights
// r2 to r5   pairs of inputs
// r6, r7     pairs of weights
// r8 to lr   the long sums of three columns
//
// The frame holds the next channel's record and output, and the ends of the loops.
.set .Lslot_output, 4
.set .Lslot_inputs_end, 8
.set .Lslot_output_end, 12
.set .Lslot_tiles, 52

.macro column index, action, arguments:vararg
    .if \index == 0
        \action 0, r8, r9, \arguments
    .elseif \index == 1 && .Lcolumns > 1
        \action 1, r10, r11, \arguments
    .elseif \index == 2 && .Lcolumns > 2
        \action 2, r12, lr, \arguments
    .endif
.endm

.macro start index, low, high, unused
    mov \low, #1 << (.Lfield - 1)
    mov \high, #1 << (2 * .Lfield - 33)
.endm

.macro fetch index, low, high, register
    ldr \register, [r0, #.Linput + 4 * \index + 4]
.endm

.macro products index, low, high, first, second
    smlal \low, \high, \first, r6
    smlal \low, \high, \second, r7
.endm

// With the channel's start and line in r4 to r6, and the output in r3.
.macro finish index, low, high, before
    add r7, r4, \before, asr #2 * .Lfield - 32
    // The low field goes to the top, and the rest of the middle one then takes its place.
    ror \low, \low, #.Lfield
    add r7, r7, \low, lsr #32 - .Lfield
    smmla r7, r7, r5, r6
    bfi \low, \high, #32 - .Lfield, #2 * .Lfield - 32
    bfc \low, #.Lfield, #32 - .Lfield
    add \low, r4
    smmla \low, \low, r5, r6
    saturate .Lshift, r7, \low
    strb r7, [r3, #2 * \index * .Lchannels]
    strb \low, [r3, #(2 * \index + 1) * .Lchannels]
    .if \index == .Lcolumns - 1
        str \high, [r2, #-4]
    .endif
.endm

    push {{r4-r11, lr}}
0:  // Each tile.
    mov r4, r0
    advance r4, 4*.Llines*.Lpitch
    addw r5, r3, #.Lchannels
    push {{r2-r5}}
1:  // Each channel.
    .irp index, 0, 1, 2
        column \index, start
    .endr
    .p2align 2
2:  // Each pass.
    .set .Lstep, 0
    .set .Lmoved, 0
    .rept .Lbody * .Lsteps
        .set .Linput, 4 * (.Lstep / .Lsteps * .Lpitch + .Lstep % .Lsteps * 2)
        // The pointer follows where it can, so that most loads are short.
        .set .Linput, .Linput - .Lmoved
        .if .Linput + 4 * .Lcolumns > 124 && .Linput <= 255
            ldr r2, [r0, #.Linput]!
            .set .Lmoved, .Lmoved + .Linput
            .set .Linput, 0
        .else
            ldr r2, [r0, #.Linput]
        .endif
        ldr r6, [r1, #8 * .Lstep]
        ldr r7, [r1, #8 * .Lstep + 4]
        column 0, fetch, r3
        column 1, fetch, r4
        column 2, fetch, r5
        column 0, products, r2, r3
        column 1, products, r3, r4
        column 2, products, r4, r5
        .set .Lstep, .Lstep + 1
    .endr
    .if .Lbody < .Llines
        ldr r2, [sp, #.Lslot_inputs_end]
        advance r0, 4*.Lbody*.Lpitch-.Lmoved
        adds r1, #8 * .Lstep
        cmp r0, r2
        bne 2b
        advance r0, -4*.Llines*.Lpitch
        advance r1, 4*.Lfilter-8*.Llines*.Lsteps
    .else
        advance r0, -.Lmoved
        advance r1, 4*.Lfilter
    .endif
    ldr r2, [sp]
    ldr r3, [sp, #.Lslot_output]
    ldm r2!, {{r4-r7}}
    str r2, [sp]
    column 0, finish, r7
    column 1, finish, r9
    column 2, finish, r11
    ldr r4, [sp, #.Lslot_output_end]
    adds r3, #1
    str r3, [sp, #.Lslot_output]
    cmp r3, r4
    bne 1b
    ldr r4, [sp, #.Lslot_tiles]
    adds r0, #4 * .Lcolumns
    advance r1, -4*.Lchannels*.Lfilter
    advance r2, -16*.Lchannels
    advance r3, (2*.Lcolumns-1)*.Lchannels
    subs r4, #1
    str r4, [sp, #.Lslot_tiles]
    add sp, #16
    bne 0b
    pop {{r4-r11, pc}}

.irp name, column, start, fetch, products, finish
    .purgem \name
.endr
