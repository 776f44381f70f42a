/* The stack lies below the statics, and gets all the RAM that they leave. An overflow then runs off
   the start of RAM and faults, where by default it would overwrite the arena. If you add a section
   to RAM, add its size here. */
SECTIONS {
  .stack (NOLOAD) : {
    _stack_end = .;
    _statics = ABSOLUTE(SIZEOF(.data) + SIZEOF(.bss) + SIZEOF(.uninit)
      + ALIGNOF(.data) + ALIGNOF(.bss) + ALIGNOF(.uninit));
    . += (LENGTH(RAM) - MIN(_statics, LENGTH(RAM))) & ~7;
    _stack_start = .;
  } > RAM
} INSERT BEFORE .data;

ASSERT(SIZEOF(.stack) >= 1K, "the statics leave less than 1 KiB of RAM for the stack");
