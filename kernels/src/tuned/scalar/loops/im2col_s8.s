// Interleaves runs of two pixels. One that starts at or beyond the limit is read from the padding.
//
//   r2  patches        r8, r9  the next starts     r11  the limit      lr  the next run's patches
// Thumb-2:
//   r0, r1  the runs   r3  the inputs left         r10  the input      r12  the pitch
// Thumb-1:
//   r0, r1  the ends of the runs' whole steps      r3  index, counting up to zero
//   r7  the pitch less a step's own words          r10  down
//   r12  the input plus a run's whole steps
    job_above .Lsaved

.if .Lthumb2

.macro locate run, start
    cmp \start, r11
    it lo
    addlo \run, r10, \start
    add \start, r4
.endm
.macro step
    ldrsb r5, [r0, #1]
    ldrsb r7, [r1, #1]
    ldrsb r4, [r0], #2
    ldrsb r6, [r1], #2
    add r4, r4, r6, lsl #16
    add r5, r5, r7, lsl #16
    str r4, [r2]
    str r5, [r2, #4]
    add r2, r12
.endm

    save
    ldr r11, [sp, #.Ljob + .Llimit]
    ldr r12, [sp, #.Ljob + .Lpitch]
    mov r10, r0
    mov lr, r1
    mov r8, r2
    mov r9, r3

2:
    ldr r0, [sp, #.Ljob + .Lpadding]
    ldr r3, [sp, #.Ljob + .Lrun]
    ldr r4, [sp, #.Ljob + .Ldown]
    ldr r5, [sp, #.Ljob + .Ladvance]
    mov r1, r0
    locate r0, r8
    locate r1, r9
    mov r2, lr
    add lr, r5
    subs r3, #8
    blo 4f
    .p2align 2
3:
    step
    step
    step
    step
    subs r3, #8
    bhs 3b
4:
    adds r3, #8
    bne 6f
5:
    ldr r4, [sp, #.Ljob + .Lpatches_end]
    cmp lr, r4
    bne 2b
    restore

6:
    subs r3, #2
    blo 8f
7:
    step
    subs r3, #2
    bhs 7b
8:
    lsrs r3, r3, #1
    bcc 5b
    ldrsb r4, [r0]
    ldrsb r6, [r1]
    add r4, r4, r6, lsl #16
    str r4, [r2]
    b 5b

.irp name, locate, step
    .purgem \name
.endr

.else
    .set .Lfirst_index, .Ldown // That slot is free once r10 is loaded.

.macro locate run, start
    mov \run, r12
    add \run, \start
    cmp \start, r11
    blo 8f
    ldr \run, [sp, #.Ljob + .Lpadding]
8:
    add \start, r10
.endm
.macro word to
    ldrsb \to, [r0, r3]
    ldrsb r6, [r1, r3]
    lsls r6, #16
    adds \to, r6
.endm
.macro step
    word r4
    adds r3, #1
    word r5
    stm r2!, {{r4, r5}}
    adds r2, r7
    adds r3, #1
.endm

    save
    mov lr, r1
    mov r8, r2
    mov r9, r3
    add r1, sp, #.Ljob + .Ldown
    ldm r1!, {{r2-r5, r7}}
    mov r10, r2
    mov r11, r3
    subs r7, #8
    lsrs r5, #1
    lsls r5, #1
    adds r0, r5
    mov r12, r0
    adds r4, r5
    str r4, [sp, #.Ljob + .Lpadding]
    rsbs r5, r5, #0
    str r5, [sp, #.Ljob + .Lfirst_index]

2:
    locate r0, r8
    locate r1, r9
    mov r2, lr
    ldr r4, [sp, #.Ljob + .Ladvance]
    add lr, r4
    ldr r3, [sp, #.Ljob + .Lfirst_index]
    lsrs r4, r3, #2
    bcs 4f
    beq 5f
3:
    step
4:
    step
    bne 3b
5:
    ldr r4, [sp, #.Ljob + .Lrun]
    lsrs r4, #1
    bcs 7f
6:
    ldr r4, [sp, #.Ljob + .Lpatches_end]
    cmp lr, r4
    bne 2b
    restore
7:
    word r4
    str r4, [r2]
    b 6b

.irp name, locate, word, step
    .purgem \name
.endr

.endif
