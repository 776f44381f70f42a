// r10      output
// lr       groups left
// sp       the scan's address, then a copy of `Work`
// others   as for `group`
//
// Pixels, a `group` of channels at a time. Each tap has an address, which in the padding is that of
// a pixel of zero points, so edges need no arithmetic of their own.

// r0 is a tap's offset, r2 the next row's, r7 and r8 the steps, and r9 the entry.
.macro tap_offset
    str r0, [r9], #4
    add r0, r7
.endm

.macro row_offsets
    mov r0, r2
    add r2, r8
    repeat .Lcolumns, 4, r3, 1, tap_offset
.endm

// The addresses of four taps of the row at y = lr. q0 holds them for y = 0, q3 the padding's, and
// the predicate the taps that are beside the image.
.macro row_addresses
    vmov q1, q3
    cmp lr, r3
    bhs 1f
    vadd.i32 q1, q0, lr
    vpsel q1, q3, q1
1:  advance vstrw.32, q1, r9, (4*.Lcolumns)
    add lr, r8
.endm

// Points the entry at r9 to a copy of the pixel at r4 + y, with zero points on both sides.
.macro half_tap
    add r7, r7, r6, lsl #1
    cmp r1, r3
    bhs 6f
    adds r2, r7, r0
    str r2, [r9]
    adds r2, r4, r1
    mov r12, r7
    dlstp.8 lr, r6
1:  vldrb.8 q0, [r2], #16
    vstrb.8 q0, [r12], #16
    letp lr, 1b
6:  add r1, r8
    addw r9, r9, #4 * .Lcolumns
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    mov r10, r1
    ldm r2, {{r1-r9}}
    push {{r0-r9}}
    ldr r1, [r0, #.Lscan_zero_point]
    vdup.8 q0, r1
    .if .Ltwo_pixels
        movw r1, #.Lrows + 1
        muls r7, r1, r7
    .endif
    dlstp.8 lr, r7
1:  vstrb.8 q0, [r6], #16
    letp lr, 1b
    .if .Ltabled
        // Away from the edges every window has the same offsets.
        offset r9, r5, .Loffsets
        ldrd r7, r8, [r0, #.Lscan_column_step]
        movs r2, #0
        repeat .Lrows, 1, r4, 2, row_offsets
    .endif
    mov r11, #1 << 15
    ldrsh r12, [sp, #.Llimits + .Llimits_zero_point]

2:  // Each pixel. The scan moves on first, while its fields are in registers.
    ldr r9, [sp]
    ldm r9, {{r0-r8}}
    add r2, r0
    cmp r2, r3
    beq 8f
    str r2, [r9, #.Lscan_x]
3:  add r3, r0, r1
    cmp r0, r5
    it lo
    cmplo r3, r6
    bhs 9f
    .if .Ltabled
        add r8, r4, r3
        ldr r5, [sp, #.Ltable]
        offset r5, r5, .Loffsets
    .else
        add r0, r4, r3
        mov r9, r7
        .irp tap, 1, 2, 3, 4, 5, 6, 7, 8
            .irp from, 0, 1, 2, 3, 4, 5, 6, 7
                .if \tap < .Ltaps && \tap % .Lcolumns && \from == \tap - 1
                    add r\tap, r\from, r9
                .elseif \tap < .Ltaps && \tap % .Lcolumns == 0 && \from == \tap - .Lcolumns
                    add r\tap, r\from, r8
                .endif
            .endr
        .endr
    .endif
4:  ldrd stream, lr, [sp, #.Lstream]
    .if .Lwide == 0
        mov output, r10
    .elseif .Lsharing == 2
        mov r4, #0x01010101
    .endif

5:  group
    le lr, 5b
    .if .Loverlap
        // The channels that remain take one more group, stepped back to end with them.
        ldr lr, [sp, #.Lstream_end]
        cmp stream, lr
        beq 1f
        .irp tap, 0, 1, 2, 3, 4, 5, 6, 7, 8
            .if (.Ltabled == 0 && \tap < .Ltaps) || (.Ltabled && \tap == 8)
                subs r\tap, #.Loverlap >> .Lsharing
            .endif
        .endr
        sub output, #.Loverlap
        mov lr, #1
        b 5b
    .endif
1:  ldr r0, [sp, #.Loutput_end]
    .if .Lwide == 0
        mov r10, output
    .endif
    cmp r10, r0
    bne 2b
    add sp, #.Lframe
    vpop {{d8-d15}}
    pop {{r4-r11, pc}}

8:  // The last pixel of a row.
    ldrd r2, r3, [r9, #.Lscan_left]
    add r3, r1
    strd r2, r3, [r9, #.Lscan_x]
    b 3b

9:  // A window at an edge. Its columns go four at a time from last to first, so that the spill of
    // the last is overwritten.
    //   r0  x     r1  y     r2  the first x that is too large     r3  y_end     r4  input
    //   r5  table     r6  column     r7, r8  steps
    ldrd r2, r3, [r9, #.Lscan_row_bytes]
    ldrd r5, r6, [sp, #.Ltable]
    vdup.32 q3, r6
    ldr r6, [sp, #.Linputs]
    vdup.32 q2, r7
    subs r6, #1
    subs r2, r6
    it lo
    movlo r2, #0
    movw r6, #(.Lcolumns - 1) & ~3
6:  add r9, r5, r6, lsl #2
    vidup.u32 q0, r6, #1
    vmlas.u32 q0, q2, r0
    vcmp.u32 cs, q0, r2
    mov lr, r1
    vadd.i32 q0, q0, r4
    repeat .Lrows, 4, r11, 7, row_addresses
    .if .Lcolumns > 4
        subs r6, #8
        bpl 6b
    .endif

    .if .Ltwo_pixels
        // One column of taps may have just one of its two pixels in the image.
        //   r2  the x of a row's last pixel     r6  the bytes of a pixel     r9  the column's entry
        ldr r2, [sp]
        ldr r2, [r2, #.Lscan_row_bytes]
        ldr r6, [sp, #.Linputs]
        lsrs r6, #1
        subs r2, r6
        blo 0f
        mov r9, r5
        movw lr, #.Lcolumns
1:      cmn r0, r6
        beq 6f
        cmp r0, r2
        beq 7f
        add r0, r7
        add r9, #4
        le lr, 1b
        b 0f
7:      add r4, r2
        movs r0, #0
6:      ldr r7, [sp, #.Lpadding]
        repeat .Lrows, 1, r11, 7, half_tap
0:      ldrsh r12, [sp, #.Llimits + .Llimits_zero_point]
    .endif
    .if .Ltwo_pixels || .Lrows >= 8
        mov r11, #1 << 15
    .endif
    .if .Ltabled
        mov r8, #0
    .elseif .Ltaps == 1
        ldr r0, [r5]
    .else
        .irp last, 1, 2, 3, 4, 5, 6, 7, 8
            .if \last == .Ltaps - 1
                ldm.w r5, {{r0-r\last}}
            .endif
        .endr
    .endif
    b 4b

.irp name, load, input, widen_bottom, widen_top, settle, bias, first_tap, halfword_tap, odd_tap
    .purgem \name
.endr
.irp name, even_tap, next_tap, two_taps, sum_taps, requantize, group
    .purgem \name
.endr
.irp name, tap_offset, row_offsets, row_addresses, half_tap
    .purgem \name
.endr
.unreq stream
.unreq output
