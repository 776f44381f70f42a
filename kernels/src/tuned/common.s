// The assembler macros of every instruction set.

// Fails the build unless `to` lies exactly `bytes` after `from`: one of the two gaps is then
// negative. A jump into an unrolled loop relies on that.
.macro assert_size from, to, bytes
    .space (\to - \from) - (\bytes)
    .space (\bytes) - (\to - \from)
.endm

.macro purge_common
    .purgem assert_size
.endm
