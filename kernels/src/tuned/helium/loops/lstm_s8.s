// r0                streams
// r1                values
// r2                the blocks in a stream
// r3, r7            sums, and their end
// r4, r6, r8, r10   the gates' sums, which VMLADAVA wants in even registers
// r5                the next block of values
// lr                blocks left
// q0, q1            values, weights

    push {{r4-r8, r10, lr}}
    ldr r7, [sp, #28]
2:  // Each cell.
    ldm r0!, {{r4, r6, r8, r10}}
    mov r5, r1
    dls lr, r2
3:  // Each block.
    vldrb.8 q0, [r5], #16
    .irp sum, r4, r6, r8, r10
        .if .Lwide
            vldrb.s16 q1, [r0], #8
            vmladava.s16 \sum, q0, q1
        .else
            vldrb.8 q1, [r0], #16
            vmladava.s8 \sum, q0, q1
        .endif
    .endr
    le lr, 3b
    stm r3!, {{r4, r6, r8, r10}}
    cmp r3, r7
    bne 2b
    pop {{r4-r8, r10, pc}}
