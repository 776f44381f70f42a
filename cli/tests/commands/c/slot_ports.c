/* Runs two slots: a model whose inputs and outputs the firmware lists in another order, and one with state. */
#include "dunnock_slot.h"

#include "samples.h"
#include "start.h"

#define PORT(name, type, ...) {name, type, (const size_t[]){__VA_ARGS__}, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {0, 0}}

static uint64_t arena[256], state[4];
static const dunnock_port INPUTS[] = {PORT("x0", DUNNOCK_INT8, 1, 12, 12, 2), PORT("x1", DUNNOCK_INT8, 1, 5)};
static const dunnock_port OUTPUTS[] = {PORT("softmax", DUNNOCK_INT8, 1, 4), PORT("dense_2", DUNNOCK_INT8, 1, 3)};
static const dunnock_port MISNAMED[] = {PORT("softmax", DUNNOCK_INT8, 1, 4), PORT("dense", DUNNOCK_INT8, 1, 3)};
static const dunnock_port FLOATS = PORT(NULL, DUNNOCK_FLOAT32, 1, 4);
static const dunnock_firmware PAIR = {arena, sizeof arena, NULL, 0, 4096, INPUTS, 2, OUTPUTS, 2};
static const dunnock_firmware OTHER = {arena, sizeof arena, NULL, 0, 4096, INPUTS, 2, MISNAMED, 2};
static const dunnock_firmware CRAMPED = {arena, sizeof arena, state, 8, 4096, &FLOATS, 1, &FLOATS, 1};
static const dunnock_firmware KEPT = {arena, sizeof arena, state, sizeof state, 4096, &FLOATS, 1, &FLOATS, 1};
static dunnock_slot slot;

static int open_slot(uintptr_t address, const dunnock_firmware *firmware) {
    return dunnock_slot_open(&slot, (const void *)address, 0x10000, firmware);
}

static const char *verdict(void) {
    if (open_slot(0x20000, &OTHER) != DUNNOCK_SLOT_REFUSED_OUTPUTS || open_slot(0x20000, &PAIR)) return "by name\n";
    copy(dunnock_slot_input(&slot, 0, NULL), X0, 288);
    copy(dunnock_slot_input(&slot, 1, NULL), X1, 5);
    if (dunnock_slot_run(&slot) || !equal(dunnock_slot_output(&slot, 0, NULL), SOFTMAX, 4)) return "wrong scores\n";
    if (!equal(dunnock_slot_output(&slot, 1, NULL), DENSE, 3)) return "wrong sums\n";

    if (open_slot(0x30008, &CRAMPED) != DUNNOCK_SLOT_REFUSED_STATE || open_slot(0x30008, &KEPT)) return "state\n";
    for (unsigned pass = 0; pass < 2; pass++, dunnock_slot_reset(&slot)) {
        for (unsigned at = 0; at < sizeof FRAMES; at += 16) {
            copy(dunnock_slot_input(&slot, 0, NULL), &FRAMES[at], 16);
            if (dunnock_slot_run(&slot) || !equal(dunnock_slot_output(&slot, 0, NULL), &SUMS[at], 16)) return "wrong\n";
        }
    }
    return "all right\n";
}
