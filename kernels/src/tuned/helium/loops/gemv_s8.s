// r0, r2 .. lr   the sums, which VMLADAVA wants in even registers
// r1             input
// r3             stream
// r5             output
// r7             channels left after this group
// r9             the loop over the depth, then a uniform scale
// r11            zero point
// q0 .. q3       spare
// q4 .. q7       the input's first chunks, if they are held

.set .Llimits, 36 + 16 * .Lheld
.set .Llane, 0

.macro dots input, bytes, sums:vararg
    .irp sum, \sums
        .if \bytes < 16 && .Llane >= .Lwhole_loads
            vpst
            vldrbt.8 q1, [r3], #\bytes
        .else
            vldrb.8 q1, [r3], #\bytes
        .endif
        .set .Llane, .Llane + 1
        vmladava.s8 \sum, \input, q1
    .endr
.endm

// The lanes of a short chunk's input are zero past its end, so its weights need no padding.
.macro chunk bytes, by
    .if \bytes < 16
        vpst
        advance vldrbt.8, q0, r1, \by
    .else
        advance vldrb.8, q0, r1, \by
    .endif
    .set .Llane, 0
    dots q0, \bytes, r0, r2, r4, r6
    .if .Lwide
        dots q0, \bytes, r8, r10, r12, lr
    .endif
.endm

.macro scale q, vector
    .if .Luniform
        vldrw.32 \q, [r9, #16 * \vector]
    .elseif \vector == 2
        vldrw.32 \q, [r3, #32]
    .else
        vldrw.32 \q, [r3], #16 * (1 + \vector * .Lgeneral)
    .endif
.endm

.macro requantize q
    .if .Lgeneral
        scale q3, 2
    .endif
    scale q2, 0
    multiply \q, q2, q3
    scale q2, 1
    round \q, q2, r0, q3
.endm

    push {{r4-r11, lr}}
    mov r5, r1
    mov r1, r0
    sub r7, r3, #.Lstored
    mov r3, r2
    .if .Lheld
        vpush {{d8-d15}}
        .irp q, q4, q5, q6, q7
            vldrb.8 \q, [r1], #16
        .endr
    .endif
    ldrsb r11, [sp, #.Llimits + .Llimits_zero_point]
    .if .Ltail < 16
        movs r0, #.Ltail
        vctp.8 r0
    .endif

2:  // Each group.
    .if .Lwide
        ldm r3!, {{r0, r2, r4, r6, r8, r10, r12, lr}}
    .else
        ldm r3!, {{r0, r2, r4, r6}}
    .endif
    .if .Lheld
        .irp q, q4, q5, q6, q7
            dots \q, 16, r0, r2, r4, r6, r8, r10, r12, lr
        .endr
    .endif
    repeat (.Lchunks-1-.Lheld), 5, r9, 3, chunk 16, 16
    chunk .Ltail, (.Ltail+16*.Lheld-.Ldepth)

    .if .Luniform
        ldr r9, [sp, #.Llimits + 4]
    .endif
    quad q0, r0, r2, r4, r6
    .if .Lrectified == 0
        movs r0, #1
    .endif
    requantize q0
    vqmovnb.s32 q0, q0
    .if .Lwide
        quad q1, r8, r10, r12, lr
        requantize q1
        vqmovnt.s32 q0, q1
    .endif
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    limit q0, q1, r0

    .if .Lstored < 4
        store_few q0, r5, .Lstored, r0
    .else
        .if .Lwide
            vstrb.16 q0, [r5], #8
        .else
            vstrb.32 q0, [r5], #4
        .endif
        subs r7, #.Lstored
        bge 2b
        // Any channels that remain take one more group, stepped back to end with them.
        add r5, r7
        cmn r7, #.Lstored
        mov.w r7, #0
        bne 2b
    .endif
    .if .Lheld
        vpop {{d8-d15}}
    .endif
    pop {{r4-r11, pc}}

.irp name, dots, chunk, scale, requantize
    .purgem \name
.endr
