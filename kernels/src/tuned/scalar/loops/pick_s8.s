// Interleaves scattered inputs of two windows. Only the `.Lclipped` loop checks each of them.
//
//   r1  patches        r2  steps
// Inside the input:
//   r0  the first window        lr in Thumb-2, r7 in Thumb-1  the second
//   r3  the pitch, in Thumb-1 less a step's own words         r12  the end of the steps
// Clipped:
//   r0  the input      r3  an offset      r4  a column        r7  the zero point
//   r8, r10  the first corner   r9, r11  the way from there to the second
//   r12, lr  their limits       [sp]  the pitch
    .if .Lclipped
        job_above .Lsaved + 4
    .else
        job_above 20
    .endif

.if .Lthumb2 && !.Lclipped

.macro step
    ldr r5, [r2, #4]
    ldr r4, [r2], #.Lstep_bytes
    ldrsb r7, [lr, r5]
    ldrsb r5, [r0, r5]
    ldrsb r6, [lr, r4]
    ldrsb r4, [r0, r4]
    add r4, r4, r6, lsl #16
    add r5, r5, r7, lsl #16
    str r4, [r1]
    str r5, [r1, #4]
    add r1, r3
.endm
    push {{r4-r7, lr}}
    add r4, sp, #.Ljob + .Lsteps_end
    ldm r4, {{r5-r7}}
    mov r12, r5
    add lr, r0, r7
    add r0, r6
    subs r5, r5, r2
    lsrs r5, r5, #.Lstep_shift + 1
    bcs 3f
2:
    step
3:
    step
    cmp r2, r12
    bne 2b
    pop {{r4-r7, pc}}

.purgem step

.elseif .Lthumb2

.macro lane to, offset, column
    mov \to, r7
    add r3, \offset
    add r4, \column
    cmp r4, lr
    it lo
    cmplo r3, r12
    it lo
    ldrsblo \to, [r0, r3]
.endm
.macro word at
    ldr r3, [r2, #\at]
    ldr r4, [r2, #.Lcolumns + \at]
    lane r5, r8, r10
    lane r6, r9, r11
    add r5, r5, r6, lsl #16
    str r5, [r1, #\at]
.endm

    push {{r3-r11, lr}} // with the pitch
    add r7, sp, #.Ljob + .Loffsets
    ldm r7!, {{r8-r12, lr}}
    ldr r7, [r7]
    sub r9, r9, r8
    sub r11, r11, r10
2:
    word 0
    word 4
    ldr r3, [sp]
    ldr r4, [sp, #.Ljob + .Lsteps_end]
    adds r2, #.Lstep_bytes
    add r1, r3
    cmp r2, r4
    bne 2b
    pop {{r3-r11, pc}}

.irp name, lane, word
    .purgem \name
.endr

.elseif !.Lclipped

.macro word at
    ldrsb r6, [r7, \at]
    ldrsb \at, [r0, \at]
    lsls r6, #16
    adds \at, r6
.endm
.macro step
    ldm r2!, {{r4, r5}}
    adds r2, #.Lstep_bytes - 8
    word r4
    word r5
    stm r1!, {{r4, r5}}
    adds r1, r3
.endm
    push {{r4-r7, lr}}
    add r4, sp, #.Ljob + .Lsteps_end
    ldm r4!, {{r5-r7}}
    mov r12, r5
    adds r7, r0
    adds r0, r6
    subs r3, #8
    subs r5, r2
    lsrs r5, #.Lstep_shift + 1
    bcs 3f
2:
    step
3:
    step
    cmp r2, r12
    bne 2b
    pop {{r4-r7, pc}}

.irp name, word, step
    .purgem \name
.endr

.else

.macro lane to, offset, column
    movs \to, r7
    add r3, \offset
    add r4, \column
    cmp r4, lr
    bhs 8f
    cmp r3, r12
    bhs 8f
    ldrsb \to, [r0, r3]
8:
.endm
.macro word at
    ldr r3, [r2, #\at]
    ldr r4, [r2, #.Lcolumns + \at]
    lane r5, r8, r10
    lane r6, r9, r11
    lsls r6, #16
    adds r5, r6
    str r5, [r1, #\at]
.endm

    save
    push {{r3}} // the pitch
    add r7, sp, #.Ljob + .Loffsets
    ldm r7!, {{r3-r6}}
    subs r4, r3
    subs r6, r5
    mov r8, r3
    mov r9, r4
    mov r10, r5
    mov r11, r6
    ldm r7, {{r5-r7}}
    mov r12, r5
    mov lr, r6
2:
    word 0
    word 4
    ldr r3, [sp]
    adds r1, r3
    adds r2, #.Lstep_bytes
    ldr r3, [sp, #.Ljob + .Lsteps_end]
    cmp r2, r3
    bne 2b
    add sp, #4
    restore

.irp name, lane, word
    .purgem \name
.endr

.endif
