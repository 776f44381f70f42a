// Four channels at a time. Words are loaded wherever they lie.
//
// r1, r2      the inputs and the weights of a row
// r3          the zero point, negated, in both halves
// r4          the step
// r5          the offset of a tap, going backwards
// r6, r7      a word of values and one of weights
// r0, r12     half of each
// r8 to r11   sums
// lr          the rows that are left
use_dsp

.macro tap offset:vararg
    ldr r6, [r1, \offset]
    ldr r7, [r2, \offset]
    sxtab16 r12, r3, r6
    sxtb16 r0, r7
    smlabb r8, r12, r0, r8
    smlatt r10, r12, r0, r10
    sxtab16 r12, r3, r6, ror #8
    sxtb16 r0, r7, ror #8
    smlabb r9, r12, r0, r9
    smlatt r11, r12, r0, r11
.endm

    enter
    field r3, .Lzero_point
    field r4, .Lstep
    field r5, .Lcolumns
    negs r3, r3
    pkhbt r3, r3, r3, lsl #16
    subs r5, #1
    muls r5, r4, r5
    keep r5, .Lcolumns
    .if .Lthree
        field r5, .Linput_row
    .endif
1:  // Each pixel.
    field r0, .Lfrom
    field r7, .Lfrom_step
    field r1, .Linput
    field r6, .Lpixel_step
    field r2, .Lweights
    field lr, .Lrows
    ldm r0, {{r8-r11}}
    add r0, r7
    add r6, r1
    keep r0, .Lfrom
    keep r6, .Linput
2:
    .if .Lthree
        tap #0
        tap r4
        tap r4, lsl #1
        field r7, .Lweight_row
        add r1, r5
    .else
        field r5, .Lcolumns
3:      tap r5
        subs r5, r4
        bcs 3b
        field r6, .Linput_row
        field r7, .Lweight_row
        add r1, r6
    .endif
    add r2, r7
    subs lr, #1
    bne 2b
    field r0, .Lsums
    field r1, .Lsums_end
    stm r0, {{r8-r11}}
    adds r0, #.Lpixel_bytes
    keep r0, .Lsums
    cmp r0, r1
    bne 1b
    leave

.purgem tap
