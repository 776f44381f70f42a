// r0         input
// r1         output
// r2         this tap
// r3 .. r9   as in `Windows`, with r5 and r6 less what the loops add
// r10        channels left
// r11        windows left
// r12, lr    rows and columns left
// q0         the maximum, or the sums of the even channels
// q1         those of the odd ones
//
// Sixteen channels at a time, or four with 32-bit sums.

// A load or store of the group's channels, and of no byte after the pixel's last.
.macro access operation, narrow, wide, q, pointer, by
    .if .Lshort
        vpst
        sized \operation\()t, \narrow, \wide, \q, \pointer, \by
    .else
        sized \operation, \narrow, \wide, \q, \pointer, \by
    .endif
.endm

.macro sized operation, narrow, wide, q, pointer, by
    .if .Lwide
        advance \operation\().\wide, \q, \pointer, \by
    .else
        advance \operation\().\narrow, \q, \pointer, \by
    .endif
.endm

.macro tap
    access vldrb, 8, s32, q2, r2, .Lchannels
    .if .Lmax
        vmax.s8 q0, q0, q2
    .elseif .Lwide
        vadd.i32 q0, q0, q2
    .else
        vmovlb.s8 q3, q2
        vadd.i16 q0, q0, q3
        vmovlt.s8 q3, q2
        vadd.i16 q1, q1, q3
    .endif
.endm

.macro divide q
    vmovlb.s16 q2, \q
    vqrdmulh.s32 q2, q2, r7
    vmovlt.s16 q3, \q
    vqrdmulh.s32 q3, q3, r7
    vmovnb.i32 \q, q2
    vmovnt.i32 \q, q3
.endm

    push {{r4-r11, lr}}
    ldm r2, {{r2-r9}}
    mov r11, r2
    movs r10, #0
    offset r10, r10, .Lchannels
    mls r5, r4, r10, r5
    offset r6, r6, (-.Lgroups*.Llanes)

2:  // Each window.
    .if .Lgroups > 1
        movw r10, #.Lchannels & 0xFFFF
        .if .Lchannels >> 16
            movt r10, #.Lchannels >> 16
        .endif
    .endif
3:  // Each group of channels.
    .if .Lshort && .Lwide
        vctp.32 r10
    .elseif .Lshort
        vctp.8 r10
    .endif
    mov r2, r0
    .if .Lmax
        vdup.8 q0, r8
    .else
        vmov.i32 q0, #0
        vmov.i32 q1, #0
    .endif
    .if .Lunrolled
        .rept .Lrows - 1
            .rept .Lcolumns
                tap
            .endr
            add r2, r5
        .endr
        .rept .Lcolumns
            tap
        .endr
    .else
        mov r12, r3
4:      dls lr, r4
5:      tap
        le lr, 5b
        add r2, r5
        subs r12, #1
        bne 4b
    .endif

    .if .Lwide
        vqrdmulh.s32 q0, q0, r7
    .elseif .Lmax == 0
        divide q0
        divide q1
        vmovnt.i16 q0, q1
    .endif
    .if .Lmax == 0
        vdup.8 q2, r8
        vmax.s8 q0, q0, q2
    .endif
    vdup.8 q2, r9
    vmin.s8 q0, q0, q2
    access vstrb, 8, 32, q0, r1, .Llanes
    adds r0, #.Llanes
    .if .Lgroups > 1
        subs r10, #.Llanes
        bgt 3b
    .endif
    .if .Lshort
        subs r1, #.Lshort
    .endif
    add r0, r6
    subs r11, #1
    bne 2b
    pop {{r4-r11, pc}}

.irp name, access, sized, tap, divide
    .purgem \name
.endr
