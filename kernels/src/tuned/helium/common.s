// Macros for every routine. Braces are doubled in these files, since they are format strings.
// Vector loads of tensors are always `vldrb`, which needs no alignment.
.cpu cortex-m55

// `requantize::Form`; a routine that requantizes sets .Lform to one of them.
.set .Lrectified, 0
.set .Lsigned, 1
.set .Lgeneral, 2

// Offsets in `walk::Scan`, whose first nine words are loaded together.
.set .Lscan_x, 0
.set .Lscan_column_step, 28
.set .Lscan_row_step, 32
.set .Lscan_left, 36
.set .Lscan_row_bytes, 44
.set .Lscan_zero_point, 52

// to = from + by, for any constant, with no spare register.
.macro OFFSET to, from, by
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
.macro ADVANCE operation, q, pointer, by
    .if (\by) >= -127 && (\by) <= 127
        \operation \q, [\pointer], #\by
    .else
        \operation \q, [\pointer]
        OFFSET \pointer, \pointer, \by
    .endif
.endm

// Runs `body` `count` times: unrolled, or from twice `unroll` on as a loop at the local `label`.
.macro TIMES count, unroll, counter, label, body:vararg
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
.macro QUAD q, a, b, c, d
    vmov \q[2], \q[0], \a, \c
    vmov \q[3], \q[1], \b, \d
.endm

// The first rounding of a requantization.
.macro MULTIPLY q, fraction, left
    .if .Lform == .Lgeneral
        vshl.s32 \q, \q, \left
    .endif
    vqrdmulh.s32 \q, \q, \fraction
.endm

// The second. VRSHL rounds ties up, so negative values first lose one: with `one` holding 1,
// VQDMLAH adds its operand's sign. A lane that does not shift must not lose it.
.macro ROUND q, right, one, spare
    .if .Lform == .Lsigned
        vqdmlah.s32 \q, \q, \one
    .elseif .Lform == .Lgeneral
        vand \spare, \q, \right
        vqdmlah.s32 \q, \spare, \one
    .endif
    vrshl.s32 \q, \q, \right
.endm

// Clamps saturated bytes to the `Limits` at sp + `at`, if the form has a clamp of its own.
.macro LIMIT q, spare, r, at
    .if .Lform == .Lgeneral
        ldrsb \r, [sp, #\at + 1]
        vdup.8 \spare, \r
        vmax.s8 \q, \q, \spare
        ldrsb \r, [sp, #\at + 2]
        vdup.8 \spare, \r
        vmin.s8 \q, \q, \spare
    .endif
.endm

// Stores the low bytes of fewer than four lanes.
.macro STORE_FEW q, pointer, count, r
    .irp lane, 0, 1, 2
        .if \lane < \count
            vmov.32 \r, \q[\lane]
            strb \r, [\pointer, #\lane]
        .endif
    .endr
.endm
