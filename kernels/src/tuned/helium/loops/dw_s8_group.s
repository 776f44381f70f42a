// r0 .. r8   the addresses of up to nine taps; or, with a table:
//   r0, r1   addresses
//   r4       what repeats a byte over its lane
//   r5       the table
//   r6       the loop over the taps
//   r7       the next entry
//   r8       what to add to each entry
// r9         stream
// r10        output
// r11        2^15
// r12        zero point, and 1 for `round`
// q0 .. q3   sums
// q4         weights
// q5         spare
// q6, q7     16-bit products of the even (bottom) and odd (top) channels
//
// The macro `group`: the outputs of one group of channels, from its taps' addresses.

// Loads that widen and stores that narrow take low registers only.
.if .Lwide
    stream .req r9
    output .req r10
.else
    stream .req r2
    output .req r3
.endif

.macro load q, pointer
    .if .Lwide
        vldrb.8 \q, [\pointer], #16
    .else
        vldrb.u16 \q, [\pointer], #8
    .endif
.endm

.macro input q, pointer
    .if .Lsharing == 0
        load \q, \pointer
    .elseif .Lsharing == 1
        vldrb.u16 \q, [\pointer]
        vsli.16 \q, \q, #8
    .else
        vldrb.u32 \q, [\pointer]
        vmul.i32 \q, \q, r4
    .endif
.endm

// Adds the upper halves of the products to their sums (times 2^15, doubled, high word), and leaves
// the lower halves in q5 for `settle`, which later fills a gap between two loads.
.macro widen_bottom
    vmovlb.s16 q5, q6
    .if .Lwide
        vqdmlah.s32 q2, q6, r11
    .else
        vqdmlah.s32 q1, q6, r11
    .endif
.endm

.macro widen_top
    vmovlb.s16 q5, q7
    vqdmlah.s32 q3, q7, r11
.endm

.macro settle q
    vadd.i32 \q, \q, q5
.endm

// A group's first tap loads the biases that are left, each after a product.
.macro bias q, quad
    .if .Lfresh
        vldrw.32 \q, [stream, #16 * (\quad - .Lquads) - .Llanes]
    .endif
.endm

// Products are widened two at a time. Bottom channels pair taps 0 and 1 and top channels 1 and 2,
// and so on, so that only one vector of products waits while a tap is loaded.
.macro first_tap pointer
    input q6, \pointer
    .if .Lhalfwords
        vmullt.s16 q7, q6, q4
        bias q1, 1
        vmullb.s16 q6, q6, q4
    .elseif .Lwide
        vmullt.s8 q7, q6, q4
        bias q3, 3
        vmullb.s8 q6, q6, q4
        bias q2, 2
        vmovlb.s16 q5, q7
        bias q1, 1
        vqdmlah.s32 q3, q7, r11
    .else
        vmullb.s8 q6, q6, q4
        bias q1, 1
    .endif
    .set .Lfresh, 0
.endm

// The products of int16 inputs fill their lanes. Each is added during the next tap.
.macro halfword_tap pointer
    load q4, stream
    vadd.i32 q1, q1, q7
    input q5, \pointer
    vmullt.s16 q7, q5, q4
    vadd.i32 q0, q0, q6
    vmullb.s16 q6, q5, q4
.endm

.macro odd_tap pointer
    load q4, stream
    .if .Lwide
        settle q1
    .endif
    input q7, \pointer
    .if .Lpaired
        vmullb.s8 q5, q7, q4
        vadd.i16 q6, q6, q5
    .else
        widen_bottom
        settle q0
        vmullb.s8 q6, q7, q4
    .endif
    .if .Lwide
        vmullt.s8 q7, q7, q4
    .endif
    widen_bottom
.endm

.macro even_tap pointer
    load q4, stream
    settle q0
    .if .Lwide && .Lpaired
        input q6, \pointer
        vmullt.s8 q5, q6, q4
        vadd.i16 q7, q7, q5
        vmullb.s8 q6, q6, q4
        widen_top
    .else
        .if .Lwide
            widen_top
            settle q1
        .endif
        first_tap \pointer
    .endif
.endm

// Tap `index`, which is not the first.
.macro next_tap index, pointer
    .if .Lhalfwords
        halfword_tap \pointer
    .elseif (\index) % 2
        odd_tap \pointer
    .else
        even_tap \pointer
    .endif
.endm

.macro two_taps
    ldrd r0, r1, [r7], #8
    add r0, r8
    add r1, r8
    next_tap 1, r0
    next_tap 2, r1
.endm

.macro sum_taps
    load q4, stream
    .if .Ltabled
        mov r7, r5
        ldr r0, [r7], #4
        add r0, r8
        first_tap r0
        repeat ((.Ltaps-1)/2), 4, r6, 1, two_taps
        .if .Ltaps % 2 == 0
            ldr r0, [r7]
            add r0, r8
            next_tap 1, r0
        .endif
        add r8, #.Llanes >> .Lsharing
    .else
        first_tap r0
        .irp tap, 1, 2, 3, 4, 5, 6, 7, 8
            .if \tap < .Ltaps
                next_tap \tap, r\tap
            .endif
        .endr
    .endif
    .if .Lhalfwords
        vadd.i32 q1, q1, q7
        vadd.i32 q0, q0, q6
    .elseif .Ltaps % 2
        .if .Lwide
            settle q1
        .endif
        widen_bottom
        settle q0
    .else
        settle q0
        .if .Lwide
            widen_top
            settle q1
        .endif
    .endif
.endm

// `meanwhile` is an instruction for the integer pipe, which would be idle during the product.
.macro requantize q, meanwhile:vararg
    .if .Lgeneral
        vldrw.32 q5, [stream, #32]
        vshl.s32 \q, \q, q5
    .endif
    vldrw.32 q4, [stream], #16
    multiply \q, q4
    \meanwhile
    .if .Lgeneral || .Lonce == 0
        vldrw.32 q6, [stream], #16 * (1 + .Lgeneral)
        round \q, q6, r12, q7
    .endif
.endm

.macro group
    vldrw.32 q0, [stream], #16 * .Lquads
    .set .Lfresh, 1
    sum_taps
    .if .Lrectified == 0 && .Lonce == 0
        mov r12, #1
    .endif
    requantize q0
    requantize q1, vqmovnb.s32 q0, q0
    .if .Lquads == 4
        requantize q2, vqmovnb.s32 q1, q1
        requantize q3, vqmovnt.s32 q0, q2
    .endif
    .if .Lrectified == 0 && .Lhalfwords == 0
        ldrsh r12, [sp, #.Llimits + .Llimits_zero_point]
    .endif
    .if .Lhalfwords
        vqmovnt.s32 q0, q1
        limit q0, q1, r12
        vstrb.8 q0, [output], #16
    .elseif .Lwide && .Lrectified
        // Outputs are counted from the zero point of -128, so they saturate as unsigned bytes.
        vqmovnt.s32 q1, q3
        vqmovunb.s16 q0, q0
        vqmovunt.s16 q0, q1
        vadd.i8 q0, q0, r12
        vstrb.8 q0, [output], #16
    .elseif .Lwide
        vqadd.s16 q0, q0, r12
        vqmovnt.s32 q1, q3
        vqmovnb.s16 q0, q0
        vqadd.s16 q1, q1, r12
        vqmovnt.s16 q0, q1
        limit q0, q1, r12
        vstrb.8 q0, [output], #16
    .else
        vqmovnt.s32 q0, q1
        vqadd.s16 q0, q0, r12
        vqmovnb.s16 q0, q0
        limit q0, q1, r12
        vstrb.16 q0, [output], #8
    .endif
.endm
