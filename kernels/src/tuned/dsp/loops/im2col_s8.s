// r0, r1     the row's input and output
// r2         the columns
// r3         rows left
// r4, r5     the column's input and output
// r6         columns left
// r7 to lr   values

.set .Lslot_pitch, 36

    push {{r4-r11, lr}}
2:
    mov r4, r0
    mov r5, r1
    subs r6, r2, #.Lunroll
    blo 4f
3:
    widen .Lunroll
    subs r6, #.Lunroll
    bhs 3b
4:
    .irp count, 4, 2, 1
        .if \count < .Lunroll
            tst r6, #\count
            beq 5f
            widen \count
5:
        .endif
    .endr
    ldr r7, [sp, #.Lslot_pitch]
    add r0, r7
    advance r1, 2 * .Lchannels
    subs r3, #1
    bne 2b
    pop {{r4-r11, pc}}
