// Folds taps of a run of windows: the greatest of four if `.Lmax`, and else the sum of `.Ltaps`.
// Thumb-2 has little to add, so both instruction sets run this.
//
//   r0-r3  the ends of the taps     r4  index, counting up to zero     r5  results
//   r12, lr  the clamp of a maximum; for sums, r12 is their end
    job_above 20

.if .Lmax

    push {{r4-r7, lr}}
    add r4, sp, #.Ljob + .Lindex
    ldm r4, {{r4-r7}}
    mov r12, r6
    mov lr, r7
2:
    ldrsb r6, [r0, r4]
    .irp tap, r1, r2, r3
        ldrsb r7, [\tap, r4]
        cmp r6, r7
        bge 3f
        movs r6, r7
3:
    .endr
    cmp r6, r12
    blt 5f
    cmp r6, lr
    bgt 6f
4:
    strb r6, [r5, r4]
    adds r4, #1
    bne 2b
    add r4, sp, #.Ljob + .Lresults_end
    ldm r4, {{r4, r6, r7}}
    cmp r5, r4
    beq 7f
    adds r0, r0, r6
    adds r1, r1, r7
    adds r2, r2, r7
    adds r3, r3, r7
    ldr r4, [sp, #.Ljob + .Lindex]
    subs r5, r5, r4
    b 2b
5:
    mov r6, r12
    b 4b
6:
    mov r6, lr
    b 4b
7:
    pop {{r4-r7, pc}}

.else

    push {{r4-r7, lr}}
    ldr r4, [sp, #.Ljob + .Lresults_end]
    mov r12, r4
    ldr r4, [sp, #.Ljob + .Lindex]
    ldr r5, [sp, #.Ljob + .Lresults]
    lsls r6, r4, #2
    adds r5, r5, r6
2:
    ldr r6, [r5]
    .irp tap, 0, 1, 2, 3
        .if \tap < .Ltaps
            ldrsb r7, [r\tap, r4]
            adds r6, r6, r7
        .endif
    .endr
    stm r5!, {{r6}}
    adds r4, #1
    bne 2b
    ldr r4, [sp, #.Ljob + .Lindex]
    ldr r7, [sp, #.Ljob + .Lsteps]
    .irp tap, 0, 1, 2, 3
        .if \tap < .Ltaps
            adds r\tap, r\tap, r7
        .endif
    .endr
    cmp r5, r12
    bne 2b
    pop {{r4-r7, pc}}

.endif
