// One row of a 3x3 depthwise layer. A column of inputs can `finish` one output as its right column,
// be the `centre` of the next and `start` a third.
//
//   r0  the middle row          r1, r2  the distances to the other two
//   r3  the sum that needs its right column         r4  the one that needs its centre
//   r5  the bottom input        r6  the upper two   r8-r10  their weights
//   r11  the pixel stride       r12  sums           lr  the channel's last sum
//   [sp]  the weights of the bottom row's corners   [sp, #4]  that of its centre
    job_above .Lsaved + 8

.if .Lthumb2

.macro column finish, centre, start, padded=0
    .if \padded
        ldr r5, [sp, #.Ljob + .Lzero_point]
    .else
        ldrsb r5, [r0, r2]
    .endif
    .if \centre
        ldr r6, [sp, #4]
    .endif
    .if \finish | \start
        ldr r7, [sp]
    .endif
    .if \centre
        mla r4, r5, r6, r4
    .endif
    .if \finish | \start
        muls r7, r5, r7
    .endif
    .if \padded
        add r6, r5, r5, lsl #16
    .endif
    .if \start
        sxth r5, r7
    .endif
    .if \finish
        asrs r7, r7, #16
        adcs r3, r7
    .endif
    .if \padded == 0
        ldrsb r6, [r0, r1]
        ldrsb r7, [r0]
        add r0, r11
        add r6, r6, r7, lsl #16
    .endif
    .if \finish
        mul r7, r6, r10
        asrs r7, r7, #16
        adcs r3, r7
        str r3, [r12], #4
    .endif
    .if \centre
        mul r3, r6, r9
        asrs r3, r3, #16
        adcs r3, r4
    .endif
    .if \start
        mul r4, r6, r8
        asrs r4, r4, #16
        adcs r4, r5
    .endif
.endm
.macro output
    .if .Lunit_stride
        column 1, 1, 1
    .else
        column 1, 0, 1
        column 0, 1, 0
    .endif
.endm
.macro unpack to, word, byte
    and \to, r7, \word, lsr #8 * \byte
    sub \to, \to, #0x00800080
.endm

    save
    sub sp, #8
    mov r12, r0
    mov r11, r3
    ldr r6, [sp, #.Ljob + .Lweights]

2:
    ldr r0, [sp, #.Ljob + .Lmiddle]
    ldr lr, [sp, #.Ljob + .Lto_last]
    ldr r3, [r6], #4
    ldr r4, [r6], #4
    ldr r5, [r6], #4
    str r6, [sp, #.Ljob + .Lweights]
    str r5, [sp, #4]
    mov r7, #0x00FF00FF
    unpack r8, r3, 0
    unpack r9, r3, 1
    unpack r10, r4, 0
    unpack r5, r4, 1
    str r5, [sp]
    adds r3, r0, #1
    str r3, [sp, #.Ljob + .Lmiddle]
    add lr, r12

    ldr r7, [sp, #.Ljob + .Lleft_padded]
    cbz r7, 3f
    column 0, 0, 1, 1
    b 4f
3:
    column 0, 0, 1
4:
    column 0, 1, .Lunit_stride
    cmp r12, lr
    beq 6f
5:
    output
    cmp r12, lr
    beq 6f
    output
    cmp r12, lr
    bne 5b
6:
    ldr r7, [sp, #.Ljob + .Lright_padded]
    cbnz r7, 7f
    column 1, 0, 0
    b 8f
7:
    column 1, 0, 0, 1

8:
    ldr r6, [sp, #.Ljob + .Lweights]
    ldr r3, [sp, #.Ljob + .Lweights_end]
    cmp r6, r3
    bne 2b
    add sp, #8
    restore

.irp name, column, output, unpack
    .purgem \name
.endr

.else

.macro load
    ldrsb r5, [r0, r2]
    ldrsb r6, [r0, r1]
    ldrb r7, [r0]
    add r0, r11
    lsls r7, #24
    asrs r7, #8
    adds r6, r7
.endm
.macro load_unless padded
    ldr r7, [sp, #.Ljob + \padded]
    cmp r7, #0
    beq 8f
    ldr r5, [sp, #.Ljob + .Lzero_point]
    lsls r6, r5, #16
    adds r6, r5
    b 9f
8:
    load
9:
.endm
.macro column finish, centre, start
    .if \centre
        ldr r7, [sp, #4]
        muls r7, r5
        adds r4, r7
    .endif
    .if \finish | \start
        ldr r7, [sp]
        muls r7, r5
    .endif
    .if \start
        sxth r5, r7
    .endif
    .if \finish
        asrs r7, #16
        adcs r3, r7
        mov r7, r10
        muls r7, r6
        asrs r7, #16
        adcs r3, r7
        mov r7, r12
        stm r7!, {{r3}}
        mov r12, r7
    .endif
    .if \centre
        mov r3, r9
        muls r3, r6
        asrs r3, #16
        adcs r3, r4
    .endif
    .if \start
        mov r4, r8
        muls r4, r6
        asrs r4, #16
        adcs r4, r5
    .endif
.endm
.macro output
    .if .Lunit_stride
        load
        column 1, 1, 1
    .else
        load
        column 1, 0, 1
        load
        column 0, 1, 0
    .endif
.endm

    save
    sub sp, #8
    mov r12, r0
    mov r11, r3
    ldr r0, [sp, #.Ljob + .Lweights]

2:
    ldm r0!, {{r3-r5}}
    str r0, [sp, #.Ljob + .Lweights]
    str r5, [sp, #4]
    ldr r6, 6f
    ldr r7, 7f
    lsrs r5, r3, #8
    ands r3, r6
    subs r3, r7
    mov r8, r3
    ands r5, r6
    subs r5, r7
    mov r9, r5
    lsrs r5, r4, #8
    ands r4, r6
    subs r4, r7
    mov r10, r4
    ands r5, r6
    subs r5, r7
    str r5, [sp]
    ldr r0, [sp, #.Ljob + .Lmiddle]
    adds r3, r0, #1
    str r3, [sp, #.Ljob + .Lmiddle]
    ldr r3, [sp, #.Ljob + .Lto_last]
    add r3, r12
    mov lr, r3

    load_unless .Lleft_padded
    column 0, 0, 1
    load
    column 0, 1, .Lunit_stride
    cmp r12, lr
    beq 4f
3:
    output
    cmp r12, lr
    beq 4f
    output
    cmp r12, lr
    bne 3b
4:
    load_unless .Lright_padded
    column 1, 0, 0

    ldr r0, [sp, #.Ljob + .Lweights]
    ldr r3, [sp, #.Ljob + .Lweights_end]
    cmp r0, r3
    beq 5f
    b 2b
5:
    add sp, #8
    restore
    .p2align 2
6:
    .word 0x00FF00FF
7:
    .word 0x00800080

.irp name, load, load_unless, column, output
    .purgem \name
.endr

.endif
