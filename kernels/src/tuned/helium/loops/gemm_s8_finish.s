// The end of a tile, woven into the start of the next.
//
// A vector instruction holds its pipe for two cycles, and the next starts after one only if it needs
// another pipe. The products leave the integer pipe idle, and rescaling needs little else. So the
// loop emits each instruction with `issue`, which first emits the next `step` of `finish` if that
// stalls nothing.

.set .Lscalar, 0
.set .Lmemory, 1
.set .Linteger, 2
.set .Lproduct, 3

// The number of the step that is due, or zero while there is nothing to finish.
.set .Ldue, 0
// The pipe of the last instruction, and how many have been issued since a step.
.set .Lpipe, .Lscalar
.set .Lsince, 0
// A deeper tile spreads the steps out, so that more of them fall between two products.
.if .Lchunks < 3
    .set .Lspacing, .Lchunks
.else
    .set .Lspacing, 4
.endif

.macro issue pipe, instruction:vararg
    .if .Ldue
        .set .Lbefore, \pipe
        .set .Lopen, .Lpipe == \pipe || .Lsince >= .Lspacing
        .set .Lflush, 0
        finish
    .endif
    \instruction
    .set .Lpipe, \pipe
    .set .Lsince, .Lsince + 1
.endm

// A step on the pipe of the instruction that it goes before brings the next along, to part the two.
.macro step pipe, instruction:vararg
    .set .Lnumber, .Lnumber + 1
    .if .Lnumber == .Ldue && (.Lflush || (.Lopen && \pipe != .Lpipe))
        \instruction
        .set .Ldue, .Ldue + 1
        .set .Lopen, \pipe == .Lbefore
        .set .Lpipe, \pipe
        .set .Lsince, 0
    .endif
.endm

// Emits the steps that are left.
.macro flush
    .set .Lbefore, .Lscalar
    .set .Lopen, 1
    .set .Lflush, 1
    finish
    .set .Ldue, 0
.endm

// Rescales the sums in q3 and q4, and stores them.
.macro finish
    .set .Lnumber, 0
    .if .Lnibbles
        step .Linteger, vshr.s32 q3, q3, #4
        step .Linteger, vshr.s32 q4, q4, #4
    .endif
    .if .Lgeneral
        rescale_any
    .else
        rescale
    .endif
    // The two pixels are narrowed together, as the halves of each lane.
    step .Linteger, vqmovnt.s32 q3, q4
    .if .Lhalfwords == 0
        .if .Lkeeps_zero_point == 0
            step .Lscalar, ldrsh r11, [sp, #.Llimits + .Llimits_zero_point]
        .endif
        step .Linteger, vqadd.s16 q3, q3, r11
        step .Linteger, vqmovnb.s16 q3, q3
    .endif
    .if .Lgeneral
        step .Linteger, bound vmax, .Llimits_min, q3, q4, r11
        step .Linteger, bound vmin, .Llimits_max, q3, q4, r11
    .elseif .Lonce
        step .Linteger, vmax.s16 q3, q3, q7
    .endif
    step .Lmemory, store_quad q3, r5, .Lpitch, .Lstored, r11
    step .Linteger, vrev32.16 q4, q3
    step .Lmemory, store_quad q4, r5, .Lpitch, .Lstored, r11
.endm

.macro rescale
    step .Linteger, vadd.i32 q3, q3, q5
    step .Lproduct, multiply q3, q6
    .if .Lsigned
        .if .Lnear == 0
            step .Lscalar, mov r11, #1
        .endif
        step .Lproduct, vqdmlah.s32 q3, q3, one
    .endif
    step .Linteger, vadd.i32 q4, q4, q5
    step .Lproduct, multiply q4, q6
    .if .Lonce == 0
        step .Linteger, vrshl.s32 q3, q3, q7
        .if .Lsigned
            step .Lproduct, vqdmlah.s32 q4, q4, one
        .endif
    .endif
    step .Linteger, vqmovnb.s32 q3, q3
    .if .Lonce == 0
        step .Linteger, vrshl.s32 q4, q4, q7
    .endif
.endm

// The general forms lack two registers, so q5 serves in turn for biases, left shifts and signs.
.macro rescale_any
    step .Lscalar, ldr r11, [sp]
    step .Lmemory, vldrw.32 q5, [r11, #-64]
    step .Linteger, vadd.i32 q3, q3, q5
    step .Linteger, vadd.i32 q4, q4, q5
    step .Lmemory, vldrw.32 q5, [r11, #-16]
    step .Linteger, vshl.s32 q3, q3, q5
    step .Lproduct, multiply q3, q6
    step .Linteger, vshl.s32 q4, q4, q5
    step .Lproduct, multiply q4, q6
    .if .Lonce == 0
        step .Lscalar, mov r11, #1
    .endif
    step .Linteger, round q3, q7, r11, q5
    step .Linteger, round q4, q7, r11, q5
    step .Linteger, vqmovnb.s32 q3, q3
.endm
