// Requantizes one channel's sums after another, and returns the first scale that has no line.
//
//   r0  sums      r1  output     r2  bias      r3  fine      r6  slope      r7  intercept
//   r8  span      r9  the pixel stride         r10  scales
//   r12  the middle of zero      lr  the drop  r11  the entry in Thumb-2, min in Thumb-1
// Unless `.Lsigned`, Thumb-1 keeps the end of the scales in r12 and the entry in lr.
    job_above .Lsaved

.if .Lthumb2
// The compiler's lines reach the clamps at their ends, so this clamps the sum instead of the output.
    .set .Lpixel_bytes, 32 + 6 * .Lsigned

    save
    ldr r9, [sp, #.Ljob + .Lpixel_stride]
    ldr r12, [sp, #.Ljob + .Lmiddle_of_zero]
    mov r10, r2
    rsb r3, r3, #.Lunroll
    movs r4, #.Lpixel_bytes
    adr r11, 2f
    mla r11, r3, r4, r11
    b 3f

    .p2align 2
2:
    .rept .Lunroll
8:
        ldr r4, [r0], #4
        adds r4, r4, r2
        cmp r4, r8
        it hi
        bichi r4, r8, r4, asr #31
        mul r5, r4, r3
        mla r4, r4, r6, r7
        add r4, r4, r5, lsr #.Lfine_bits
        .if .Lsigned
            cmp r4, r12
            it lt
            addlt r4, lr
        .endif
        lsrs r4, r4, #24
        strb r4, [r1]
        add r1, r9
9:
        assert_size 8b, 9b, .Lpixel_bytes
    .endr
    ldr r2, [sp, #.Ljob + .Lgap]
    ldr r3, [sp, #.Ljob + .Lrewind]
    ldr r4, [sp, #.Ljob + .Lscales_end]
    add r0, r2
    add r1, r3
    cmp r10, r4
    beq 5f

3:
    ldm r10!, {{r2, r3, r6, r7}}
    lsr r8, r3, #.Lfine_bits
    ubfx r3, r3, #0, #.Lfine_bits
    asrs r5, r6, #24
    bmi 4f
    .if .Lsigned
        mvn lr, #0
        lsl lr, lr, r5
        ubfx r6, r6, #0, #24
    .endif
    mov pc, r11

4:
    sub r10, r10, #.Lscale_bytes
5:
    mov r0, r10
    restore

.else
    .set .Lpixel_bytes, 34 + 6 * .Lsigned
    .set .Lentry, .Lpixel_stride // That slot is free once r9 is loaded.

    save
    mov r10, r2
    ldr r4, [sp, #.Ljob + .Lpixel_stride]
    mov r9, r4
    ldr r4, [sp, #.Ljob + .Lmin]
    mov r11, r4
    movs r4, #.Lunroll
    subs r4, r3
    movs r3, #.Lpixel_bytes
    muls r4, r3
    adr r3, 2f
    adds r4, r3
    .if .Lsigned
        str r4, [sp, #.Ljob + .Lentry]
        ldr r4, [sp, #.Ljob + .Lmiddle_of_zero]
        mov r12, r4
    .else
        mov lr, r4
        ldr r4, [sp, #.Ljob + .Lscales_end]
        mov r12, r4
    .endif
    b 6f

    .p2align 2
2:
    .rept .Lunroll
8:
        ldm r0!, {{r4}}
        adds r4, r2
        cmp r4, r8
        bls 3f
        mov r4, r11
        blt 5f
        ldr r4, [sp, #.Ljob + .Lmax]
        b 5f
3:
        movs r5, r4
        muls r5, r3
        lsrs r5, #.Lfine_bits
        muls r4, r6
        adds r4, r5
        adds r4, r7
        .if .Lsigned
            cmp r4, r12
            bge 4f
            add r4, lr
4:
        .endif
        lsrs r4, #24
5:
        strb r4, [r1]
        add r1, r9
9:
        assert_size 8b, 9b, .Lpixel_bytes
    .endr
    ldr r4, [sp, #.Ljob + .Lgap]
    adds r0, r4
    ldr r4, [sp, #.Ljob + .Lrewind]
    adds r1, r4
    .if .Lsigned
        ldr r4, [sp, #.Ljob + .Lscales_end]
        cmp r10, r4
    .else
        cmp r10, r12
    .endif
    beq 7f

6:
    mov r4, r10
    ldm r4!, {{r2, r3, r6, r7}}
    lsrs r5, r3, #.Lfine_bits
    mov r8, r5
    lsls r3, #32 - .Lfine_bits
    lsrs r3, #32 - .Lfine_bits
    asrs r5, r6, #24
    bmi 7f
    mov r10, r4
    .if .Lsigned
        movs r4, #0
        mvns r4, r4
        lsls r4, r5
        mov lr, r4
        lsls r6, #8
        lsrs r6, #8
        ldr r4, [sp, #.Ljob + .Lentry]
        mov pc, r4
    .else
        mov pc, lr
    .endif

7:
    mov r0, r10
    restore

.endif
