// The assembler macros that the loops of this set share. Braces are doubled in these files, since
// they are format strings. Tensors are loaded and stored as bytes, which need no alignment.
.cpu cortex-m55

// to = from + by, for any constant, with no spare register.
.macro offset to, from, by
    .if (\by) < 0
        subw \to, \from, #(-(\by)) & 0xFFF
    .else
        addw \to, \from, #(\by) & 0xFFF
    .endif
    .irp mask, 0xFF000, 0xFF00000, 0x70000000
        .if (\by) < 0 && ((-(\by)) & \mask)
            sub \to, \to, #(-(\by)) & \mask
        .elseif (\by) > 0 && ((\by) & \mask)
            add \to, \to, #(\by) & \mask
        .endif
    .endr
.endm

// A vector load or store, after which the pointer moves by any constant.
.macro advance operation, q, pointer, by
    .if (\by) >= -127 && (\by) <= 127
        \operation \q, [\pointer], #\by
    .else
        \operation \q, [\pointer]
        offset \pointer, \pointer, \by
    .endif
.endm

// Runs `body` `count` times: unrolled, or from twice `unroll` on as a loop at the local `label`.
.macro repeat count, unroll, counter, label, body:vararg
    .if (\count) >= 2 * (\unroll)
        movw \counter, #((\count) / (\unroll)) & 0xFFFF
        .if ((\count) / (\unroll)) >> 16
            movt \counter, #((\count) / (\unroll)) >> 16
        .endif
        \label:
        .rept \unroll
            \body
        .endr
        subs \counter, #1
        bne \label\()b
        .rept (\count) % (\unroll)
            \body
        .endr
    .elseif (\count) > 0
        .rept \count
            \body
        .endr
    .endif
.endm

// Four sums into the lanes of a vector.
.macro quad q, a, b, c, d
    vmov \q[2], \q[0], \a, \c
    vmov \q[3], \q[1], \b, \d
.endm

// The first rounding of a requantization.
.macro multiply q, fraction, left
    .if .Lgeneral
        vshl.s32 \q, \q, \left
    .endif
    vqrdmulh.s32 \q, \q, \fraction
.endm

// The second. VRSHL rounds ties up, so negative values first lose one: with `one` holding 1,
// VQDMLAH adds its operand's sign. A lane that does not shift must not lose it.
.macro round q, right, one, spare
    .if .Lsigned
        vqdmlah.s32 \q, \q, \one
    .elseif .Lgeneral
        vand \spare, \q, \right
        vqdmlah.s32 \q, \spare, \one
    .endif
    vrshl.s32 \q, \q, \right
.endm

// Clamps saturated bytes to the `Limits` at sp + .Llimits, if the form has a clamp of its own.
.macro limit q, spare, r
    .if .Lgeneral
        ldrsb \r, [sp, #.Llimits + .Llimits_min]
        vdup.8 \spare, \r
        vmax.s8 \q, \q, \spare
        ldrsb \r, [sp, #.Llimits + .Llimits_max]
        vdup.8 \spare, \r
        vmin.s8 \q, \q, \spare
    .endif
.endm

// Stores the low bytes of fewer than four lanes.
.macro store_few q, pointer, count, r
    .irp lane, 0, 1, 2
        .if \lane < \count
            vmov.32 \r, \q[\lane]
            strb \r, [\pointer, #\lane]
        .endif
    .endr
.endm

.macro purge_set
    .irp name, offset, advance, repeat, quad, multiply, round, limit, store_few
        .purgem \name
    .endr
.endm
