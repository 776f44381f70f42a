/* RAM is the DTCM, which has no wait states and leaves the data cache to the weights. */
MEMORY {
  FLASH : ORIGIN = 0x08000000, LENGTH = 2M
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K
}

INCLUDE ../stack.x
