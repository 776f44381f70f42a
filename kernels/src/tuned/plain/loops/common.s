// The assembler macros that these loops share.
//
// A call is passed by value, so its first four words arrive in r0 to r3. `enter` pushes those next to the
// rest, and saves the registers. A field then lies at `[sp, #.Lcall + <its offset>]`.

.macro enter
    push {{r0-r3}}
    push {{r4-r7, lr}}
    .if .Lthumb2
        push {{r8-r11}}
    .else
        mov r4, r8
        mov r5, r9
        mov r6, r10
        mov r7, r11
        push {{r4-r7}}
    .endif
    .set .Lcall, 36
.endm

.macro leave
    .if .Lthumb2
        pop {{r8-r11}}
    .else
        pop {{r4-r7}}
        mov r8, r4
        mov r9, r5
        mov r10, r6
        mov r11, r7
    .endif
    pop {{r4-r7}}
    pop {{r0}}
    add sp, #16
    bx r0
.endm

.macro field register, offset
    ldr \register, [sp, #.Lcall + \offset]
.endm

.macro keep register, offset
    str \register, [sp, #.Lcall + \offset]
.endm

// Armv8-M targets do not promise the DSP extension.
.macro use_dsp
    .if .Larmv8m
        .cpu cortex-m33
    .endif
.endm

.macro purge_set
    .irp name, enter, leave, field, keep, use_dsp
        .purgem \name
    .endr
.endm
