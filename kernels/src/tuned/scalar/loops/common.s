// The assembler macros of the scalar loops. Each loop has a body for Thumb-2 and one for Thumb-1,
// and `.Lthumb2` picks. No access in either is unaligned.
//
// In Thumb-2 a load that follows another takes one cycle instead of two, so loads come in groups.
// In Thumb-1 only r0 to r7 can multiply, shift or add with carry, so the high registers hold plain
// sums, limits and pointers that are seldom used.

// Saves r4 to r11 and lr, which take `.Lsaved` bytes.
    .set .Lsaved, 36
.macro save
    .if .Lthumb2
        push {{r4-r11, lr}}
    .else
        push {{r4-r7, lr}}
        mov r4, r8
        mov r5, r9
        mov r6, r10
        mov r7, r11
        push {{r4-r7}}
    .endif
.endm

// Undoes `save` and returns.
.macro restore
    .if .Lthumb2
        pop {{r4-r11, pc}}
    .else
        pop {{r4-r7}}
        mov r8, r4
        mov r9, r5
        mov r10, r6
        mov r11, r7
        pop {{r4-r7, pc}}
    .endif
.endm

// A job is passed by value: its first four words arrive in r0 to r3, and the rest on the stack. Once
// `pushed` bytes lie below those, a field is at `[sp, #.Ljob + <its offset>]`.
.macro job_above pushed:vararg
    .set .Ljob, \pushed - 16
.endm

.macro purge_set
    .purgem save
    .purgem restore
    .purgem job_above
.endm
