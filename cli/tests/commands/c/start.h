/* Starts a test and prints its verdict. In QEMU it needs no C library. */
#include <stdbool.h>
#include <stdint.h>

static const char *verdict(void);

static inline void copy(void *to, const uint8_t *from, unsigned bytes) {
    while (bytes--) ((uint8_t *)to)[bytes] = from[bytes];
}

static inline bool equal(const void *found, const uint8_t *expected, unsigned bytes) {
    while (bytes--)
        if (((const uint8_t *)found)[bytes] != expected[bytes]) return false;
    return true;
}

#ifndef __arm__
#include <stdio.h>

int main(void) { return fputs(verdict(), stdout) < 0; }
#else
#ifndef RAM
#define RAM 0x20000000
#endif

enum { WRITE_STRING = 0x04, EXIT = 0x18, APPLICATION_EXIT = 0x20026 };

static void semihost(unsigned call, uintptr_t argument) {
    register unsigned r0 __asm__("r0") = call;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void finish(const char *message) {
    semihost(WRITE_STRING, (uintptr_t)message);
    semihost(EXIT, APPLICATION_EXIT);
}

static void hard_fault(void) { finish("hard fault\n"); }

/* QEMU loads .data and .bss in place. */
void start(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 = 0xF00000; /* Enables the FPU. */
#endif
#ifndef __ARM_FEATURE_UNALIGNED
    *(volatile uint32_t *)0xE000ED14 |= 8; /* Sets UNALIGN_TRP. */
#endif
    finish(verdict());
}

__attribute__((section(".vectors"), used)) static const struct {
    uintptr_t stack_top;
    void (*handlers[3])(void);
} vectors = {RAM + 0x80000, {start, hard_fault, hard_fault}};
#endif
