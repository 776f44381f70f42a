// An ADD as one linear form. Each pair of inputs is read before its output is written.
//
// Thumb-2:
//   r0, r1  inputs     r2  output     r3  count      r8, r9  slopes     r10  offset
//   r11  shift         r12  min       lr  the number of outputs above min
// Thumb-1:
//   r0, r1  ends of the inputs        r2  end of the output     r3  index, counting up to zero
//   r4, r5  slopes     r8  offset     r9  shift      r10  min           r11  max
    job_above .Lsaved

.if .Lthumb2
// With a shift of 22 and no clamp but that of int8, one SSAT finishes an output. Any other form, and
// the last few elements, count from the least output so that one comparison finds both clamps.

.macro sum_two
    ldrsb r6, [r0, #1]
    ldrsb r7, [r1, #1]
    ldrsb r4, [r0], #2
    ldrsb r5, [r1], #2
    mla r4, r4, r8, r10
    mla r6, r6, r8, r10
    mla r4, r5, r9, r4
    mla r6, r7, r9, r6
.endm
.macro clamp sum
    rsb \sum, r12, \sum
    cmp \sum, lr
    it hi
    bichi \sum, lr, \sum, asr #31
    add \sum, r12
    strb \sum, [r2], #1
.endm

    save
    ldr r4, [sp, #.Ljob + .Lform]
    ldm r4, {{r8-r12, lr}}
    sub lr, lr, r12
    cmp r11, #22
    it eq
    cmpeq lr, #255
    bne 4f

    subs r3, #16
    blo 3f
    .p2align 2
2:
    .rept 8
        sum_two
        ssat r4, #8, r4, asr #22
        ssat r6, #8, r6, asr #22
        strb r6, [r2, #1]
        strb r4, [r2], #2
    .endr
    subs r3, #16
    bhs 2b
3:
    adds r3, #16

4:
    subs r3, #2
    blo 6f
5:
    sum_two
    asr r4, r4, r11
    asr r6, r6, r11
    clamp r4
    clamp r6
    subs r3, #2
    bhs 5b
6:
    lsrs r3, r3, #1
    bcc 7f
    ldrsb r4, [r0]
    ldrsb r5, [r1]
    mla r4, r4, r8, r10
    mla r4, r5, r9, r4
    asr r4, r4, r11
    clamp r4
7:
    restore

.irp name, sum_two, clamp
    .purgem \name
.endr

.else

.macro store
    strb r6, [r2, r3]
    adds r3, #1
    bne 2b
    b 5f
.endm

    save
    ldr r4, [sp, #.Ljob + .Lform]
    adds r4, #.Loffset
    ldm r4!, {{r6, r7}}
    mov r8, r6
    mov r9, r7
    ldm r4!, {{r6, r7}}
    mov r10, r6
    mov r11, r7
    subs r4, #.Lform_bytes
    ldm r4, {{r4, r5}}
    adds r0, r3
    adds r1, r3
    adds r2, r3
    rsbs r3, r3, #0

2:
    ldrsb r6, [r0, r3]
    ldrsb r7, [r1, r3]
    muls r6, r4
    muls r7, r5
    adds r6, r7
    add r6, r8
    mov r7, r9
    asrs r6, r7
    cmp r6, r10
    blt 3f
    cmp r6, r11
    bgt 4f
    store
3:
    mov r6, r10
    store
4:
    mov r6, r11
    store
5:
    restore

.purgem store

.endif
