// r0             the input
// r1             the output
// r2 to r4       the outer weights of each column
// r5, r6         the middle row's weights, and the rounding
// r7             the multiplier
// r8             the starting sum
// r9, r10        sums
// r11, r12, lr   a column of inputs

.set .Lslot_loop_end, 0
.set .Lslot_records, 4
.set .Lslot_below, 48
.set .Lslot_rewinds, 52

.macro zero_points
    .if .Linput_zero_point < 0
        mvn lr, #(-1 - .Linput_zero_point) * 0x10001
    .else
        mov lr, #.Linput_zero_point * 0x10001
    .endif
.endm

// Leaves a column's outer inputs in lr and its middle one in r12.
.macro load
    .set .Lin_padding, .Lcolumn < .Lpadding || .Lcolumn >= .Lpadding + .Linputs
    .if .Lin_padding
        zero_points
    .else
        .set .Lnear, (.Lcolumn - .Lpadding) * .Lpixel_bytes - .Linput_moved
        .if .Lnear > 4095
            advance r0, .Lnear
            .set .Linput_moved, .Linput_moved + .Lnear
            .set .Lnear, 0
        .endif
        .if .Lwhole
            far lr, 2, point
            far r12, 1, point
            get r11, [r0, #.Lnear]
            far lr, 2, load
            far r12, 1, load
        .else
            far lr, 1, point
            get r11, [r0, #.Lnear]
            far lr, 1, load
        .endif
        pkhbt lr, r11, lr, lsl #16
    .endif
.endm

// A row beyond the reach of an offset has its address worked out ahead of the loads.
.macro far value, row, stage
    .set .Lfar, .Lnear + \row * .Lpitch
    .ifc \stage, point
        .if .Lfar > 4095
            add \value, r0, #(.Lfar & ~4095)
        .endif
    .else
        .if .Lfar > 4095
            get \value, [\value, #(.Lfar & 4095)]
        .else
            get \value, [r0, #.Lfar]
        .endif
    .endif
.endm

.macro products sum, start, outer, half, middle
    smlad \sum, lr, \outer, \start
    .if .Lwhole && .Lin_padding
        smlab\half \sum, lr, \middle, \sum
    .elseif .Lwhole
        smlab\half \sum, r12, \middle, \sum
    .endif
.endm

.macro finish sum
    products \sum, \sum, r4, t, r6
    .set .Lout, (.Lcolumn - 2) / .Lstride * .Loutput_step - .Loutput_moved
    .if .Lout > 4095
        advance r1, .Lout
        .set .Loutput_moved, .Loutput_moved + .Lout
        .set .Lout, 0
    .endif
    .if .Lsize == 2
        smmulr \sum, \sum, r7
        narrow \sum
    .elseif .Lshift
        smmla \sum, \sum, r7, r6
        saturate .Lshift, \sum
    .else
        smmlar \sum, \sum, r7, \sum
        .if .Lsigned
            add \sum, \sum, \sum, asr #31
        .endif
        asr \sum, \sum, r6
        advance \sum, 2 * .Loutput_zero_point + 1
        ssat \sum, #8, \sum, asr #1
    .endif
    put \sum, [r1, #.Lout]
.endm

// `this` is the sum of the windows that end and begin at this column.
.macro uses this, other
    .if .Lcolumn % .Lstride == 0 && .Lcolumn >= 2
        finish \this
    .endif
    .if (.Lcolumn + 1) % .Lstride == 0 && .Lcolumn >= 1 && .Lcolumn < .Lcolumns - 1
        products \other, \other, r3, t, r5
    .endif
    .if .Lcolumn % .Lstride == 0 && .Lcolumn < .Lcolumns - 2
        products \this, r8, r2, b, r5
    .endif
.endm

.macro columns count
    .rept \count
        load
        .if .Lcolumn % 2
            uses r10, r9
        .else
            uses r9, r10
        .endif
        .set .Lcolumn, .Lcolumn + 1
    .endr
.endm

    push {{r1-r11, lr}}
2:  // Each channel.
    ldm r2!, {{r3, r5-r8}}
    str r2, [sp, #.Lslot_records]
    sxtb16 r2, r3
    sxtb16 r3, r3, ror #8
    sxtb16 r4, r5
    sxtb16 r5, r5, ror #8
    // The missing row goes into the bias, and the middle one takes its place in the pairs.
    .if .Ltop
        zero_points
        .irp outer, r2, r3, r4
            smlabb r8, lr, \outer, r8
        .endr
        pkhbt r2, r5, r2
        pkhtb r3, r3, r5, asr #16
        pkhtb r4, r4, r6, asr #16
    .elseif .Lbottom
        zero_points
        .irp outer, r2, r3, r4
            smlabt r8, lr, \outer, r8
        .endr
        pkhbt r2, r2, r5, lsl #16
        pkhbt r3, r3, r5
        pkhbt r4, r4, r6
    .endif

4:  // Each row.
    .set .Lcolumn, 0
    .set .Linput_moved, 0
    .set .Loutput_moved, 0
    columns 2
    .if .Lpasses
        .set .Lhead_moved, .Linput_moved
        mov r11, r1
        advance r11, .Lpasses * .Lbody / .Lstride * .Loutput_step
        str r11, [sp, #.Lslot_loop_end]
        .p2align 2
3:
        columns .Lbody
        advance r0, .Lbody * .Lpixel_bytes + .Lhead_moved - .Linput_moved
        advance r1, .Lbody / .Lstride * .Loutput_step - .Loutput_moved
        ldr r11, [sp, #.Lslot_loop_end]
        cmp r1, r11
        bne 3b
        .set .Lcolumn, 2 + .Lpasses * .Lbody
        .set .Linput_moved, .Lhead_moved + .Lpasses * .Lbody * .Lpixel_bytes
        .set .Loutput_moved, .Lpasses * .Lbody / .Lstride * .Loutput_step
    .endif
    columns .Lrest
    .if .Lrow_step
        ldr r11, [sp, #.Lslot_below]
        advance r0, .Lrow_step - .Linput_moved
        advance r1, .Loutputs * .Loutput_step - .Loutput_moved
        cmp r1, r11
        blo 4b
        load_pair r2, r3, sp, .Lslot_records
        load_pair r11, r12, sp, .Lslot_rewinds
        sub r0, r11
        sub r1, r12
    .else
        load_pair r2, r3, sp, .Lslot_records
        advance r0, .Lsize - .Linput_moved
        advance r1, .Lchannel_step - .Loutput_moved
    .endif
    cmp r2, r3
    bne 2b
    pop {{r1-r11, pc}}

.irp name, zero_points, load, far, products, finish, uses, columns
    .purgem \name
.endr
