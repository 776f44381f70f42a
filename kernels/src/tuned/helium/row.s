// One input vector times groups of four or eight channels.
//
//   r0, r2 .. lr  the sums, which VMLADAVA wants in even registers
//   r1  input     r3  stream     r5  output     r7  channels left after this group
//   r9  loop over the depth, then a uniform scale      r11 zero point
//   q0 .. q3  spare     q4 .. q7  with eight channels, the input's first chunks
.set .Lform, {form}
.set .Lwide, {stored} == 8
.set .Lchunks, ({depth} + 15) / 16
.set .Ltail, {depth} - 16 * (.Lchunks - 1)
.set .Lheld, 0
.if .Lwide && .Lchunks > 4
    .set .Lheld, 4
.endif
.set .Llimits, 36 + 16 * .Lheld

.macro DOTS input, bytes, sums:vararg
    .irp sum, \sums
        vldrb.8 q1, [r3], #\bytes
        vmladava.s8 \sum, \input, q1
    .endr
.endm

// The lanes of a short chunk's input are zero past its end, so its weights need no padding.
.macro CHUNK bytes, by
    .if \bytes < 16
        vpst
        ADVANCE vldrbt.8, q0, r1, \by
    .else
        ADVANCE vldrb.8, q0, r1, \by
    .endif
    DOTS q0, \bytes, r0, r2, r4, r6
    .if .Lwide
        DOTS q0, \bytes, r8, r10, r12, lr
    .endif
.endm

.macro SCALE q, vector
    .if {uniform}
        vldrw.32 \q, [r9, #16 * \vector]
    .elseif \vector == 2
        vldrw.32 \q, [r3, #32]
    .else
        vldrw.32 \q, [r3], #16 * (1 + \vector * (.Lform / .Lgeneral))
    .endif
.endm

.macro RESCALE q
    .if .Lform == .Lgeneral
        SCALE q3, 2
    .endif
    SCALE q2, 0
    MULTIPLY \q, q2, q3
    SCALE q2, 1
    ROUND \q, q2, r0, q3
.endm

    push {{r4-r11, lr}}
    mov r5, r1
    mov r1, r0
    sub r7, r3, #{stored}
    mov r3, r2
    .if .Lheld
        vpush {{d8-d15}}
        .irp q, q4, q5, q6, q7
            vldrb.8 \q, [r1], #16
        .endr
    .endif
    ldrsb r11, [sp, #.Llimits]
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
            DOTS \q, 16, r0, r2, r4, r6, r8, r10, r12, lr
        .endr
    .endif
    TIMES (.Lchunks-1-.Lheld), 5, r9, 3, CHUNK 16, 16
    CHUNK .Ltail, (.Ltail+16*.Lheld-{depth})

    .if {uniform}
        ldr r9, [sp, #.Llimits + 4]
    .endif
    QUAD q0, r0, r2, r4, r6
    .if .Lform != .Lrectified
        movs r0, #1
    .endif
    RESCALE q0
    vqmovnb.s32 q0, q0
    .if .Lwide
        QUAD q1, r8, r10, r12, lr
        RESCALE q1
        vqmovnt.s32 q0, q1
    .endif
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    LIMIT q0, q1, r0, .Llimits

    .if {stored} < 4
        STORE_FEW q0, r5, {stored}, r0
    .else
        .if .Lwide
            vstrb.16 q0, [r5], #8
        .else
            vstrb.32 q0, [r5], #4
        .endif
        subs r7, #{stored}
        bge 2b
        // Any channels that remain take one more group, stepped back to end with them.
        add r5, r7
        cmn r7, #{stored}
        mov.w r7, #0
        bne 2b
    .endif
    .if .Lheld
        vpop {{d8-d15}}
    .endif
    pop {{r4-r11, pc}}

.purgem DOTS
.purgem CHUNK
.purgem SCALE
.purgem RESCALE
