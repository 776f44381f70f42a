// Four channels at a time.
//
// r0, r5      the rows and the columns that are left
// r1, r2      the next inputs and weights
// r3          the zero point
// r4          the step
// r6, r7      a value and a weight
// r8 to r11   sums
// r12, lr     from the end of a row to the next, in the input and in the weights

.macro product sum, lane
    .if .Lthumb2
        ldrsb r6, [r1, #\lane]
        ldrsb r7, [r2, #\lane]
    .else
        ldrb r6, [r1, #\lane]
        ldrb r7, [r2, #\lane]
        sxtb r6, r6
        sxtb r7, r7
    .endif
    subs r6, r6, r3
    muls r6, r7, r6
    add \sum, r6
.endm

.macro skip register, offset
    field r6, \offset
    subs r6, r6, r5
    mov \register, r6
.endm

    enter
    field r3, .Lzero_point
    field r4, .Lstep
    field r5, .Lcolumns
    muls r5, r4, r5
    skip r12, .Linput_row
    skip lr, .Lweight_row
1:  // Each pixel.
    field r0, .Lfrom
    field r1, .Lfrom_step
    adds r1, r1, r0
    keep r1, .Lfrom
    ldm r0!, {{r1, r2, r6, r7}}
    mov r8, r1
    mov r9, r2
    mov r10, r6
    mov r11, r7
    field r1, .Linput
    field r6, .Lpixel_step
    field r2, .Lweights
    field r0, .Lrows
    adds r6, r6, r1
    keep r6, .Linput
2:  field r5, .Lcolumns
3:  product r8, 0
    product r9, 1
    product r10, 2
    product r11, 3
    adds r1, r1, r4
    adds r2, r2, r4
    subs r5, #1
    bne 3b
    add r1, r12
    add r2, lr
    subs r0, #1
    bne 2b
    field r0, .Lsums
    field r5, .Lsums_end
    mov r1, r8
    mov r2, r9
    mov r6, r10
    mov r7, r11
    stm r0!, {{r1, r2, r6, r7}}
    adds r0, #.Lpixel_bytes - 16
    keep r0, .Lsums
    cmp r0, r5
    bne 1b
    leave

.purgem product
.purgem skip
