// Copies a run in chunks, the last of which overlaps the one before. Words go wherever they lie.
//
// r0, r1      the next bytes of the source and of the target
// r2, r3      from a run's start to its last chunk, and the runs that are left
// r4, r5      from that chunk to the next run, in each
// r12         the last chunk's source
// the rest    words

.macro chunk step
    .if .Lchunk == 16
        ldr r8, [r0, #12]
        ldr lr, [r0, #8]
    .endif
    .if .Lchunk > 4
        ldr r7, [r0, #4]
    .endif
    ldr r6, [r0], #\step
    .if .Lchunk == 16
        str r8, [r1, #12]
        str lr, [r1, #8]
    .endif
    .if .Lchunk > 4
        str r7, [r1, #4]
    .endif
    str r6, [r1], #\step
.endm

    push {{r4-r8, lr}}
    ldrd r4, r5, [sp, #24]
    subs r2, #.Lchunk
    subs r4, r2
    subs r5, r2
1:  add r12, r0, r2
2:  chunk .Lchunk
    cmp r0, r12
    blo 2b
    sub r6, r0, r12
    mov r0, r12
    subs r1, r6
    chunk 0
    add r0, r4
    add r1, r5
    subs r3, #1
    bne 1b
    pop {{r4-r8, pc}}

.purgem chunk
