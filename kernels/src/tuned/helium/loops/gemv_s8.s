// r0, r2 .. lr   the sums, which VMLADAVA wants in even registers
// r1             the input's chunks that are not held
// r3             weights
// r5             output
// r7             channels left after this group
// r9             zero point, and the loop over the depth
// r11            constants
// q0, q1         inputs and weights, then sums
// q2, q3         scales and spare, unless they are held
// q7 downwards   the input's first chunks, held for all groups
//
// Only the first chunk may be short. Its lanes are zero past its end, so its weights need no padding.

.set .Lscale, 36 + 64 + 4
.set .Llimits, .Lscale + 12
.set .Llooped, .Lchunks - .Lheld >= 2 * .Lunroll
// The forms that can take a uniform scale from core registers.
.set .Lby_scalar, .Luniform && .Lgeneral == 0 && .Lonce == 0

// The products of two channels, whose weights may share their bytes.
.macro two operation, input, bytes, a, b
    .if .Lhalfwords
        .irp sum, \a, \b
            vldrb.s16 q1, [r3], #\bytes / 2
            \operation\().s16 \sum, \input, q1
        .endr
    .elseif .Lnibbles == 0
        .irp sum, \a, \b
            vldrb.8 q1, [r3], #\bytes
            \operation\().s8 \sum, \input, q1
        .endr
    .else
        .if .Lsummed
            vldrb.8 q1, [r3], #\bytes
        .else
            vldrb.8 q1, [r3]
            vshr.s8 q1, q1, #4
        .endif
        \operation\().s8 \a, \input, q1
        .if .Lsummed == 0
            vldrb.8 q1, [r3], #\bytes
        .endif
        vshl.i8 q1, q1, #4
        \operation\().s8 \b, \input, q1
    .endif
.endm

.macro dots operation, input, bytes
    two \operation, \input, \bytes, r0, r2
    two \operation, \input, \bytes, r4, r6
    .if .Lwide
        two \operation, \input, \bytes, r8, r10
        two \operation, \input, \bytes, r12, lr
    .endif
.endm

.macro chunk by
    advance vldrb.8, q0, r1, \by
    dots vmladava, q0, 16
.endm

// Moves four sums to a vector. Those of nibbles do not have their biases yet.
.macro gather q, a, b, c, d
    separate \a, \b
    separate \c, \d
    quad \q, \a, \b, \c, \d
    .if .Lnibbles
        vldrw.32 q2, [r11], #16
        vshr.s32 \q, \q, #4
        vadd.i32 \q, \q, q2
    .endif
.endm

.macro scale vector, r
    .if .Luniform
        vdup.32 q2, \r
    .elseif \vector == 2
        vldrw.32 q2, [r11, #32]
    .else
        vldrw.32 q2, [r11], #16 * (1 + \vector * .Lgeneral)
    .endif
.endm

.macro requantize q
    .if .Lgeneral
        scale 2, r6
        vshl.s32 \q, \q, q2
    .endif
    scale 0, r2
    multiply \q, q2
    .if .Lgeneral || .Lonce == 0
        scale 1, r4
        round \q, q2, r0, q3
    .endif
.endm

.macro by_scalar q
    vqrdmulh.s32 \q, \q, r2
    .if .Lsigned
        vqdmlah.s32 \q, \q, r0
    .endif
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    ldr r7, [sp, #.Lscale - 4]
    mov r5, r1
    mov r11, r3
    mov r3, r2
    .if .Lfirst < 16
        movs r1, #.Lfirst
        vctp.8 r1
        vpst
        vldrbt.8 q7, [r0], #.Lfirst
    .else
        vldrb.8 q7, [r0], #16
    .endif
    subs r7, #.Lstored
    .irp q, 6, 5, 4, 3, 2
        .if 7 - \q < .Lheld
            vldrb.8 q\q, [r0], #16
        .endif
    .endr
    mov r1, r0
    .if .Llooped == 0 && .Lhalfwords == 0
        ldrsh r9, [sp, #.Llimits + .Llimits_zero_point]
    .endif

2:  // Each group.
    .if .Lnibbles
        dots vmladav, q7, .Lfirst
    .else
        .if .Lwide
            ldm r11!, {{r0, r2, r4, r6, r8, r10, r12, lr}}
        .else
            ldm r11!, {{r0, r2, r4, r6}}
        .endif
        dots vmladava, q7, .Lfirst
    .endif
    .irp q, 6, 5, 4, 3, 2
        .if 7 - \q < .Lheld
            dots vmladava, q\q, 16
        .endif
    .endr
    .if .Llooped
        repeat (.Lchunks-.Lheld), .Lunroll, r9, 3, chunk 16
        offset r1, r1, (16*(.Lheld-.Lchunks))
        ldrsh r9, [sp, #.Llimits + .Llimits_zero_point]
    .elseif .Lchunks > .Lheld
        .rept .Lchunks - .Lheld - 1
            chunk 16
        .endr
        chunk (16*(.Lheld+1-.Lchunks))
    .endif

    gather q0, r0, r2, r4, r6
    .if .Luniform
        ldrd r2, r4, [sp, #.Lscale + .Lscale_fraction]
        .if .Lgeneral
            ldr r6, [sp, #.Lscale + .Lscale_left]
        .endif
    .endif
    .if .Lrectified == 0 && .Lonce == 0
        movs r0, #1
    .endif
    .if .Lby_scalar && .Lwide
        by_scalar q0
        gather q1, r8, r10, r12, lr
        vrshl.s32 q0, r4
        by_scalar q1
        vqmovnb.s32 q0, q0
        vrshl.s32 q1, r4
    .elseif .Lby_scalar
        by_scalar q0
        vrshl.s32 q0, r4
        vqmovnb.s32 q0, q0
    .elseif .Lwide
        gather q1, r8, r10, r12, lr
        requantize q0
        requantize q1
        vqmovnb.s32 q0, q0
    .else
        requantize q0
        vqmovnb.s32 q0, q0
    .endif
    .if .Lstored >= 4
        subs r7, #.Lstored
    .endif
    .if .Lwide
        vqmovnt.s32 q0, q1
    .endif
    .if .Lhalfwords == 0
        vqadd.s16 q0, q0, r9
        vqmovnb.s16 q0, q0
    .endif
    limit q0, q1, r0

    .if .Lwide == 0
        store_quad q0, r5, (4+4*.Lhalfwords), .Lstored, r0
    .elseif .Lhalfwords
        vstrb.8 q0, [r5], #16
    .else
        vstrb.16 q0, [r5], #8
    .endif
    .if .Lstored >= 4
        bge 2b
        // Any channels that remain take one more group, stepped back to end with them.
        add r5, r5, r7, lsl #.Lhalfwords
        cmn r7, #.Lstored
        mov.w r7, #0
        bne 2b
    .endif
    vpop {{d8-d15}}
    pop {{r4-r11, pc}}

.irp name, two, dots, chunk, gather, scale, requantize, by_scalar
    .purgem \name
.endr
