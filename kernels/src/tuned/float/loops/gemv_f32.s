// r0           the next input
// r1           the next weights
// r2           the next biases
// r3           the next outputs
// r12          the groups left
// lr           the inputs left
// r8 to r11    for the FPU's clamp
// s0 to s15    the sums, which are q0 to q3
// s16 to s23   the FPU's weights and products; Helium's are in q6 and q7
// s24 to s26   the FPU's inputs; Helium's are in r4 to r7
.set .Lvectors, (.Lwidth + 3) / 4
.set .Larguments, 4 + 64 + 36

// Adds the products of a row of weights with the input of that number.
.macro take input
    .set .Lchannel, 0
    .if .Lhelium
        .rept .Lvectors
            .set .Lspare, 6 + .Lchannel / 4 % 2
            load_weights .Lspare, r1, .Lchannel / 4, .Lwidth
            op2 vmul.f32, q, .Lspare, .Lspare, r\input
            op3 vadd.f32, q, .Lchannel / 4, .Lchannel / 4, .Lspare
            .set .Lchannel, .Lchannel + 4
        .endr
    .else
        .rept (.Lwidth + 7) / 8
            .set .Lcount, 8
            .if .Lchannel + 8 > .Lwidth
                .set .Lcount, .Lwidth % 8
            .endif
            load r1, 16, .Lcount
            each vmul.f32, .Lcount, 16, 16, 20 + \input, 0
            each vadd.f32, .Lcount, .Lchannel, .Lchannel, 16
            .set .Lchannel, .Lchannel + 8
        .endr
    .endif
.endm

.macro start_sums
    .set .Lchannel, 0
    .if .Lhelium
        .rept .Lvectors
            op1 vmov.i32, q, .Lchannel / 4, #0
            .set .Lchannel, .Lchannel + 4
        .endr
    .else
        movs r4, #0
        .rept (.Lwidth + 1) / 2
            op2 vmov, s, .Lchannel, .Lchannel + 1, r4, r4
            .set .Lchannel, .Lchannel + 2
        .endr
    .endif
.endm

// The product of zero and a finite weight changes no sum.
.macro take_all_but_zeros
    .if .Lhelium
2:      ldr r4, [r0], #4
        cbz r4, 3f
        take 4
        le lr, 2b
        b 4f
3:      adds r1, #4 * .Lwidth
        le lr, 2b
    .else
2:      ldr.w r4, [r0], #4
        cbnz r4, 3f
        adds r1, #4 * .Lwidth
        subs lr, #1
        bne 2b
        b.w 4f
        .p2align 2
3:      vmov s24, r4
        take 4
        subs lr, #1
        bne 2b
    .endif
4:
.endm

.macro take_all
    .if .Lhelium
        and r8, lr, #3
        lsr lr, lr, #2
        wls lr, lr, 3f
2:      ldrd r4, r5, [r0], #8
        take 4
        ldrd r6, r7, [r0], #8
        .irp input, 5, 6, 7
            take \input
        .endr
        le lr, 2b
3:      wls lr, r8, 5f
4:      ldr r4, [r0], #4
        take 4
        le lr, 4b
    .else
        subs lr, #3
        blo 3f
        .p2align 2
2:      load r0, 24, 3
        .irp input, 4, 5, 6
            take \input
        .endr
        subs lr, #3
        bhs 2b
3:      adds lr, #3
        beq 5f
4:      load r0, 24, 1
        take 4
        subs lr, #1
        bne 4b
    .endif
5:
.endm

.macro finish
    .set .Lchannel, 0
    .if .Lhelium
        predicate .Lwidth
        .rept .Lvectors
            access vldrw, 6, r2, .Lchannel / 4, .Lwidth
            op3 vadd.f32, q, .Lchannel / 4, .Lchannel / 4, 6
            .set .Lchannel, .Lchannel + 4
        .endr
        adds r2, #4 * .Lwidth
        prepare_vector_clamp 6
        store_vectors r3, 0, .Lwidth
        adds r3, #4 * .Lwidth
    .else
        load r2, 16, .Lwidth
        .if .Lis_open
            each vadd.f32, .Lwidth, 0, 0, 16
            .rept .Lwidth
                op1 vstr, s, .Lchannel, [r3, #4 * .Lchannel]
                .set .Lchannel, .Lchannel + 1
            .endr
            adds r3, #4 * .Lwidth
        .else
            .rept .Lwidth / 4
                each vadd.f32, 4, 0, .Lchannel, 16 + .Lchannel
                bl 9f
                .set .Lchannel, .Lchannel + 4
            .endr
            .if .Lwidth % 4
                each vadd.f32, (.Lwidth % 4), 0, .Lchannel, 16 + .Lchannel
                store_scalars r3, 0, 0, (.Lwidth % 4), 0
                adds r3, #4 * (.Lwidth % 4)
            .endif
        .endif
    .endif
.endm

    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    push {{r0}}
    ldr r12, [sp, #.Larguments + 4]
    .if !.Lhelium
        prepare_clamp
    .endif
1:  ldr r0, [sp]
    ldr lr, [sp, #.Larguments]
    start_sums
    .if .Lsparse
        take_all_but_zeros
    .else
        take_all
    .endif
    finish
    subs r12, #1
    bne 1b
    add sp, #4
    vpop {{d8-d15}}
    pop {{r4-r11, pc}}

    // Stores four channels. Written out each time, this would take a group's loop past 1 KB.
    .if !.Lhelium && !.Lis_open && .Lwidth >= 4
9:      store_scalars r3, 0, 0, 4, 0
        adds r3, #16
        bx lr
    .endif

.irp name, take, start_sums, take_all_but_zeros, take_all, finish
    .purgem \name
.endr
