MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 4M
  /* Beyond the reach of a branch. QEMU loads what lies here. */
  FAR   : ORIGIN = 0x21000000, LENGTH = 16M
}

SECTIONS {
  .far_ram (NOLOAD) : { *(.far_ram) } > FAR
  .far_flash : { *(.far_flash) } > FAR
  .far_code : { *(.Far_code.of_the_2_hottest.loops) } > FAR
}
