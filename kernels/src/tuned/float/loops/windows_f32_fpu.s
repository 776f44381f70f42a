// The FPU's steps for windows_f32.s, for tiles of four channels by up to four pixels.
//
// s0 to s15    the sums, four for each pixel
// s16 to s23   weights
// s24 to s27   inputs
// s28 to s31   products
// r8 to r11    for the clamp
.if !.Lhelium

.macro start_sums
    .if .Lmaximum
        mvn r4, #0x800000
    .else
        movs r4, #0
    .endif
    .set .Lsum, 0
    .rept 2 * .Ltile
        .if .Lsum % 4 < .Lwidth
            op2 vmov, s, .Lsum, .Lsum + 1, r4, r4
        .endif
        .set .Lsum, .Lsum + 2
    .endr
.endm

// Takes `count` inputs of each pixel, one or two. VMUL and VADD take a cycle less than VMLA.
.macro convolve count
    load r12, 16, \count * .Lwidth
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            .set .Lvalues, 24 + \pixel % 2 * 2
            load r\pixel, .Lvalues, \count
            .irp input, 0, 1
                .if \input < \count
                    each vmul.f32, .Lwidth, 28, 16 + \input * .Lwidth, .Lvalues + \input, 0
                    each vadd.f32, .Lwidth, 4 * \pixel, 4 * \pixel, 28
                .endif
            .endr
        .endif
    .endr
.endm

// Takes one tap of each pixel's channels.
.macro take_tap
    .if .Lweighted
        load r12, 16, .Lwidth
    .endif
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            load r\pixel, 24, .Lwidth
            .if .Lmaximum
                .irp channel, 0, 1, 2, 3
                    .if \channel < .Lwidth
                        op2 vcmp.f32, s, 24 + \channel, 4 * \pixel + \channel
                        vmrs APSR_nzcv, fpscr
                        it gt
                        op2 vmovgt.f32, s, 4 * \pixel + \channel, 24 + \channel
                    .endif
                .endr
            .else
                .if .Lweighted
                    each vmul.f32, .Lwidth, 24, 24, 16
                .endif
                each vadd.f32, .Lwidth, 4 * \pixel, 4 * \pixel, 24
            .endif
        .endif
    .endr
.endm

// r3 is the group's offset, and r2 points at its biases or holds the number of taps.
.macro finish
    .if .Lweighted
        load r2, 16, .Lwidth
    .elseif !.Lmaximum
        vmov s16, r2
        vcvt.f32.u32 s16, s16
    .endif
    .irp pixel, 0, 1, 2, 3
        .if \pixel < .Ltile
            ldr r0, [sp, #.Loutputs + 4 * \pixel]
            .if .Lweighted
                each vadd.f32, .Lwidth, 0, 4 * \pixel, 16
            .elseif !.Lmaximum
                each vdiv.f32, .Lwidth, 0, 4 * \pixel, 16, 0
            .elseif \pixel
                .irp channel, 0, 1, 2, 3
                    .if \channel < .Lwidth
                        op2 vmov.f32, s, \channel, 4 * \pixel + \channel
                    .endif
                .endr
            .endif
            bl 9f
        .endif
    .endr
.endm

.macro repeat_to label
    subs lr, #1
    bne \label
.endm

.endif
