/* Runs whichever model is in the slot. QEMU has loaded that, and its samples beside it. The machine's
 * flash is RAM, so the image can then be damaged where it lies. */
#include "dunnock_slot.h"

#include "start.h"

enum { SLOT_BYTES = 0x40000, PIXELS = 64, CLASSES = 10, SAMPLES = 10 };
static uint8_t *const FLASH = (uint8_t *)0x100000;
/* Each image, and then its scores. */
static const uint8_t *const CASES = (const uint8_t *)0x200000;

static uint64_t arena[1024], state[16];
static const size_t IMAGE[] = {1, 8, 8, 1}, SCORES[] = {1, CLASSES};
static const dunnock_port INPUT = {NULL, DUNNOCK_INT8, IMAGE, 4, {0, 0}};
static const dunnock_port OUTPUT = {NULL, DUNNOCK_INT8, SCORES, 2, {0, 0}};
static const dunnock_firmware FIRMWARE = {arena, sizeof arena, state, sizeof state, 2048, &INPUT, 1, &OUTPUT, 1};
static dunnock_slot slot;

static int open_slot(void) { return dunnock_slot_open(&slot, FLASH, SLOT_BYTES, &FIRMWARE); }

static bool is_refused(void) { return open_slot() != 0 && dunnock_slot_run(&slot) == DUNNOCK_SLOT_FAULT_SEQUENCE; }

static const char *damage(void) {
    uint32_t length = ((const uint32_t *)FLASH)[2], seed = 1;
    for (unsigned change = 0; change < 1000; change++) {
        seed = seed * 1664525 + 1013904223;
        /* The header gets a share of them that its size would not give it. */
        uint32_t bit = (seed >> 8) % (8 * (change % 2 ? length : 160));
        FLASH[bit / 8] ^= 1 << bit % 8;
        if (!is_refused()) return "opened a damaged image\n";
        FLASH[bit / 8] ^= 1 << bit % 8;
    }
    if (open_slot()) return "refused the mended image\n";
    while (length--) {
        FLASH[length] = 0xFF;
        if (!is_refused()) return "opened a part of an image\n";
    }
    return open_slot() == DUNNOCK_SLOT_REFUSED_ERASED ? "all right\n" : "not erased\n";
}

static const char *verdict(void) {
    uint32_t version = 0;
    dunnock_units units;
    int refusal = dunnock_slot_check(FLASH, SLOT_BYTES, (uintptr_t)FLASH, &FIRMWARE, &version);
    if (refusal || (refusal = open_slot())) return dunnock_slot_reason(refusal);
    if (version != 7 || dunnock_slot_input(&slot, 1, NULL)) return "wrong header\n";
    for (const uint8_t *sample = CASES; sample < &CASES[SAMPLES * (PIXELS + CLASSES)]; sample += PIXELS + CLASSES) {
        copy(dunnock_slot_input(&slot, 0, &units), sample, PIXELS);
        if (units.zero_point != -128 || dunnock_slot_run(&slot)) return "fault\n";
        if (!equal(dunnock_slot_output(&slot, 0, NULL), &sample[PIXELS], CLASSES)) return "wrong\n";
    }
    return damage();
}
