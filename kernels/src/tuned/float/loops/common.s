// The assembler macros that the float loops share. They need the symbols `helium`, `min` and `max`;
// the last two are the bits of the clamp's bounds.

// A target's name does not promise an FPU. The compiler selects these loops only where there is one.
.if .Lhelium
    .if !.Larmv8m
        .error "Helium needs an Armv8-M target"
    .endif
    .cpu cortex-m55
.elseif .Larmv8m
    .fpu fpv5-sp-d16
.else
    .fpu fpv4-sp-d16
.endif

.set .Lsign, 0x80000000
.set .Linfinity, 0x7F800000
.set .Lis_open, .Lmin == .Lsign + .Linfinity && .Lmax == .Linfinity
.set .Lis_finite, .Lmin == .Lsign + .Linfinity - 1 && .Lmax == .Linfinity - 1

// These take the numbers of their registers as expressions: `op3 vadd.f32, s, 1, 1, 4 * 4` is
// `vadd.f32 s1, s1, s16`. Only in alternate mode does the assembler turn a number into text.
.macro op1 operation, bank, first, rest:vararg
    .altmacro
    spell1 \operation, \bank, %(\first), \rest
.endm
.macro spell1 operation, bank, first, rest:vararg
    .noaltmacro
    \operation \bank\first, \rest
.endm

.macro op2 operation, bank, first, second, rest:vararg
    .altmacro
    spell2 \operation, \bank, %(\first), %(\second), \rest
.endm
.macro spell2 operation, bank, first, second, rest:vararg
    .noaltmacro
    .ifb \rest
        \operation \bank\first, \bank\second
    .else
        \operation \bank\first, \bank\second, \rest
    .endif
.endm

.macro op3 operation, bank, first, second, third
    .altmacro
    spell3 \operation, \bank, %(\first), %(\second), %(\third)
.endm
.macro spell3 operation, bank, first, second, third
    .noaltmacro
    \operation \bank\first, \bank\second, \bank\third
.endm

// `count` scalar operations, on consecutive registers from `to`, `left` and `right`. With a `step` of
// zero the right one stays the same.
.macro each operation, count, to, left, right, step=1
    .set .Leach, 0
    .rept \count
        op3 \operation, s, (\to) + .Leach, (\left) + .Leach, (\right) + \step * .Leach
        .set .Leach, .Leach + 1
    .endr
.endm

// Loads `count` scalar registers from number `first` on, and moves `pointer` past them.
.macro load pointer, first, count
    .altmacro
    spell_load \pointer, %(\first), %((\first) + (\count) - 1)
.endm
.macro spell_load pointer, first, last
    .noaltmacro
    vldm \pointer!, {{s\first-s\last}}
.endm

// Moves the scalar register of that number to `value`.
.macro to_core value, number
    .altmacro
    spell_to_core \value, %(\number)
.endm
.macro spell_to_core value, number
    .noaltmacro
    vmov \value, s\number
.endm

.macro constant register, bits
    movw \register, #(\bits) & 0xFFFF
    movt \register, #(\bits) >> 16
.endm

// Sets r8 to r11 for `clamp`.
.macro prepare_clamp
    .if .Lis_finite
        mov r8, #2 * .Linfinity
    .elseif !.Lis_open
        constant r8, .Linfinity + 1
        constant r9, .Lsign + .Linfinity + 1
        constant r10, .Lmax
        constant r11, .Lmin | .Lsign
    .endif
    .if .Lmax == .Linfinity - 1 && !.Lis_finite
        sub r8, #1
    .endif
.endm

