/* All of this is RAM on QEMU's mps3-an547. src/guards.rs has the same addresses. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 320K
  RAM   : ORIGIN = 0x00050000, LENGTH = 192K
  LOOPS : ORIGIN = 0x20000000, LENGTH = 512K
}

/* Every function whose name ends in `assembly`, by its mangled name. */
SECTIONS {
  .loops : { *(.text.*assembly[!_]*) } > LOOPS
} INSERT BEFORE .vector_table;
