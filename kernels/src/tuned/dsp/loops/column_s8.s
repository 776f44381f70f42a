// r0 to r2    the input, the records and the output
// r3          the output's end
// r4 to r7    sums
// r8 to r11   weights, or a scale
// r12, lr     two taps of four channels, and then of two

.macro tap value, index
    .set .Loffset, \index * .Lpitch - .Lmoved
    .if .Loffset > 4095
        advance r0, .Loffset
        .set .Lmoved, .Lmoved + .Loffset
        .set .Loffset, 0
    .endif
    ldr \value, [r0, #.Loffset]
.endm

    push {{r4-r11, lr}}
    mov r3, r2
    advance r3, .Lchannels
    .balign 4
2:
    ldm r1!, {{r4-r7}}
.set .Lmoved, 0
.set .Ltap, 0
.rept .Ltaps / 2
    tap r12, .Ltap
    tap r11, (.Ltap+1)
    ldr r8, [r1, #4]
    ldr r9, [r1, #8]
    ldr r10, [r1], #16
    pkhtb lr, r11, r12, asr #16
    pkhbt r12, r12, r11, lsl #16
    sxtb16 r11, r12
    smlad r4, r11, r10, r4
    sxtb16 r11, r12, ror #8
    smlad r5, r11, r8, r5
    sxtb16 r11, lr
    smlad r6, r11, r9, r6
    ldr r8, [r1, #-4]
    sxtb16 r11, lr, ror #8
    smlad r7, r11, r8, r7
    .set .Ltap, .Ltap + 2
.endr
.if .Ltaps % 2
    tap r12, .Ltap
    ldm r1!, {{r8-r11}}
    sxtb16 lr, r12, ror #8
    sxtb16 r12, r12
    smlabb r4, r12, r8, r4
    smlabb r5, lr, r9, r5
    smlatb r6, r12, r10, r6
    smlatb r7, lr, r11, r7
.endif
    advance r0, 4 - .Lmoved
.irp sum, r4, r5, r6, r7
    ldm r1!, {{r8-r10}}
    requantize 0, r8, r9, r10, r11, \sum
    strb \sum, [r2], #1
.endr
    cmp r2, r3
    bne 2b
    pop {{r4-r11, pc}}

.purgem tap