// Clamps the bits of a float, which takes half the time of the FPU's comparisons. NaNs of either
// sign lie beyond the infinities, and pass. Unless `minus_zero`, the value must not be that.
.macro clamp value, minus_zero
    .if .Lis_finite
        cmp r8, \value, lsl #1
        it eq
        subeq \value, #1
    .elseif !.Lis_open
        .if .Lmin == 0 && !\minus_zero
            cmp \value, r9
            it lt
            movlt \value, #0
        .else
            cmp \value, r11
            itt hi
            cmphi r9, \value
            .if .Lmin == 0
                movhi \value, #0
            .else
                movhi \value, r11
            .endif
        .endif
        .if .Lmax == .Linfinity - 1
            cmp \value, r8
            it eq
            moveq \value, r10
        .else
            cmp \value, r10
            itt gt
            cmpgt r8, \value
            movgt \value, r10
        .endif
    .endif
.endm

// Clamps up to four scalar registers from number `first` on, and stores them from `offset` bytes
// after `pointer`. It uses r4 to r7.
.macro store_scalars pointer, offset, first, count, minus_zero
    .irp index, 4, 5, 6, 7
        .if \index - 4 < \count
            to_core r\index, (\first) + \index - 4
        .endif
    .endr
    .irp index, 4, 5, 6, 7
        .if \index - 4 < \count
            clamp r\index, \minus_zero
            str r\index, [\pointer, #(\offset) + 4 * (\index - 4)]
        .endif
    .endr
.endm

.macro splat vector, bits
    .if \bits
        constant r4, \bits
        op1 vdup.32, q, \vector, r4
    .else
        op1 vmov.i32, q, \vector, #0
    .endif
.endm

// Puts the clamp's bounds in vector `bounds` and the next. It uses r4.
.macro prepare_vector_clamp bounds
    .if !.Lis_open
        splat \bounds, .Lmin
        splat \bounds + 1, .Lmax
    .endif
.endm

// VMAXNM and VMINNM would turn NaN into a bound, so they leave out the lanes that hold one.
.macro clamp_vector vector, bounds
    .if !.Lis_open
        .altmacro
        spell_ordered %(\vector)
        op3 vmaxnmt.f32, q, \vector, \vector, \bounds
        op3 vminnmt.f32, q, \vector, \vector, \bounds + 1
    .endif
.endm
.macro spell_ordered vector
    .noaltmacro
    vptt.f32 eq, q\vector, q\vector
.endm

// Sets the predicate for the last vector of `width` channels, if that is short. It uses r4.
.macro predicate width
    .if (\width) % 4
        movs r4, #(\width) % 4
        vctp.32 r4
    .endif
.endm

// Loads or stores vector `index` of the `width` channels at `pointer`, after `predicate`.
.macro access operation, vector, pointer, index, width
    .if 4 * (\index) + 4 > \width
        vpst
        op1 \operation\()t.32, q, \vector, [\pointer, #16 * (\index)]
    .else
        op1 \operation\().32, q, \vector, [\pointer, #16 * (\index)]
    .endif
.endm

// Clamps the vectors of `width` channels from number `first` on, and stores them. The bounds are in
// q6 and q7. It uses r4.
.macro store_vectors pointer, first, width
    .set .Lstored, 0
    .rept (\width + 3) / 4
        clamp_vector \first + .Lstored, 6
        .if 4 * .Lstored + 4 > \width
            predicate \width
        .endif
        access vstrw, \first + .Lstored, \pointer, .Lstored, \width
        .set .Lstored, .Lstored + 1
    .endr
.endm

// Loads vector `index` of a row of `width` weights, and moves on. The lanes of a short vector that
// hold the next row's weights give sums that nothing stores.
.macro load_weights vector, pointer, index, width
    .if 4 * (\index) + 4 > \width
        op1 vldrw.32, q, \vector, [\pointer], #4 * ((\width) % 4)
    .else
        op1 vldrw.32, q, \vector, [\pointer], #16
    .endif
.endm

.macro purge_set
    .irp name, op1, spell1, op2, spell2, op3, spell3, each, load, spell_load, to_core, spell_to_core
        .purgem \name
    .endr
    .irp name, constant, prepare_clamp, clamp, store_scalars, splat, prepare_vector_clamp
        .purgem \name
    .endr
    .irp name, clamp_vector, spell_ordered, predicate, access, store_vectors, load_weights
        .purgem \name
    .endr
.endm
