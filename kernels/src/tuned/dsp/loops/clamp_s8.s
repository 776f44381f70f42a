// r0        the next byte
// r1        bytes left
// r2        values
// r3        spare
// r12, lr   the least and the greatest output, four times

.macro clamp load, store, bytes
    \load r2, [r0]
    ssub8 r3, r2, r12
    sel r2, r2, r12
    ssub8 r3, r2, lr
    sel r2, lr, r2
    \store r2, [r0], #\bytes
.endm

.macro clamp_all load, store, bytes
    subs r1, #\bytes
    blo 3f
2:
    clamp \load, \store, \bytes
    subs r1, #\bytes
    bhs 2b
3:
    adds r1, #\bytes
.endm

    push {{lr}}
    mov r12, #(.Lmin & 0xFF) * 0x01010101
    mov lr, #(.Lmax & 0xFF) * 0x01010101
    .if .Lstrict_align
4:  // Each byte before the first aligned word.
        lsls r3, r0, #30
        beq 5f
        subs r1, #1
        blo 6f
        clamp ldrb, strb, 1
        b 4b
5:
    .endif
    clamp_all ldr, str, 4
    clamp_all ldrb, strb, 1
6:
    pop {{pc}}

.irp name, clamp, clamp_all
    .purgem \name
.endr
