// r0         scan
// r1         scratch
// r2 .. r8   as in `Scan`: x, y, pixel_step, right, input, x_inner, inner
// r9         from one run's end to the next below
// r10        source
// r11, r12   loop counters
// lr         pixels left
// q1         padding
// sp         with several columns: the window's x, and the columns left
//
// Every store is a whole vector: what it spills past a run is overwritten by the runs that follow.

.macro slice bytes
    vldrb.8 q0, [r10], #\bytes
    vstrb.8 q0, [r1], #\bytes
.endm

.macro run more
    repeat (.Lslices-1), 6, r12, 5, slice 16
    slice .Ltail
    .if \more
        add r10, r9
    .endif
.endm

// One slice of one row at the edge; the predicate holds the lanes that are inside a row.
.macro edge_slice
    vmov q0, q1
    cmp r11, r5
    bhs 1f
    add r7, r10, r11
    vpst
    vldrbt.8 q0, [r7]
    vpsel q0, q0, q1
1:  advance vstrb.8, q0, r12, .Lrun
    add r11, r9
.endm

.macro padding bytes
    vstrb.8 q1, [r1], #\bytes
.endm

// A run that is all input or all padding. Its last vector must not read past it.
.macro whole_run
    cmp r11, r12
    bhs 1f
    add r10, r11, r4
    repeat (.Lslices-1), 6, r5, 5, slice 16
    .if .Ltail < 16
        vpst
        vldrbt.8 q0, [r10]
        vstrb.8 q0, [r1], #.Ltail
    .else
        slice 16
    .endif
    b 0f
1:  repeat (.Lslices-1), 6, r5, 5, padding 16
    padding .Ltail
0:  add r11, r9
.endm

    push {{r4-r11, lr}}
    .if .Lcolumns > 1
        sub sp, #8
    .endif
    mov lr, r2
    ldm r0, {{r2-r10}}
    offset r9, r10, (-.Lrun)
    ldr r10, [r0, #.Lscan_zero_point]
    vdup.8 q1, r10

2:  // Each pixel.
    .if .Lcolumns > 1
        movw r10, #.Lcolumns & 0xFFFF
        movt r10, #.Lcolumns >> 16
        strd r2, r10, [sp]
    .endif
3:  // Each column of runs.
    add r10, r2, r3
    cmp r2, r7
    it lo
    cmplo r10, r8
    bhs 7f
    add r10, r6
    .if .Lslices > 4
        repeat (.Lrows-1), 2, r11, 6, run 1
    .else
        repeat (.Lrows-1), 5, r11, 6, run 1
    .endif
    run 0
4:
    .if .Lcolumns > 1
        ldr r10, [r0, #.Lscan_column_step]
        add r2, r10
        ldr r10, [sp, #4]
        subs r10, #1
        str r10, [sp, #4]
        bne 3b
        ldr r2, [sp]
    .endif
    add r2, r4
    cmp r2, r5
    bne 1f
    ldrd r2, r10, [r0, #.Lscan_left]
    add r3, r10
1:  le lr, 2b

    strd r2, r3, [r0, #.Lscan_x]
    .if .Lcolumns > 1
        add sp, #8
    .endif
    pop {{r4-r11, pc}}

7:  // At an edge.
    //   r9  row_step     r11  a row's y     r12  y_end, or zero beside the image
    push {{r4, r5, r7-r9, lr}}
    ldrd r4, r5, [r0, #.Lscan_row_bytes]
    ldr r9, [r0, #.Lscan_row_step]
    .if .Lslices > 1
        mov r12, r5
        cmp r2, r7
        blo 1f
        offset r10, r2, (.Lrun-1)
        offset r11, r4, (.Lrun-1)
        cmp r10, r11
        blo 6f
        mov r12, #0
    1:  add r4, r2, r6
        mov r11, r3
        .if .Ltail < 16
            movs r10, #.Ltail
            vctp.8 r10
        .endif
        .if .Lslices > 4
            repeat .Lrows, 1, lr, 9, whole_run
        .else
            repeat .Lrows, 2, lr, 9, whole_run
        .endif
        pop {{r4, r5, r7-r9, lr}}
        b 4b
    .endif

6:  // An edge cuts the runs. Slices go from last to first, so that the last one's spill is
    // overwritten.
    //   r4  row_bytes     r5  y_end     r8  the slice's offset in a run
    movw r8, #(.Lrun - .Ltail) & 0xFFFF
    .if (.Lrun - .Ltail) >> 16
        movt r8, #(.Lrun - .Ltail) >> 16
    .endif
8:  add r10, r2, r8
    rsb r7, r10, #0
    usat r7, #5, r7
    vctp.8 r7
    vpnot
    sub r7, r4, r10
    usat r7, #5, r7
    vpst
    vctpt.8 r7
    add r10, r6
    add r12, r1, r8
    mov r11, r3
    repeat .Lrows, 2, lr, 9, edge_slice
    .if .Lslices > 1
        subs r8, #16
        bpl 8b
    .endif
    mov r1, r12
    pop {{r4, r5, r7-r9, lr}}
    b 4b

.irp name, slice, run, edge_slice, padding, whole_run
    .purgem \name
.endr
