// Copies each run from its end, and returns the target of the first that does not fit. With
// `.Lunaligned` it takes words, and a run's first word overlaps its second.
//
//   r0, r1  the run's target and source      r2  index      r3  from      r4  the bytes of a run
//   r5, r6  the strides      r12  the last source offset      lr  the last target      [sp]  to

    push {{r0, r4-r7, lr}}
    ldm r2!, {{r3-r7}}
    mov r12, r7
    ldr r7, [r2]
    adds r7, r7, r0
    mov lr, r7
    adds r1, r1, r3
    .if .Lunaligned
        cmp r4, #4
        blo 5f
2:
        subs r7, r1, r3
        cmp r7, r12
        bhi 7f
        subs r2, r4, #4
        beq 4f
3:
        ldr r7, [r1, r2]
        str r7, [r0, r2]
        subs r2, #4
        bgt 3b
4:
        ldr r7, [r1]
        str r7, [r0]
        adds r1, r1, r5
        adds r0, r0, r6
        bcs 7f
        cmp r0, lr
        bls 2b
        b 7f
    .endif
5:
    subs r7, r1, r3
    cmp r7, r12
    bhi 7f
    subs r2, r4, #1
6:
    ldrb r7, [r1, r2]
    strb r7, [r0, r2]
    subs r2, #1
    bhs 6b
    adds r1, r1, r5
    adds r0, r0, r6
    bcs 7f
    cmp r0, lr
    bls 5b
7:
    pop {{r1}}
    subs r0, r0, r1
    pop {{r4-r7, pc}}
