// Helium's steps for windows_f32.s, for tiles of eight channels by up to three pixels.
//
// q0 to q5             the sums, two vectors for each pixel
// q6                   weights
// q7                   inputs and products
// r4, r5, r8 to r11    inputs
.if .Lhelium

.set .Lvectors, (.Lwidth + 3) / 4

// Calls `action` with the pixel, the index of its vector and the sum's number, for every sum.
.macro each_sum action
    .irp index, 0, 1
        .irp pixel, 0, 1, 2
            .if \index < .Lvectors && \pixel < .Ltile
                \action \pixel, \index, 2 * \pixel + \index
            .endif
        .endr
    .endr
.endm

.macro start_sum pixel, index, sum
    .if .Lmaximum
        op1 vmvn.i32, q, \sum, #0x800000
    .else
        op1 vmov.i32, q, \sum, #0
    .endif
.endm

.macro start_sums
    each_sum start_sum
    .if !.Lconv
        predicate .Lwidth
    .endif
.endm

.macro load_inputs count, pixel, first, second
    .if \pixel < .Ltile && \count == 2
        ldrd \first, \second, [r\pixel], #8
    .elseif \pixel < .Ltile
        ldr \first, [r\pixel], #4
    .endif
.endm

// VFMA would round once where the reference rounds twice.
.macro multiply_inputs inputs:vararg
    .irp index, 0, 1
        .if \index < .Lvectors
            load_weights 6, r12, \index, .Lwidth
            .set .Lsum, \index
            .irp input, \inputs
                .if .Lsum < 2 * .Ltile
                    vmul.f32 q7, q6, \input
                    op3 vadd.f32, q, .Lsum, .Lsum, 7
                .endif
                .set .Lsum, .Lsum + 2
            .endr
        .endif
    .endr
.endm

// Takes `count` inputs of each pixel, one or two.
.macro convolve count
    load_inputs \count, 0, r4, r5
    load_inputs \count, 1, r8, r9
    load_inputs \count, 2, r10, r11
    multiply_inputs r4, r8, r10
    .if \count == 2
        multiply_inputs r5, r9, r11
    .endif
.endm

.macro take_vector pixel, index, sum
    .if .Lweighted && \pixel == 0
        load_weights 6, r12, \index, .Lwidth
    .endif
    access vldrw, 7, r\pixel, \index, .Lwidth
    .if .Lweighted
        vmul.f32 q7, q7, q6
    .endif
    .if .Lmaximum
        op3 vmaxnm.f32, q, \sum, \sum, 7
    .else
        op3 vadd.f32, q, \sum, \sum, 7
    .endif
.endm

// Takes one tap of each pixel's channels.
.macro take_tap
    each_sum take_vector
.endm

.macro finish_sum pixel, index, sum
    .if .Lweighted
        .if \pixel == 0
            access vldrw, 6, r2, \index, .Lwidth
        .endif
        op3 vadd.f32, q, \sum, \sum, 6
    .elseif !.Lmaximum
        // Helium cannot divide, but its lanes are the FPU's registers.
        each vdiv.f32, 4, 4 * (\sum), 4 * (\sum), 24, 0
    .endif
.endm

// r3 is the group's offset, and r2 points at its biases or holds the number of taps.
.macro finish
    .if .Lweighted
        predicate .Lwidth
    .elseif !.Lmaximum
        vmov s24, r2
        vcvt.f32.u32 s24, s24
    .endif
    each_sum finish_sum
    prepare_vector_clamp 6
    .irp pixel, 0, 1, 2
        .if \pixel < .Ltile
            ldr r0, [sp, #.Loutputs + 4 * \pixel]
            add r0, r3
            store_vectors r0, 2 * \pixel, .Lwidth
        .endif
    .endr
.endm

.macro repeat_to label
    le lr, \label
.endm

.endif
