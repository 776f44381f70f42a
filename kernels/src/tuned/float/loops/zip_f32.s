// r0, r1       the next inputs
// r2           the next output
// r3           the length of a row
// r12          the rows left
// lr           the elements left in the row
// r8 to r11    for the FPU's clamp; Helium's bounds are in q2 and q3
// q0, q1       the inputs, which are s0 to s3 and s4 to s7

.macro combine operation, count
    .if .Lhelium
        op3 \operation, q, .Lresult, 0, 1
    .else
        .irp index, 0, 1, 2, 3
            .if \index < \count
                op3 \operation, s, 4 * .Lresult + \index, \index * (1 - .Lleft_is_column), 4 + \index * (1 - .Lright_is_column)
            .endif
        .endr
    .endif
.endm

.macro load_side side, is_column, count
    .if !\is_column && .Lhelium
        vldrw.32 q\side, [r\side], #16
    .elseif !\is_column
        load r\side, 4 * \side, \count
    .endif
.endm

.macro elements count
    load_side 0, .Lleft_is_column, \count
    load_side 1, .Lright_is_column, \count
    .if .Ladds
        combine vadd.f32, \count
    .elseif .Lmultiplies
        combine vmul.f32, \count
    .else
        combine vsub.f32, \count
    .endif
    .if .Lhelium
        .if .Lsquares
            op3 vmul.f32, q, .Lresult, .Lresult, .Lresult
        .endif
        clamp_vector .Lresult, 2
        op1 vstrw.32, q, .Lresult, [r2], #16
    .else
        .if .Lsquares
            each vmul.f32, \count, 4 * .Lresult, 4 * .Lresult, 4 * .Lresult
        .endif
        store_scalars r2, 0, 4 * .Lresult, \count, 1
        adds r2, #4 * \count
    .endif
.endm

.macro start_side side, is_column
    .if \is_column && .Lhelium
        ldr r4, [r\side], #4
        vdup.32 q\side, r4
    .elseif \is_column
        load r\side, 4 * \side, 1
    .endif
.endm

// r4 holds the elements by which a last short vector has overshot.
.macro end_side side, is_column, is_row
    .if !\is_column && .Lhelium
        sub r\side, r\side, r4, lsl #2
    .endif
    .if \is_row
        sub r\side, r\side, r3, lsl #2
    .endif
.endm

// The results replace an input that is loaded again.
.set .Lresult, .Lleft_is_column

    push {{r4-r11, lr}}
    ldr r12, [sp, #36]
    .if .Lhelium
        prepare_vector_clamp 2
    .else
        prepare_clamp
    .endif
1:  start_side 0, .Lleft_is_column
    start_side 1, .Lright_is_column
    .if .Lhelium
        dlstp.32 lr, r3
2:      elements 4
        letp lr, 2b
        negs r4, r3
        and r4, #3
        end_side 2, 0, 0
    .else
        subs lr, r3, #4
        blo 3f
        .p2align 2
2:      elements 4
        subs lr, #4
        bhs 2b
3:      adds lr, #4
        beq 5f
4:      elements 1
        subs lr, #1
        bne 4b
5:
    .endif
    end_side 0, .Lleft_is_column, .Lleft_is_row
    end_side 1, .Lright_is_column, .Lright_is_row
    subs r12, #1
    bne 1b
    pop {{r4-r11, pc}}

.irp name, combine, load_side, elements, start_side, end_side
    .purgem \name
.endr
