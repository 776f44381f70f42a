// The assembler macros that the loops of this set share.

// Armv8-M targets do not promise the DSP extension.
.if .Larmv8m
    .cpu cortex-m33
.endif

// Adds a constant of up to 28 bits and either sign, and leaves the flags alone.
.macro advance register, bytes
    .set .Lbytes, \bytes
    .if .Lbytes >= 1 << 28 || -.Lbytes >= 1 << 28
        .error "the reach must refuse so long a step"
    .endif
    .irp mask, 0xFF00000, 0xFF000, 0xFFF
        .if .Lbytes > 0 && (.Lbytes & \mask)
            add \register, \register, #(.Lbytes & \mask)
        .elseif .Lbytes < 0 && (-.Lbytes & \mask)
            sub \register, \register, #(-.Lbytes & \mask)
        .endif
    .endr
.endm

// Loads two aligned words. It needs the symbol `wide_loads`.
.macro load_pair first, second, base, offset
    .if .Lwide_loads
        ldrd \first, \second, [\base, #\offset]
    .else
        ldr \first, [\base, #\offset]
        ldr \second, [\base, #\offset + 4]
    .endif
.endm

// Saturates a result as the symbol `bits` says: to 8 or 16 signed bits, or to 15 unsigned ones.
.macro narrow sum
    .if .Lbits == 15
        usat \sum, #15, \sum
    .else
        ssat \sum, #.Lbits, \sum
    .endif
.endm

// Loads or stores a value of that width.
.macro get value, address:vararg
    .if .Lbits == 8
        ldrsb \value, \address
    .else
        ldrsh \value, \address
    .endif
.endm

.macro put value, address:vararg
    .if .Lbits == 8
        strb \value, \address
    .else
        strh \value, \address
    .endif
.endm

// Turns sums of one channel into outputs, given the three words of its `Scale`, which it leaves as they
// were. It needs the symbols `rectified` and `general`.
.macro requantize high, multiplier, offset, shifts, spare, sums:vararg
    .if .Lgeneral
        .irp sum, \sums
            lsl \sum, \sum, \shifts
        .endr
        ror \shifts, \shifts, #8
    .endif
    .irp sum, \sums
        .if .Lrectified
            smmla \sum, \sum, \multiplier, \offset
        .else
            .if .Lgeneral
                lsr \spare, \sum, \shifts
                sub \spare, \offset, \spare
            .else
                add \spare, \offset, \sum, asr #31
                .if \high
                    asr \sum, \sum, #7
                .else
                    add \sum, \sum
                .endif
            .endif
            smmlar \sum, \sum, \multiplier, \spare
        .endif
    .endr
    .if .Lgeneral
        ror \shifts, \shifts, #8
    .endif
    .irp sum, \sums
        asr \sum, \sum, \shifts
        narrow \sum
    .endr
    .if .Lgeneral
        ror \shifts, \shifts, #16
    .endif
.endm

// Shifts right by a constant and saturates to a byte. After `smmla sum, sum, multiplier, offset` with
// the two words of a `Line`, that requantizes a layer with one shift.
.macro saturate shift, sums:vararg
    .irp sum, \sums
        ssat \sum, #8, \sum, asr #\shift
    .endr
.endm

// Turns the sums of a high channel and a low one into bytes, with the scales at r5, which it moves
// past them. It uses r0 to r3, and needs the symbols `shift` and `high`.
.macro scale_tile a, b, c, d
    .if .Lshift
        ldm r5!, {{r0-r3}}
        smmla \a, \a, r0, r1
        smmla \b, \b, r0, r1
        saturate .Lshift+8*.Lhigh, \a
        smmla \c, \c, r2, r3
        saturate .Lshift+8*.Lhigh, \b
        smmla \d, \d, r2, r3
        saturate .Lshift, \c, \d
    .else
        ldm r5!, {{r0-r2}}
        requantize .Lhigh, r0, r1, r2, r3, \a, \b
        ldm r5!, {{r0-r2}}
        requantize 0, r0, r1, r2, r3, \c, \d
    .endif
.endm

// Turns a sum into a byte as `compact::apply` does. `offset` is one more than twice the zero point.
.macro requantize_compact signed, multiplier, shift, offset, sum
    smmlar \sum, \sum, \multiplier, \sum
    .if \signed
        add \sum, \sum, \sum, asr #31
    .endif
    asr \sum, \sum, \shift
    add \sum, \offset
    ssat \sum, #8, \sum, asr #1
.endm

// Finds an item: one of a pixel's words, or one of the values after them.
.macro locate
    .set .Lpart, .Litem % .Litems
    .set .Lis_word, .Lpart < .Lwords
    .if .Lis_word
        .set .Lchannel, .Lper_word * .Lpart
    .else
        .set .Lchannel, (.Lper_word - 1) * .Lwords + .Lpart
    .endif
    .set .Lfrom, .Litem / .Litems * .Linput_step + .Lsize * .Lchannel
    .set .Lto, 2 * (.Litem / .Litems * .Loutput_step + .Lchannel)
    .set .Lwanted, .Litem < .Ltotal
    .set .Litem, .Litem + 1
.endm

.macro widen_unrolled pixels, channels
    .set .Lper_word, 4 / .Lsize
    .set .Lwords, \channels / .Lper_word * (1 - .Lbytewise)
    .set .Litems, \channels - (.Lper_word - 1) * .Lwords
    .set .Ltotal, \pixels * .Litems
    .set .Litem, 0
    .rept (.Ltotal + 4) / 5
        .irp value, r8, r9, r10, r11, r12
            locate
            .if .Lwanted && .Lis_word
                ldr \value, [r4, #.Lfrom]
            .elseif .Lwanted
                get \value, [r4, #.Lfrom]
            .endif
        .endr
        .set .Litem, .Litem - 5
        .irp value, r8, r9, r10, r11, r12
            locate
            .if .Lwanted && .Lis_word && .Lsize == 2
                str \value, [r5, #.Lto]
            .elseif .Lwanted && .Lis_word
                sxtb16 r7, \value
                str r7, [r5, #.Lto]
                sxtb16 r7, \value, ror #8
                str r7, [r5, #.Lto + 4]
            .elseif .Lwanted
                strh \value, [r5, #.Lto]
            .endif
        .endr
    .endr
.endm

// Widens `count` pixels from r4 to r5, moves both on, and uses r7 to lr. It needs the symbols
// `size`, `input_step`, `output_step` and `bytewise`, and the fields of `widen::Blocks`.
.macro widen count
    .if .Lblocks
        movw lr, #.Lblocks
6:
        widen_unrolled 1, .Lblock
        adds r4, #.Lsize * .Lblock
        adds r5, #2 * .Lblock
        subs lr, #1
        bne 6b
    .endif
    widen_unrolled \count, .Lafter_blocks
    advance r4, \count * .Linput_step - .Lsize * .Lblock * .Lblocks
    advance r5, 2 * (\count * .Loutput_step - .Lblock * .Lblocks)
.endm

.macro purge_set
    .irp name, advance, load_pair, requantize, saturate, scale_tile, requantize_compact
        .purgem \name
    .endr
    .irp name, narrow, get, put, locate, widen_unrolled, widen
        .purgem \name
    .endr
.endm
