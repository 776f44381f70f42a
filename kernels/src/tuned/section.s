// Moves the loop that follows to the link section named in .Lname0 to .Lname3, eight letters to
// each, and leaves a jump to it that reaches any address.
//
// A generic function can give its assembly numbers but no text, so the name is spelled out again:
// `named` passes the letters so far to another macro, and is defined anew with each one.

.macro name_as letters
    .purgem named
    .macro named action, next
        \action \letters\next
    .endm
.endm

.macro named action, next
    \action \next
.endm

.macro move_to section
    push {{r0, r1}}
    ldr r0, .Ltarget\@
    str r0, [sp, #4]
    pop {{r0, pc}}
    .balign 4
.Ltarget\@:
    .word dunnock_loop_\@
    // A section of its own, so that the linker can drop an unused loop.
    .pushsection \section, "ax", %progbits, unique, 0x100000 + \@
    .balign 4
    .thumb_func
dunnock_loop_\@:
.endm

.irp word, .Lname0, .Lname1, .Lname2, .Lname3
    .irpc byte, 01234567
        .irpc letter, abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_
            .if ((\word >> (8 * \byte)) & 0xFF) == '\letter'
                named name_as, \letter
            .endif
        .endr
        .if ((\word >> (8 * \byte)) & 0xFF) == '.'
            named name_as, .
        .endif
    .endr
.endr
named move_to

.irp name, name_as, named, move_to
    .purgem \name
.endr
