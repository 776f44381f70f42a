// `.Lpairs` pairs of pixels times one channel after another, in passes of `.Lunroll` steps, which is
// a power of two and two at least.
//
//   r3, r5, r7  upper lanes     r8-r10  whole words     r11  weights
// Thumb-2:
//   r0  eight bytes before the patches      r1, r2, r4, r12  inputs     r6, lr  a step's weights
// Thumb-1:
//   r0  patches                 r1, r2  a step's weights                r4, r6  products
//   r12  the current word of weights        lr  the end of the patches

.macro clear
    movs r3, #0
    mov r8, r3
    .if .Lpairs > 1
        movs r5, #0
        mov r9, r3
    .endif
    .if .Lpairs > 2
        movs r7, #0
        mov r10, r3
    .endif
.endm
.macro lower_lane to, mixed, high
    .if .Lthumb2
        sub \to, \mixed, \high, lsl #16
    .else
        mov \to, \mixed
        lsls r1, \high, #16
        subs \to, r1
    .endif
.endm
// Stores a channel's sums at r0, and moves that on.
.macro store
    lower_lane r2, r8, r3
    .if .Lpairs == 1
        stm r0!, {{r2, r3}}
    .elseif .Lpairs == 2
        lower_lane r4, r9, r5
        stm r0!, {{r2-r5}}
    .else
        lower_lane r4, r9, r5
        lower_lane r6, r10, r7
        stm r0!, {{r2-r7}}
    .endif
.endm

.if .Lthumb2
    job_above .Lsaved + 20
    .if .Lpairs == 1
        .set .Lstep_bytes, 26
    .endif
    .if .Lpairs == 2
        .set .Lstep_bytes, 44
    .endif
    .if .Lpairs == 3
        .set .Lstep_bytes, 58
    .endif

.macro pair first, second, mixed, high
    muls \first, r6, \first
    mla \first, \second, lr, \first
    add \mixed, \first
    asrs \first, \first, #16
    adcs \high, \first
.endm
.macro step first, second
    ldrsb r6, [r11, #.Lword + \first]
    ldrsb lr, [r11, #.Lword + \second]
    ldr r1, [r0, #8]
    ldr r2, [r0, #12]
    .if .Lpairs > 1
        ldr r4, [r0, #16]
        ldr r12, [r0, #20]
    .endif
    .if .Lpairs < 3
        adds r0, #8 * .Lpairs
    .endif
    pair r1, r2, r8, r3
    .if .Lpairs > 2
        ldrd r1, r2, [r0, #24]!
    .endif
    .if .Lpairs > 1
        pair r4, r12, r9, r5
    .endif
    .if .Lpairs > 2
        pair r1, r2, r10, r7
    .endif
.endm

    save
    mov r11, r1
    subs r0, #8
    mov r4, r2
    movs r5, #8 * .Lpairs
    mla r5, r3, r5, r0
    // The first pass skips r3 steps.
    negs r3, r3
    and r3, r3, #.Lunroll - 1
    movs r1, #.Lstep_bytes
    adr r6, 3f
    mla r1, r1, r3, r6
    lsrs r2, r3, #1
    lsls r2, r2, #2
    push {{r0-r2, r4, r5}} // patches, entry, bytes of weights skipped, sums, end of patches

2:
    ldm sp, {{r0-r2}}
    sub r11, r11, r2
    clear
    mov pc, r1

    .p2align 2
3:
    .set .Lword, 0
    .rept .Lunroll / 2
7:
        step 0, 3
8:
        step 1, 2
9:
        assert_size 7b, 8b, .Lstep_bytes
        assert_size 8b, 9b, .Lstep_bytes
        .set .Lword, .Lword + 4
    .endr
    ldr r1, [sp, #16]
    add r11, r11, #2 * .Lunroll
    cmp r0, r1
    bne 3b

    ldr r0, [sp, #12]
    ldr r1, [sp, #.Ljob + .Lsums_end]
    store
    str r0, [sp, #12]
    cmp r0, r1
    bne 2b

    add sp, #20
    restore

.else
    job_above .Lsaved + 20
    .set .Lstep_bytes, 8 + 14 * .Lpairs

.macro pair mixed, high
    ldm r0!, {{r4, r6}}
    muls r4, r1
    muls r6, r2
    adds r4, r6
    add \mixed, r4
    asrs r4, #16
    adcs \high, r4
.endm
.macro step
    sxtb r1, r2
    asrs r2, #24
    pair r8, r3
    .if .Lpairs > 1
        pair r9, r5
    .endif
    .if .Lpairs > 2
        pair r10, r7
    .endif
.endm

    save
    movs r4, #8 * .Lpairs
    muls r4, r3
    adds r4, r0
    mov lr, r4
    subs r1, #2 * .Lunroll
    mov r11, r1
    // The first pass skips r3 steps, of which the even ones are two bytes longer.
    rsbs r3, r3, #0
    movs r4, #.Lunroll - 1
    ands r3, r4
    movs r1, #.Lstep_bytes
    muls r1, r3
    adds r4, r3, #1
    lsrs r4, #1
    lsls r4, #1
    adds r1, r4
    adr r4, 3f
    adds r4, r1
    movs r1, r4
    lsrs r5, r3, #1
    bcc 1f
    adr r1, 6f
1:
    movs r3, r2
    movs r2, #2 * .Lunroll
    lsls r5, #2
    subs r2, r5
    // Patches, entry, the way from a channel's last pass to the next one's first, sums, first step.
    push {{r0-r4}}
    b 2f

    // An odd number of steps starts in the middle of a word.
    .p2align 2
6:
    mov r4, r11
    subs r4, r2
    ldr r4, [r4, #2 * .Lunroll]
    mov r12, r4
    ldr r1, [sp, #16]
    mov pc, r1

    .p2align 2
3:
    .set .Lword, 0
    .rept .Lunroll / 2
7:
        mov r4, r11
        ldr r2, [r4, #.Lword]
        mov r12, r2
        step
8:
        mov r2, r12
        rev16 r2, r2
        step
9:
        assert_size 7b, 8b, .Lstep_bytes + 2
        assert_size 8b, 9b, .Lstep_bytes
        .set .Lword, .Lword + 4
    .endr
    cmp r0, lr
    beq 4f
    movs r4, #2 * .Lunroll
    add r11, r4
    b 3b

4:
    ldr r0, [sp, #12]
    store
    ldr r1, [sp, #.Ljob + .Lsums_end]
    cmp r0, r1
    beq 5f
    str r0, [sp, #12]
2:
    mov r4, sp
    ldm r4!, {{r0-r2}}
    add r11, r2
    clear
    mov pc, r1

5:
    add sp, #20
    restore

.endif

.irp name, clear, lower_lane, store, pair, step
    .purgem \name
.endr
