// From a sum to its output, given twice the fraction, the right shift less one, and twice the zero point
// plus one. A clamp takes lr.
.macro finish value, doubled, shift, offset
    smmlar \value, \value, \doubled, \value
    add \value, \value, \value, asr #31
    asr \value, \shift
    qadd \value, \value, \offset
    .if .Lclamps
        asrs \value, #1
        field lr, .Lmin
        cmp \value, lr
        it lt
        movlt \value, lr
        field lr, .Lmax
        cmp \value, lr
        it gt
        movgt \value, lr
    .else
        ssat \value, #8, \value, asr #1
    .endif
.endm
