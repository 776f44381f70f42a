// Walks the pixels in tiles, and for each tile the groups of channels and the taps. The arithmetic is
// in windows_f32_fpu.s and windows_f32_helium.s.
//
// r0 to r3   each pixel's next input
// r6         the taps left in a row
// r7         the rows of taps left
// r12        the next weights
// lr         the innermost count
//
// The stack holds the tile's first inputs, its outputs, the group's offset in bytes, the saved
// registers and then the call.
.set .Loutputs, 16
.set .Loffset, 32
.set .Llocals, 36
.set .Lcall, .Llocals + 64 + 36

.macro move_inputs distance
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            add r\pixel, \distance
        .endif
    .endr
.endm

// Takes the next pixels of the rectangle, which may lie in several of its rows.
.macro locate_tile
    add lr, sp, #.Lcall
    ldm lr, {{r0-r7}}
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            str r0, [sp, #4 * \pixel]
            str r1, [sp, #.Loutputs + 4 * \pixel]
            add r0, r4
            add r1, r5
            subs r2, #1
            ittt eq
            addeq r0, r6
            addeq r1, r7
            moveq r2, r3
        .endif
    .endr
    stm lr, {{r0-r2}}
.endm

.macro row_of_taps
    .if .Lconv
        .if .Lspaced
            ldr r6, [sp, #.Lcall + .Ltap_columns]
        .endif
4:      ldr r4, [sp, #.Lcall + .Lrun]
        lsrs lr, r4, #1
        bcc 5f
        convolve 1
        beq 6f
        .p2align 2
5:      convolve 2
        repeat_to 5b
6:
        .if .Lspaced
            ldr r4, [sp, #.Lcall + .Ltap_skip]
            move_inputs r4
            subs r6, #1
            bne 4b
        .endif
    .else
        ldr lr, [sp, #.Lcall + .Ltap_columns]
        ldr r5, [sp, #.Lcall + .Ltap_skip]
        .p2align 2
5:      take_tap
        move_inputs r5
        repeat_to 5b
    .endif
.endm

// Runs tiles of `pixels` while there are that many left.
.macro tiles pixels
    .set .Ltile, \pixels
1:  ldr r0, [sp, #.Lcall + .Lpixels]
    subs r0, #.Ltile
    blo 8f
    str r0, [sp, #.Lcall + .Lpixels]
    locate_tile
    ldr r12, [sp, #.Lcall + .Lweights]
    movs r5, #0
2:  str r5, [sp, #.Loffset]
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            ldr r\pixel, [sp, #4 * \pixel]
        .endif
    .endr
    ldr r7, [sp, #.Lcall + .Ltap_rows]
    .if !.Lconv
        move_inputs r5
    .endif
    start_sums
3:  row_of_taps
    ldr r4, [sp, #.Lcall + .Lrow_skip]
    .if .Lweighted
        ldr r5, [sp, #.Lcall + .Lweights_row_skip]
        add r12, r5
    .endif
    move_inputs r4
    subs r7, #1
    bne 3b

    ldr r3, [sp, #.Loffset]
    .if .Lweighted
        ldr r2, [sp, #.Lcall + .Lbiases]
        ldr r4, [sp, #.Lcall + .Lweights_group_skip]
        add r2, r3
        add r12, r4
    .elseif !.Lmaximum
        ldr r2, [sp, #.Lcall + .Ltap_rows]
        ldr r4, [sp, #.Lcall + .Ltap_columns]
        muls r2, r4
    .endif
    finish
    ldr r4, [sp, #.Lcall + .Lchannel_bytes]
    add r5, r3, #4 * .Lwidth
    cmp r5, r4
    bne 2b
    b 1b
8:
.endm

    push {{r0-r3}}
    push {{r4-r11, lr}}
    vpush {{d8-d15}}
    sub sp, #.Llocals
    .if .Lhelium
        tiles 3
    .else
        prepare_clamp
        tiles 4
        tiles 2
    .endif
    tiles 1
    add sp, #.Llocals
    vpop {{d8-d15}}
    pop {{r4-r11, lr}}
    add sp, #16
    bx lr

    // Stores one pixel's channels, from s0 on, at r0 + r3. A sum that starts at zero is never minus
    // zero, and nor is that sum plus a bias.
    .if !.Lhelium
9:      add r0, r3
        store_scalars r0, 0, 0, .Lwidth, (1 - .Lweighted)
        bx lr
    .endif

.irp name, move_inputs, locate_tile, row_of_taps, tiles, start_sums, convolve, take_tap, finish, repeat_to
    .purgem \name
.endr
.if .Lhelium
    .irp name, each_sum, start_sum, load_inputs, multiply_inputs, take_vector, finish_sum
        .purgem \name
    .endr
.endif
