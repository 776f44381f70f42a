// r0, r1      the next values and weights
// r2          the sums' place
// r3          values left, less those of the next pass
// r4, r5      values
// r6, r7      weights
// r8 to r11   sums, times 4,096
// r12         the top nibbles of a word's halves
// lr          one channel's weights

.macro step values, weights
    .set .Lshift, 0
    .irp sum, r8, r9, r10, r11
        and lr, r12, \weights, lsl #.Lshift
        smlad \sum, \values, lr, \sum
        .set .Lshift, .Lshift + 4
    .endr
.endm

// The four values in r4.
.macro quad
    sxtb16 r5, r4, ror #8
    sxtb16 r4, r4
    step r4, r6
    step r5, r7
.endm

    push {{r4-r11, lr}}
    .irp sum, r8, r9, r10, r11
        mov \sum, #0
    .endr
    mov r12, #0xF000F000
    subs r3, #16
    blo 3f
    .p2align 2
2:
    .irp index, 0, 1, 2, 3
        ldr r4, [r0, #4 * \index]
        ldr r6, [r1, #8 * \index]
        ldr r7, [r1, #8 * \index + 4]
        quad
    .endr
    adds r0, #16
    adds r1, #32
    subs r3, #16
    bhs 2b
3:
    adds r3, #16
4:
    subs r3, #4
    blo 6f
    ldr r4, [r0], #4
5:
    ldm r1!, {{r6, r7}}
    quad
    b 4b
6:  // The last values, fewer than a word, are gathered from the end.
    adds r3, #4
    beq 8f
    movs r4, #0
7:
    subs r3, #1
    ldrb r5, [r0, r3]
    orr r4, r5, r4, lsl #8
    bne 7b
    b 5b
8:
    ldm r2, {{r4-r7}}
    add r4, r4, r8, asr #12
    add r5, r5, r9, asr #12
    add r6, r6, r10, asr #12
    add r7, r7, r11, asr #12
    stm r2, {{r4-r7}}
    pop {{r4-r11, pc}}

.irp name, step, quad
    .purgem \name
.endr
