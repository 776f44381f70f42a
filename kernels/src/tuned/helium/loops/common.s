// The assembler macros that the loops of this set share. Braces are doubled in these files, since
// they are format strings. No access is wider than its operand's elements.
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

// Turns the sums of two channels that share their weights' bytes into 16 times their own.
.macro separate high, low
    .if .Lsummed
        sub \high, \high, \low, asr #4
    .elseif .Lnibbles
        lsl \high, \high, #4
    .endif
.endm

// The product of a requantization.
.macro multiply q, fraction
    .if .Lonce == 0
        vqrdmulh.s32 \q, \q, \fraction
    .elseif .Lgeneral
        vqdmulh.s32 \q, \q, \fraction
    .else
        vrmulh.s32 \q, \q, \fraction
    .endif
.endm

// The shift that follows. VRSHL rounds ties up, so negative values first lose one: with `one`
// holding 1, VQDMLAH adds its operand's sign. A lane that does not shift must not lose it.
.macro round q, right, one, spare
    .if .Lsigned
        vqdmlah.s32 \q, \q, \one
    .elseif .Lgeneral && .Lonce == 0
        vand \spare, \q, \right
        vqdmlah.s32 \q, \spare, \one
    .endif
    .if .Lgeneral || .Lonce == 0
        vrshl.s32 \q, \q, \right
    .endif
.endm

// VMAX or VMIN with a field of the `Limits` at sp + .Llimits.
.macro bound operation, field, q, spare, r
    ldrsh \r, [sp, #.Llimits + \field]
    .if .Lhalfwords
        vdup.16 \spare, \r
        \operation\().s16 \q, \q, \spare
    .else
        vdup.8 \spare, \r
        \operation\().s8 \q, \q, \spare
    .endif
.endm

// Clamps saturated outputs, as far as the form asks for.
.macro limit q, spare, r
    .if .Lgeneral || .Lonce
        bound vmax, .Llimits_min, \q, \spare, \r
    .endif
    .if .Lgeneral
        bound vmin, .Llimits_max, \q, \spare, \r
    .endif
.endm

// Stores the outputs in the low bits of up to four lanes, and moves the pointer.
.macro store_quad q, pointer, by, count, r
    .if \count < 4
        .irp lane, 0, 1, 2
            .if \lane < \count
                vmov.32 \r, \q[\lane]
                .if .Lhalfwords
                    strh \r, [\pointer, #2 * \lane]
                .else
                    strb \r, [\pointer, #\lane]
                .endif
            .endif
        .endr
        offset \pointer, \pointer, \by
    .elseif .Lhalfwords && (\by) <= 254
        vstrh.32 \q, [\pointer], #\by
    .elseif .Lhalfwords
        advance vstrh.32, \q, \pointer, \by
    .else
        advance vstrb.32, \q, \pointer, \by
    .endif
.endm

.macro purge_set
    .irp name, offset, advance, repeat, quad, separate, multiply, round, bound, limit, store_quad
        .purgem \name
    .endr
.endm
