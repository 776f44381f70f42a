// `.Lpairs` pairs of pixels of a depthwise layer, for one channel after another.
//
//   r0  the table      r1  the channel's input     r2  weights     r3  the end of the table
//   r4  a weight       r5-r7  inputs               r8-r12, lr  sums
//   [sp]  the start of the table
    job_above .Lsaved + 8

.macro clear
    movs r4, #0
    mov r8, r4
    mov r9, r4
    .if .Lpairs > 1
        mov r10, r4
        mov r11, r4
    .endif
    .if .Lpairs > 2
        mov r12, r4
        mov lr, r4
    .endif
.endm

.if .Lthumb2

.macro pixels first, second, third
    ldr r5, [r0], #4
    ldr r6, [r0], #4
    .ifnb \third
        ldr r7, [r0], #4
    .endif
    ldrsb r5, [r1, r5]
    ldrsb r6, [r1, r6]
    .ifnb \third
        ldrsb r7, [r1, r7]
        mla \third, r7, r4, \third
    .endif
    mla \first, r5, r4, \first
    mla \second, r6, r4, \second
.endm

    save
    push {{r0, r3}}

2:
    ldr r0, [sp]
    clear

    .p2align 2
3:
    ldrsb r4, [r2], #1
    .if .Lpairs == 1
        pixels r8, r9
    .endif
    .if .Lpairs == 2
        pixels r8, r9
        pixels r10, r11
    .endif
    .if .Lpairs == 3
        pixels r8, r9, r10
        pixels r11, r12, lr
    .endif
    cmp r0, r3
    bne 3b

    ldr r0, [sp, #.Ljob + .Lsums]
    ldr r4, [sp, #.Ljob + .Lsums_end]
    adds r1, #1
    .if .Lpairs == 1
        stm r0!, {{r8, r9}}
    .endif
    .if .Lpairs == 2
        stm r0!, {{r8-r11}}
    .endif
    .if .Lpairs == 3
        stm r0!, {{r8-r12, lr}}
    .endif
    str r0, [sp, #.Ljob + .Lsums]
    cmp r0, r4
    bne 2b

    add sp, #8
    restore

.purgem pixels

.else

.macro pixel at, sum
    ldrsb \at, [r1, \at]
    muls \at, r4
    add \sum, \at
.endm

    save
    push {{r0, r3}}

2:
    clear
    ldr r0, [sp]

3:
    ldrb r4, [r2]
    adds r2, #1
    sxtb r4, r4
    .if .Lpairs == 3
        ldm r0!, {{r5-r7}}
        pixel r5, r8
        pixel r6, r9
        pixel r7, r10
        ldm r0!, {{r5-r7}}
        pixel r5, r11
        pixel r6, r12
        pixel r7, lr
    .else
        ldm r0!, {{r5, r6}}
        pixel r5, r8
        pixel r6, r9
    .endif
    .if .Lpairs == 2
        ldm r0!, {{r5, r6}}
        pixel r5, r10
        pixel r6, r11
    .endif
    cmp r0, r3
    bne 3b

    ldr r0, [sp, #.Ljob + .Lsums]
    mov r4, r8
    mov r5, r9
    stm r0!, {{r4, r5}}
    .if .Lpairs > 1
        mov r4, r10
        mov r5, r11
        stm r0!, {{r4, r5}}
    .endif
    .if .Lpairs > 2
        mov r4, r12
        mov r5, lr
        stm r0!, {{r4, r5}}
    .endif
    str r0, [sp, #.Ljob + .Lsums]
    adds r1, #1
    ldr r4, [sp, #.Ljob + .Lsums_end]
    cmp r0, r4
    bne 2b

    add sp, #8
    restore

.purgem pixel

.endif

.purgem clear
