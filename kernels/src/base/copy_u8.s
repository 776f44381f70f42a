// Copies bytes from the front, so `to` may overlap `from` if it lies lower. Only
// with `.Lunaligned` may a word lie at any address.
//
//   r0  to      r1  from      r2  the bytes left, less those of the next pass      r3-r6, r12  data

.if .Lunaligned
    // Neighbouring loads are as quick as one LDM.
    subs r2, #16
    blo 3f
    push {{r4, r5}}
2:
    ldr r3, [r1, #4]
    ldr r4, [r1, #8]
    ldr r5, [r1, #12]
    ldr r12, [r1], #16
    str r3, [r0, #4]
    str r4, [r0, #8]
    str r5, [r0, #12]
    str r12, [r0], #16
    subs r2, #16
    bhs 2b
    pop {{r4, r5}}
3:
    adds r2, #12
    bcc 5f
4:
    ldr r3, [r1], #4
    str r3, [r0], #4
    subs r2, #4
    bhs 4b
5:
    // The two low bits of the count are those of the length: carry is bit 1, and zero bit 0.
    lsls r2, r2, #31
    bcc 6f
    ldrh r3, [r1], #2
    strh r3, [r0], #2
6:
    beq 7f
    ldrb r3, [r1]
    strb r3, [r0]
7:
    bx lr
.else
    // Unless both start at a word, all goes a byte at a time.
    movs r3, r0
    orrs r3, r1
    lsls r3, r3, #30
    bne 6f
    subs r2, #16
    blo 3f
    push {{r4-r6}}
2:
    ldm r1!, {{r3-r6}}
    stm r0!, {{r3-r6}}
    subs r2, #16
    bhs 2b
    pop {{r4-r6}}
3:
    adds r2, #12
    bcc 5f
4:
    ldm r1!, {{r3}}
    stm r0!, {{r3}}
    subs r2, #4
    bhs 4b
5:
    adds r2, #4
6:
    adds r0, r2
    adds r1, r2
    rsbs r2, r2, #0
    beq 8f
7:
    ldrb r3, [r1, r2]
    strb r3, [r0, r2]
    adds r2, #1
    bne 7b
8:
    bx lr
.endif
