// r0        the next byte
// r1        bytes left
// r2        values
// r3        spare
// r12, lr   the least and the greatest output, in each lane

.macro above left, right
    .if .Lsize == 1
        ssub8 r3, \left, \right
    .else
        ssub16 r3, \left, \right
    .endif
.endm

.macro repeated register, value
    .if .Lsize == 1
        mov \register, #(\value & 0xFF) * 0x01010101
    .else
        movw \register, #\value & 0xFFFF
        movt \register, #\value & 0xFFFF
    .endif
.endm

.macro access operation, bytes, address:vararg
    .if \bytes == 1
        \operation\()b r2, \address
    .elseif \bytes == 2
        \operation\()h r2, \address
    .else
        \operation r2, \address
    .endif
.endm

.macro clamp bytes
    access ldr, \bytes, [r0]
    above r2, r12
    sel r2, r2, r12
    above r2, lr
    sel r2, lr, r2
    access str, \bytes, [r0], #\bytes
.endm

.macro clamp_all bytes
    subs r1, #\bytes
    blo 3f
2:
    clamp \bytes
    subs r1, #\bytes
    bhs 2b
3:
    adds r1, #\bytes
.endm

    push {{lr}}
    repeated r12, .Lmin
    repeated lr, .Lmax
    .if .Lstrict_align
4:  // Each value before the first aligned word.
        lsls r3, r0, #30
        beq 5f
        subs r1, #.Lsize
        blo 6f
        clamp .Lsize
        b 4b
5:
    .endif
    clamp_all 4
    clamp_all .Lsize
6:
    pop {{pc}}

.irp name, above, repeated, access, clamp, clamp_all
    .purgem \name
.endr
