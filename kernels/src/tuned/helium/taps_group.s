// GROUP: the outputs of one group of depthwise channels, from its taps' addresses.
//
//   r0 .. r8  the addresses of up to nine taps; or, with a table:
//   r0, r1  addresses     r4  what repeats a byte over its lane     r5  the table
//   r6  loop over the taps     r7  next entry     r8  what to add to each entry
//   r9  stream     r10  output     r11  2^15     r12  zero point, and 1 for ROUND
//   q0 .. q3  sums     q4  weights     q5  spare
//   q6, q7  16-bit products of the even (bottom) and odd (top) channels
.set .Lform, {form}
.set .Ltaps, {rows} * {columns}
.set .Lwide, {lanes} == 16

// Loads that widen and stores that narrow take low registers only.
.if .Lwide
    stream .req r9
    output .req r10
.else
    stream .req r2
    output .req r3
.endif

.macro LOAD q, pointer
    .if .Lwide
        vldrb.8 \q, [\pointer], #16
    .else
        vldrb.u16 \q, [\pointer], #8
    .endif
.endm

.macro INPUT q, pointer
    .if {sharing} == 0
        LOAD \q, \pointer
    .elseif {sharing} == 1
        vldrb.u16 \q, [\pointer]
        vsli.16 \q, \q, #8
    .else
        vldrb.u32 \q, [\pointer]
        vmul.i32 \q, \q, r4
    .endif
.endm

// Adds the upper halves of the products to their sums (times 2^15, doubled, high word), and leaves
// the lower halves in q5 for SETTLE, which later fills a gap between two loads.
.macro WIDEN_BOTTOM
    vmovlb.s16 q5, q6
    .if .Lwide
        vqdmlah.s32 q2, q6, r11
    .else
        vqdmlah.s32 q1, q6, r11
    .endif
.endm

.macro WIDEN_TOP
    vmovlb.s16 q5, q7
    vqdmlah.s32 q3, q7, r11
.endm

.macro SETTLE q
    vadd.i32 \q, \q, q5
.endm

// Products are widened two at a time. Bottom channels pair taps 0 and 1 and top channels 1 and 2,
// and so on, so that only one vector of products waits while a tap is loaded.
.macro FIRST_TAP pointer
    INPUT q6, \pointer
    .if .Lwide
        vmullt.s8 q7, q6, q4
        vmullb.s8 q6, q6, q4
        WIDEN_TOP
    .else
        vmullb.s8 q6, q6, q4
    .endif
.endm

.macro ODD_TAP pointer
    LOAD q4, stream
    .if .Lwide
        SETTLE q1
    .endif
    INPUT q7, \pointer
    .if {paired}
        vmullb.s8 q5, q7, q4
        vadd.i16 q6, q6, q5
    .else
        WIDEN_BOTTOM
        SETTLE q0
        vmullb.s8 q6, q7, q4
    .endif
    .if .Lwide
        vmullt.s8 q7, q7, q4
    .endif
    WIDEN_BOTTOM
.endm

.macro EVEN_TAP pointer
    LOAD q4, stream
    SETTLE q0
    .if .Lwide && {paired}
        INPUT q6, \pointer
        vmullt.s8 q5, q6, q4
        vadd.i16 q7, q7, q5
        vmullb.s8 q6, q6, q4
        WIDEN_TOP
    .else
        .if .Lwide
            WIDEN_TOP
            SETTLE q1
        .endif
        FIRST_TAP \pointer
    .endif
.endm

.macro TWO_TAPS
    ldrd r0, r1, [r7], #8
    add r0, r8
    add r1, r8
    ODD_TAP r0
    EVEN_TAP r1
.endm

.macro SUM_TAPS
    LOAD q4, stream
    .if {tabled}
        mov r7, r5
        ldr r0, [r7], #4
        add r0, r8
        FIRST_TAP r0
        TIMES ((.Ltaps-1)/2), 4, r6, 1, TWO_TAPS
        .if .Ltaps % 2 == 0
            ldr r0, [r7]
            add r0, r8
            ODD_TAP r0
        .endif
        add r8, #{lanes} >> {sharing}
    .else
        FIRST_TAP r0
        .irp tap, 1, 2, 3, 4, 5, 6, 7, 8
            .if \tap < .Ltaps && \tap % 2
                ODD_TAP r\tap
            .elseif \tap < .Ltaps
                EVEN_TAP r\tap
            .endif
        .endr
    .endif
    .if .Ltaps % 2
        .if .Lwide
            SETTLE q1
        .endif
        WIDEN_BOTTOM
        SETTLE q0
    .else
        SETTLE q0
        .if .Lwide
            WIDEN_TOP
            SETTLE q1
        .endif
    .endif
.endm

.macro RESCALE q
    .if .Lform == .Lgeneral
        vldrw.32 q5, [stream, #32]
    .endif
    vldrw.32 q4, [stream], #16
    MULTIPLY \q, q4, q5
    vldrw.32 q6, [stream], #16 * (1 + .Lform / .Lgeneral)
    ROUND \q, q6, r12, q7
.endm

.macro GROUP limits
    vldrw.32 q0, [stream], #16
    vldrw.32 q1, [stream], #16
    .if .Lwide
        vldrw.32 q2, [stream], #16
        vldrw.32 q3, [stream], #16
    .endif
    SUM_TAPS
    .if .Lform != .Lrectified
        mov r12, #1
    .endif
    RESCALE q0
    RESCALE q1
    .if .Lwide
        RESCALE q2
        RESCALE q3
    .endif
    .if .Lform != .Lrectified
        ldrsb r12, [sp, #\limits]
    .endif
    vqmovnb.s32 q0, q0
    .if .Lwide
        vqmovnt.s32 q0, q2
        vqmovnb.s32 q1, q1
        vqmovnt.s32 q1, q3
        vqadd.s16 q0, q0, r12
        vqadd.s16 q1, q1, r12
        vqmovnb.s16 q0, q0
        vqmovnt.s16 q0, q1
        LIMIT q0, q1, r12, \limits
        vstrb.8 q0, [output], #16
    .else
        vqmovnt.s32 q0, q1
        vqadd.s16 q0, q0, r12
        vqmovnb.s16 q0, q0
        LIMIT q0, q1, r12, \limits
        vstrb.16 q0, [output], #8
    .endif
.endm
