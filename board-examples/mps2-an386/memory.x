MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 4M
  PSRAM : ORIGIN = 0x21000000, LENGTH = 16M
}

/* Start-up code neither loads nor zeroes this section. */
SECTIONS {
  .psram (NOLOAD) : { *(.psram) } > PSRAM
}

INCLUDE ../stack.x
