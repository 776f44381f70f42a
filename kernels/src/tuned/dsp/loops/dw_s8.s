// r0         the input
// r1         the row's weights
// r2         rows left
// r3         a weight, or between channels the record
// r4 to r8   inputs
// r9 to lr   sums

.set .Lslot_input, 0
.set .Lslot_record, 4
.set .Lslot_output, 8
.set .Lslot_input_end, 12
.set .Lslot_first_weight, 52

// Does `action` for each output that has the current tap inside the input.
.macro each_output action
    .set .Lpixel, 0
    .irp sum, r9, r10, r11, r12, lr
        .set .Lposition, .Lpixel * .Lstride + .Ltap * .Ldilation
        .if .Lpixel < .Lpixels && .Lposition >= .Lfirst && .Lposition < .Lend
            .set .Lslot, .Lposition / .Lstride % 5
            .irp value, r4, r5, r6, r7, r8
                .if .Lslot == 0
                    \action \sum, \value
                .endif
                .set .Lslot, .Lslot - 1
            .endr
        .endif
        .set .Lpixel, .Lpixel + 1
    .endr
.endm

// Moves `base` if that is what it takes to reach `bytes` from where it started.
.macro approach base, bytes
    .set .Loffset, \bytes - .Lmoved
    .if .Loffset < -255 || .Loffset > 4095
        advance \base, .Loffset
        .set .Lmoved, .Lmoved + .Loffset
        .set .Loffset, 0
    .endif
.endm

.macro load sum, value
    .if .Lweight_held != .Ltap
        ldrsb r3, [r1, #.Lweights + .Ltap]
        .set .Lweight_held, .Ltap
    .endif
    .if .Lheld_\value != .Lposition
        approach r0, (.Lposition-.Lfirst)*.Lpixel_bytes
        get \value, [r0, #.Loffset]
    .endif
.endm

.macro multiply sum, value
    .if .Lheld_\value != .Lposition
        advance \value, -.Lzero_point
        .set .Lheld_\value, .Lposition
    .endif
    mla \sum, \value, r3, \sum
.endm

    push {{r0-r11, lr}}
    mov r3, r1
2:  // Each channel.
    ldr r9, [r3, #.Lstart]
    load_pair r1, r2, sp, .Lslot_first_weight
    add r1, r3
    .set .Lpixel, 1
    .irp sum, r10, r11, r12, lr
        .if .Lpixel < .Lpixels
            mov \sum, r9
        .endif
        .set .Lpixel, .Lpixel + 1
    .endr
    subs r2, #1
    blo 4f

3:  // Each row. Taps that share inputs are a multiple of the stride apart, and go together.
    .set .Lmoved, 0
    .irp name, .Lweight_held, .Lheld_r4, .Lheld_r5, .Lheld_r6, .Lheld_r7, .Lheld_r8
        .set \name, -1
    .endr
    .set .Lphase, 0
    .rept .Lstride
        .set .Ltap, 0
        .rept .Lwidth
            .if .Ltap * .Ldilation % .Lstride == .Lphase
                each_output load
                each_output multiply
            .endif
            .set .Ltap, .Ltap + 1
        .endr
        .set .Lphase, .Lphase + 1
    .endr
    .if .Lheight > 1
        advance r0, .Lpitch - .Lmoved
        advance r1, .Lwidth
        subs r2, #1
        bhs 3b
    .endif

4:
    load_pair r3, r2, sp, .Lslot_record
    ldr r0, [sp, #.Lslot_input]
    ldr r8, [sp, #.Lslot_input_end]
    load_pair r4, r5, r3, .Lscale_multiplier
    ldr r6, [r3, #.Lscale_shifts]
    .if .Lchannel_step < 4096
        add r7, r2, #.Lchannel_step
    .else
        mov r7, r2
        advance r7, .Lchannel_step
    .endif
    str r7, [sp, #.Lslot_output]
    .set .Lmoved, 0
    .set .Lpixel, 0
    .irp sum, r9, r10, r11, r12, lr
        .if .Lpixel < .Lpixels
            requantize 0, r4, r5, r6, r7, \sum
            approach r2, .Lpixel*.Loutput_step
            put \sum, [r2, #.Loffset]
        .endif
        .set .Lpixel, .Lpixel + 1
    .endr
    adds r0, #.Lsize
    advance r3, .Lrecord_bytes
    str r0, [sp, #.Lslot_input]
    str r3, [sp, #.Lslot_record]
    cmp r0, r8
    bne 2b
    add sp, #16
    pop {{r4-r11, pc}}

.irp name, each_output, approach, load, multiply
    .purgem \name
.endr
