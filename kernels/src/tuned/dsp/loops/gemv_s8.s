// r0, r1             inputs
// r2, r3, r10, r11   weights
// r4                 the inputs' address
// r5                 the stream
// r6 to r9           sums
// r12                the output
// lr                 passes left

// A deep stream's two high sums come first.
.set .Lframe, 8 * .Ldeep
.set .Lslot_last, .Lframe
.set .Lquad_bytes, 4 + 4 * .Lwidened

.macro products inputs, weights, high, low
    .if .Lplain
        sxtb16 r11, \weights, ror #8
        smlad \high, \inputs, r11, \high
    .else
        smlad \high, \inputs, \weights, \high
    .endif
    sxtb16 \weights, \weights
    smlad \low, \inputs, \weights, \low
.endm

.macro step inputs, first, second
    products \inputs, \first, r6, r7
    products \inputs, \second, r8, r9
.endm

// Four inputs.
.macro quad
    .if .Lwidened
        load_pair r0, r1, r4, .Linput
    .else
        ldr r0, [r4, #.Linput]
    .endif
    .if !.Lplain && .Lwide_loads
        ldm r5!, {{r2, r3, r10, r11}}
    .else
        load_pair r2, r3, r5, .Lweights
        .if !.Lplain
            load_pair r10, r11, r5, .Lweights+8
        .endif
        .set .Lweights, .Lweights + 16
    .endif
    .if !.Lwidened
        sxtb16 r1, r0, ror #8
        sxtb16 r0, r0
    .endif
    step r0, r2, r3
    .if !.Lplain
        step r1, r10, r11
    .else
        load_pair r2, r3, r5, .Lweights-8
        step r1, r2, r3
    .endif
    .set .Linput, .Linput + .Lquad_bytes
.endm

// Leaves the whole high sums of a deep stream in r6 and r8.
.macro part
    load_pair r0, r1, sp, 0
    sub r6, r7
    sub r8, r9
    add r6, r0, r6, asr #8
    add r8, r1, r8, asr #8
.endm

.macro start_chunk
    strd r6, r8, [sp]
    mov r6, r7
    mov r8, r9
.endm

.macro leave
    advance sp, .Lframe
    pop {{r3-r11, pc}}
.endm

.macro finish high, low
    .if .Lshift
        ldm r5!, {{r0-r3}}
    .else
        ldm r5!, {{r0-r3, r10, r11}}
    .endif
    .if !.Lplain && !.Ldeep
        sub \high, \low
    .endif
    .if .Lshift
        smmla \high, \high, r0, r1
        smmla \low, \low, r2, r3
        saturate .Lshift+8*(1-.Ldeep-.Lplain), \high
        saturate .Lshift, \low
    .else
        requantize (1-.Ldeep-.Lplain), r0, r1, r2, lr, \high
        requantize 0, r3, r10, r11, lr, \low
    .endif
.endm

    push {{r3-r11, lr}}
    advance sp, -.Lframe
    mov r4, r0
    mov r5, r1
    mov r12, r2
    .p2align 2
2:  // Each group of channels.
    ldm r5!, {{r6-r9}}
    .if .Ldeep
        start_chunk
    .endif
    .set .Linput, 0
    .set .Lweights, 0
    .if .Lpasses
        movw lr, #.Lpasses & 0xFFFF
        .if .Lpasses > 0xFFFF
            movt lr, #.Lpasses >> 16
        .endif
3:
        .rept .Lbody
            quad
        .endr
        advance r4, .Linput
        advance r5, .Lweights
        subs lr, #1
        .if .Ldeep
            tst lr, #.Lchunk - 1
            bne 3b
            part
            start_chunk
            cmp lr, #0
        .endif
        bne 3b
        .set .Linput, 0
        .set .Lweights, 0
    .endif
    .rept .Lrest
        quad
    .endr
    .set .Lleft, .Lodd_inputs
    .rept .Lodd_steps
        load_pair r2, r3, r5, .Lweights
        .if .Lwidened && .Lleft == 1
            ldrh r0, [r4, #.Linput]
        .elseif .Lwidened
            ldr r0, [r4, #.Linput]
        .else
            ldrsb r0, [r4, #.Linput]
            .if .Lleft > 1
                ldrsb r1, [r4, #.Linput + 1]
                pkhbt r0, r0, r1, lsl #16
            .endif
        .endif
        step r0, r2, r3
        .set .Lweights, .Lweights + 8
        .set .Linput, .Linput + 2 + 2 * .Lwidened
        .set .Lleft, .Lleft - 2
    .endr
    .if .Lpasses
        advance r4, -.Lpasses * .Lbody * .Lquad_bytes
    .endif
    .if .Ldeep
        part
    .endif
    advance r5, .Lweights
    finish r6, r7
    finish r8, r9
    ldr r0, [sp, #.Lslot_last]
    // Unlike a comparison, the sign of the difference is right at any address.
    subs r0, r0, r12
    bmi 4f
    put r7, [r12, #.Lsize]
    put r8, [r12, #2 * .Lsize]
    put r9, [r12, #3 * .Lsize]
    put r6, [r12], #4 * .Lsize
    bne 2b
    leave

4:  // A last group that lacks -r0 bytes.
    put r6, [r12]
    adds r0, #2 * .Lsize
    blt 5f
    put r7, [r12, #.Lsize]
    beq 5f
    put r8, [r12, #2 * .Lsize]
5:
    leave

.irp name, products, step, quad, part, start_chunk, leave, finish
    .purgem \name
.endr
