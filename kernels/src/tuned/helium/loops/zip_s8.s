// r0, r1      the next inputs
// r2          the next output
// r3          the length of a row
// r4, r5      the zero points
// r6, r7      the right input's fraction and shift
// r8, r9      the same for the result
// r10         the output's zero point
// r11         1, for signs
// r12         rows left
// q0, q1      values
// q2, q3      the least and the greatest output

// A column's element goes to every lane.
.macro take q, pointer, is_column
    .if \is_column
        .if .Lsize == 1
            ldrsb r3, [\pointer]
        .else
            ldrsh r3, [\pointer]
        .endif
        vdup.32 \q, r3
    .elseif .Ldifference
        vldrw.32 \q, [\pointer], #16
    .elseif .Lsize == 1
        vldrb.s32 \q, [\pointer], #4
    .else
        vldrh.s32 \q, [\pointer], #8
    .endif
.endm

.macro centre q, zero_point
    .if .Lsize == 1
        vsub.i32 \q, \q, \zero_point
    .endif
.endm

// lr holds the elements by which a last short vector has overshot.
.macro end_row pointer, size, is_row, is_column
    .if \is_column
        adds \pointer, #\size
    .else
        sub \pointer, \pointer, lr, lsl #\size / 2
    .endif
    .if \is_row
        sub \pointer, \pointer, r3, lsl #\size / 2
    .endif
.endm

    push {{r3-r11, lr}}
    ldr r12, [sp, #44]
    ldm r12, {{r4-r12}}
    vdup.32 q2, r11
    vdup.32 q3, r12
    mov r11, #1
    ldr r12, [sp, #40]
1:  dlstp.32 lr, r3
2:  take q1, r1, .Lright_is_column
    .if .Ldifference
        take q0, r0, .Lleft_is_column
        vsub.i32 q0, q0, q1
        centre q0, r4
    .elseif .Lproduct
        centre q1, r5
        take q0, r0, .Lleft_is_column
        centre q0, r4
        vmul.i32 q0, q0, q1
    .else
        centre q1, r5
        take q0, r0, .Lleft_is_column
        vshl.i32 q1, q1, #.Lheadroom
        vqrdmulh.s32 q1, q1, r6
        centre q0, r4
        vqdmlah.s32 q1, q1, r11
        vshl.i32 q0, q0, #.Lheadroom - 1
        vrshl.s32 q1, r7
        .if .Lsum
            vadd.i32 q0, q0, q1
        .else
            vsub.i32 q0, q0, q1
            vmul.i32 q0, q0, q0
        .endif
    .endif
    vqrdmulh.s32 q0, q0, r8
    .if .Lsum || .Lproduct || .Ldifference
        vqdmlah.s32 q0, q0, r11
    .endif
    vrshl.s32 q0, r9
    .if .Lsize == 1
        vadd.i32 q0, q0, r10
    .endif
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    .if .Lsize == 1
        vstrb.32 q0, [r2], #4
    .else
        vstrh.32 q0, [r2], #8
    .endif
    letp lr, 2b
    ldr r3, [sp]
    rsb lr, r3, #0
    and lr, #3
    end_row r0, .Linput_size, .Lleft_is_row, .Lleft_is_column
    end_row r1, .Linput_size, .Lright_is_row, .Lright_is_column
    end_row r2, .Lsize, 0, 0
    subs r12, #1
    bne 1b
    pop {{r3-r11, pc}}

.irp name, take, centre, end_row
    .purgem \name
.endr
