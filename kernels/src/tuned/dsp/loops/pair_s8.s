// r0, r1     the row and the lines
// r2 to r7   the values of three pairs

.macro value register, later
    .set .Lat, .Lword / .Lpitch + (.Lword % .Lpitch * 2 + \later) * .Lphases - .Lpadding
    .if .Lat >= 0 && .Lat < .Llength
        ldrsb \register, [r0, #.Lat]
    .else
        mov \register, #.Lzero_point
    .endif
.endm

.macro load low, high
    .if .Lword < .Lphases * .Lpitch
        value \low, 0
        value \high, 1
    .endif
    .set .Lword, .Lword + 1
.endm

.macro store low, high
    .if .Lword < .Lphases * .Lpitch
        add \low, \low, \high, lsl #.Lfield
        str \low, [r1, #4 * .Lword]
    .endif
    .set .Lword, .Lword + 1
.endm

    push {{r4-r7}}
    .set .Lword, 0
    .rept (.Lphases * .Lpitch + 2) / 3
        load r2, r3
        load r4, r5
        load r6, r7
        .set .Lword, .Lword - 3
        store r2, r3
        store r4, r5
        store r6, r7
    .endr
    pop {{r4-r7}}
    bx lr

.irp name, value, load, store
    .purgem \name
.endr
