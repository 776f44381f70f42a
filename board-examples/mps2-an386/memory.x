MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 3M
  SLOTS : ORIGIN = 0x00300000, LENGTH = 512K
  RAM   : ORIGIN = 0x20000000, LENGTH = 4M
  PSRAM : ORIGIN = 0x21000000, LENGTH = 16M
}

SLOTS = ORIGIN(SLOTS);

/* Start-up code neither loads nor zeroes this section. */
SECTIONS {
  .psram (NOLOAD) : { *(.psram) } > PSRAM
}

INCLUDE ../stack.x
