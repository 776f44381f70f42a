// r0, r1      the next inputs
// r2          the next output
// r3          the end of the row, less three outputs while there are four to go
// r4, r5      what the zero points take off the inputs
// r6 to r8    the right input's fraction, rounding term and shift
// r9 to r11   the same for the result
// r12, lr     values

.set .Lslot_length, 0
.set .Lslot_rows, 40
.set .Lslot_terms, 44

.macro take value, pointer, is_column, index
    get \value, [\pointer, #.Lsize * \index * (1 - \is_column)]
.endm

// Leaves twice the result in r12.
.macro combine index
    take r12, r1, .Lright_is_column, \index
    .if .Lproduct
        take lr, r0, .Lleft_is_column, \index
        .if .Lsize == 1
            sub r12, r5
            rsb lr, r4, lr, lsl #1
            mul r12, lr, r12
        .else
            mul r12, lr, r12
            qadd r12, r12, r12
        .endif
    .else
        rsb r12, r5, r12, lsl #.Lheadroom + 1
        add lr, r7, r12, asr #31
        smmlar r12, r12, r6, lr
        take lr, r0, .Lleft_is_column, \index
        asr r12, r12, r8
        .if .Lsize == 1
            sub r12, r4
        .endif
        .if .Lsum
            add r12, r12, lr, lsl #.Lheadroom - 1
        .else
            sub r12, r12, lr, lsl #.Lheadroom - 1
            mul r12, r12, r12
        .endif
        add r12, r12
    .endif
.endm

.macro elements count
    .set .Lindex, 0
    .rept \count
        combine .Lindex
        .if .Lsum || .Lproduct
            add lr, r10, r12, asr #31
            smmlar r12, r12, r9, lr
        .else
            smmlar r12, r12, r9, r10
        .endif
        asr r12, r12, r11
        narrow r12
        put r12, [r2, #.Lsize * .Lindex]
        .set .Lindex, .Lindex + 1
    .endr
    advance r0, \count*.Lsize*(1-.Lleft_is_column)
    advance r1, \count*.Lsize*(1-.Lright_is_column)
    adds r2, #\count * .Lsize
    cmp r2, r3
.endm

.macro end_row pointer, is_row, is_column
    .if \is_row
        sub \pointer, \pointer, r12, lsl #.Lsize / 2
    .elseif \is_column
        adds \pointer, #.Lsize
    .endif
.endm

    push {{r3-r11, lr}}
    ldr r12, [sp, #.Lslot_terms]
    ldm r12, {{r4-r7, r9, r11, r12}}
    negs r8, r7
    negs r11, r11
    movs r7, #1
    add r10, r7, r12, lsl #1
    lsl r7, r7, r8
    lsl r10, r10, r11
    lsrs r7, #1
    asr r10, r10, #1
    .if .Lproduct
        lsls r4, #1
    .else
        lsls r4, #.Lheadroom - 1
        lsls r5, #.Lheadroom + 1
        .if !.Lsum
            negs r4, r4
        .endif
    .endif
    mov r12, r3
1:  // Each row.
    add r3, r2, r12, lsl #.Lsize - 1
    subs r3, #3 * .Lsize
    cmp r12, #4
    blo 3f
    .p2align 2
2:
    elements 4
    // Unlike a comparison's carry, the sign of the difference is right at any address.
    bmi 2b
3:
    adds r3, #3 * .Lsize
    cmp r2, r3
    beq 5f
4:
    elements 1
    bne 4b
5:
    ldr r12, [sp, #.Lslot_length]
    ldr lr, [sp, #.Lslot_rows]
    end_row r0, .Lleft_is_row, .Lleft_is_column
    end_row r1, .Lright_is_row, .Lright_is_column
    subs lr, #1
    str lr, [sp, #.Lslot_rows]
    bne 1b
    pop {{r3-r11, pc}}

.irp name, take, combine, elements, end_row
    .purgem \name
.endr
