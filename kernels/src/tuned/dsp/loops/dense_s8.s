// r0         the last word of inputs that was read
// r1         the last word of weights that was read
// r2, r3     inputs
// r4 to r7   weights
// r8 to lr   the high and the low sum of each pair
//
// The pointers trail so that the last load of a run can move them, and operands are in low registers
// so that the other loads are short.

// The common words come first.
.set .Lslot_highs, .Lcommon_bytes
.set .Lslot_limit, .Lslot_highs + 12 * .Ldeep
.set .Lframe, .Lslot_limit / 8 * 8 + 8
.set .Lslot_inputs, .Lframe
.set .Lslot_output, .Lframe + 4
.set .Lslot_records, .Lframe + 8
.set .Lslot_end, .Lframe + 48
.set .Lslot_rest, .Lframe + 52
.set .Lslot_common, .Lframe + 56

// The octets whose high products fit in 24 bits, with room for the odd inputs.
.set .Lchunk, 60

.macro each_pair action, arguments:vararg
    \action 0, r8, r9, \arguments
    .if .Lpairs > 1
        \action 1, r10, r11, \arguments
    .endif
    .if .Lpairs > 2
        \action 2, r12, lr, \arguments
    .endif
.endm

// Loads the next weights. The last of a block of `.Lwords` moves the pointer.
.macro fetch registers:vararg
    .irp register, \registers
        .set .Lword, .Lword + 1
        .if .Lword == .Lwords
            ldr \register, [r1, #4 * .Lword]!
        .else
            ldr \register, [r1, #4 * .Lword]
        .endif
    .endr
.endm

.macro block words
    .set .Lword, 0
    .set .Lwords, \words
.endm

.macro products inputs, weights, high, low
    .if .Lgeneral
        sxtb16 lr, \weights, ror #8
        smlad \high, \inputs, lr, \high
    .else
        smlad \high, \inputs, \weights, \high
    .endif
    sxtb16 \weights, \weights
    smlad \low, \inputs, \weights, \low
.endm

.macro fetch_step
    fetch r4
    .if .Lpairs > 1
        fetch r5
    .endif
    .if .Lpairs > 2
        fetch r6
    .endif
.endm

.macro step inputs
    products \inputs, r4, r8, r9
    .if .Lpairs > 1
        products \inputs, r5, r10, r11
    .endif
    .if .Lpairs > 2
        products \inputs, r6, r12, lr
    .endif
.endm

// Parts the word of inputs in `odd` between two steps.
.macro extend even, odd
    sxtb16 \even, \odd
    sxtb16 \odd, \odd, ror #8
.endm

// The four inputs in r2. If the octet `closes` a pass, r3 holds the limit.
.macro quad closes
    fetch_step
    .if .Lpairs < 3
        fetch r6
    .endif
    .if .Lpairs == 2
        fetch r7
    .endif
    .if \closes
        cmp r0, r3
    .endif
    extend r3, r2
    step r3
    .if .Lpairs < 3
        products r2, r6, r8, r9
    .endif
    .if .Lpairs == 2
        products r2, r7, r10, r11
    .elseif .Lpairs == 3
        fetch_step
        step r2
    .endif
.endm

// Fourteen loads in three runs, since each run costs a cycle.
.macro octet_in_runs closes
    fetch r4, r5, r6, r7
    .if \closes
        cmp r0, r3
    .endif
    extend r3, r2
    step r3
    products r2, r7, r8, r9
    fetch r4, r5, r6, r7
    ldr r3, [r0, #8]!
    products r2, r4, r10, r11
    products r2, r5, r12, lr
    extend r2, r3
    products r2, r6, r8, r9
    products r2, r7, r10, r11
    fetch r4, r5, r6, r7
    products r2, r4, r12, lr
    products r3, r5, r8, r9
    products r3, r6, r10, r11
    products r3, r7, r12, lr
.endm

// Two cycles that start one word of weights and finish the one before.
.macro turn inputs, weights, low, next_inputs, next_weights, next_high
    sxtb16 \weights, \weights
    smlad \next_high, \next_inputs, \next_weights, \next_high
    smlad \low, \inputs, \weights, \low
    .if .Lword < .Lwords
        fetch \weights
    .endif
.endm

// A load or an extension beside each multiplication.
.macro octet_in_pairs closes
    fetch r5, r6, r7
    .if \closes
        cmp r0, r3
    .endif
    sxtb16 r3, r2
    ldr r4, [r0, #8]!
    sxtb16 r2, r2, ror #8
    smlad r8, r3, r5, r8
    turn r3, r5, r9, r3, r6, r10
    turn r3, r6, r11, r3, r7, r12
    turn r3, r7, lr, r2, r5, r8
    extend r3, r4
    turn r2, r5, r9, r2, r6, r10
    turn r2, r6, r11, r2, r7, r12
    turn r2, r7, lr, r3, r5, r8
    turn r3, r5, r9, r3, r6, r10
    turn r3, r6, r11, r3, r7, r12
    turn r3, r7, lr, r4, r5, r8
    turn r4, r5, r9, r4, r6, r10
    turn r4, r6, r11, r4, r7, r12
    sxtb16 r7, r7
    smlad lr, r4, r7, lr
.endm

// Eight inputs. One that `closes` a pass sets the flags for the branch after it.
.macro octet closes
    block 4*.Lpairs
    ldr r2, [r0, #4]
    .if \closes
        ldr r3, [sp, #.Lslot_limit]
    .endif
    .if .Lpairs < 3
        quad \closes
        ldr r2, [r0, #8]!
        quad 0
    .elseif .Ldual_issue
        octet_in_pairs \closes
    .else
        octet_in_runs \closes
    .endif
.endm

// The inputs after the last octet.
.macro odd_inputs
    block (.Lodd_inputs+1)/2*.Lpairs
    .set .Linput, .Lodd_inputs & 4
    .if .Linput
        ldr r2, [r0, #4]
        quad 0
    .endif
    .rept (.Lodd_inputs % 4 + 1) / 2
        ldrsb r2, [r0, #4 + .Linput]
        .if .Linput + 1 < .Lodd_inputs
            ldrsb r3, [r0, #5 + .Linput]
            fetch_step
            pkhbt r2, r2, r3, lsl #16
        .else
            fetch_step
        .endif
        step r2
        .set .Linput, .Linput + 2
    .endr
.endm

.macro start pair, high, low, unused
    ldr \high, [r4, #\pair * .Lrecord_bytes]
    ldr \low, [r4, #\pair * .Lrecord_bytes + 4]
.endm

// A deep layer's high sums wait in the frame while a chunk is summed.
.macro set_aside pair, high, low, unused
    str \high, [sp, #.Lslot_highs + 4 * \pair]
    mov \high, \low
.endm

.macro take_up pair, high, low, unused
    ldr r2, [sp, #.Lslot_highs + 4 * \pair]
    sub \high, \low
    add \high, r2, \high, asr #8
.endm

// Ends the loop after `octets` from r0.
.macro limit octets
    mov r2, r0
    advance r2, 8*(\octets-1)
    str r2, [sp, #.Lslot_limit]
.endm

// Leaves a pair's outputs in its sums. r0 points to the group's records, or is spare.
.macro finish pair, high, low, unused
    .set .Lscales, \pair * .Lrecord_bytes + 8
    .if !.Lgeneral && !.Ldeep
        sub \high, \low
    .endif
    .if .Lcompact
        ldr r2, [r0, #.Lscales + .Lmultipliers]
        ldr r3, [r0, #.Lscales + .Lmultipliers + 4]
        ldrb r4, [r0, #.Lscales + .Lshifts]
        ldrb r5, [r0, #.Lscales + .Lshifts + 2]
        .if !.Ldeep
            asr \high, \high, #8
        .endif
        requantize_compact (1-.Lrectified), r2, r4, r7, \high
        requantize_compact (1-.Lrectified), r3, r5, r7, \low
    .elseif .Lgeneral
        add lr, r0, #.Lscales
        ldm lr, {{r2-r7}}
        requantize 0, r2, r3, r4, lr, \high
        requantize 0, r5, r6, r7, lr, \low
    .elseif .Lshift
        smmla \high, \high, r2, r6
        smmla \low, \low, r2, r7
        saturate .Lshift+8-8*.Ldeep, \high
        saturate .Lshift, \low
    .elseif .Lrectified == 0
        requantize (1-.Ldeep), r2, r6, r7, r3, \high
        requantize 0, r2, r6, r7, r3, \low
    .else
        requantize (1-.Ldeep), r2, r3, r4, r0, \high
        requantize 0, r5, r6, r7, r0, \low
    .endif
.endm

.macro store pair, high, low, channels
    .if .Lpartial
        strd \high, \low, [r4, #\pair * .Lrecord_bytes]
    .else
        .if \pair
            strb \high, [r3, #2 * \pair]
        .endif
        .if 2 * \pair + 1 < \channels
            strb \low, [r3, #2 * \pair + 1]
        .endif
    .endif
.endm

.macro next_group
    ldr r3, [sp, #.Lslot_output]
    ldr r4, [sp, #.Lslot_records]
    ldr r5, [sp, #.Lslot_end]
    ldr r0, [sp, #.Lslot_inputs]
.endm

// Computes the group whose inputs are at r0 and whose records are at r4. It leaves the same in them,
// the next group's output in r3 and the end of the whole groups in r5. Another can start at `2`.
.macro group channels, body
    .set .Lpairs, (\channels + 1) / 2
    .set .Lloops, .Loctets > \body
    .set .Lskipped, (\body - .Loctets % \body) % \body
    .set .Lchunks, .Ldeep * (.Loctets - 1) / .Lchunk
    .if .Lloops && !.Lchunks
        limit .Loctets
    .endif
    .p2align 2
2:
    each_pair start
    .if .Lchunks
        limit .Loctets-.Lchunks*.Lchunk
    .endif
    .if .Ldeep
        each_pair set_aside
    .endif
    .if .Lloops
        .if .Lskipped
            b 4f
        .endif
3:
        .set .Loctet, 0
        .rept \body
            .if .Loctet == .Lskipped
4:
            .endif
            .set .Loctet, .Loctet + 1
            octet (.Loctet==\body)
        .endr
        bne 3b
    .else
        .rept .Loctets
            octet 0
        .endr
    .endif
    .if .Lchunks
        ldr r2, [sp, #.Lslot_inputs]
        advance r2, 8*.Loctets
        cmp r0, r2
        beq 5f
        each_pair take_up
        each_pair set_aside
        limit .Lchunk
        b 3b
5:
    .endif
    odd_inputs
    .if .Ldeep
        each_pair take_up
    .endif
    .if .Lpartial
        next_group
    .elseif .Lshift
        ldr r2, [sp]
        ldr r6, [sp, #4]
        ldr r7, [sp, #16]
        next_group
        each_pair finish
    .elseif .Luniform && .Lrectified == 0
        ldr r2, [sp]
        ldr r6, [sp, #4]
        ldr r7, [sp, #8]
        ldr r4, [sp, #.Lslot_records]
        ldr r5, [sp, #.Lslot_end]
        ldr r0, [sp, #.Lslot_inputs]
        each_pair finish
        ldr r3, [sp, #.Lslot_output]
    .else
        .if .Luniform
            ldm sp, {{r2-r7}}
        .else
            ldr r0, [sp, #.Lslot_records]
        .endif
        .if .Lcompact
            ldr r7, [sp]
        .endif
        each_pair finish
        next_group
    .endif
    each_pair store, \channels
    .if .Lpartial
        adds r3, #\channels
    .else
        strb r8, [r3], #\channels
    .endif
.endm

    subs r0, #4
    subs r1, #4
    push {{r0, r2-r11, lr}}
    sub sp, #.Lframe
    .if .Luniform
        ldr r4, [sp, #.Lslot_common]
        ldm r4, {{r4-r9}}
        stm sp, {{r4-r9}}
    .elseif .Lcompact
        ldr r4, [sp, #.Lslot_common]
        ldr r4, [r4]
        lsls r4, #1
        adds r4, #1
        str r4, [sp]
    .endif
    mov r4, r3
    .if .Lwhole
        ldr r5, [sp, #.Lslot_end]
        cmp r2, r5
        beq 6f
        group .Lgroup, .Lwhole_body
        adds r4, #.Lgroup / 2 * .Lrecord_bytes
        str r3, [sp, #.Lslot_output]
        str r4, [sp, #.Lslot_records]
        cmp r3, r5
        bne 2b
6:
    .endif
    .if .Lremainder
        ldr r2, [sp, #.Lslot_rest]
        cmp r2, #0
        beq 7f
        group .Lremainder, .Lremainder_body
7:
    .endif
    add sp, #.Lframe + 12
    pop {{r4-r11, pc}}

.irp name, each_pair, fetch, block, products, fetch_step, step, extend, quad, octet_in_runs, turn
    .purgem \name
.endr
.irp name, octet_in_pairs, octet, odd_inputs, start, set_aside, take_up, limit, finish, store
    .purgem \name
.endr
.irp name, next_group, group
    .purgem \name
.endr
