/* Runs a conformance case with one input and one output, in an arena as malloc aligns it. */
#include "model.h"

#include "samples.h"
#include "start.h"

static struct {
    uint64_t before;
    model_arena arena;
} heap __attribute__((aligned(16)));

#if MODEL_STATE_BYTES
static model_state state;
#define RUN(arena) model_run(&state, arena)
#else
#define RUN(arena) model_run(arena)
#endif

static const char *verdict(void) {
    model_arena *arena = &heap.arena;
    if ((uintptr_t)arena % 16 != 8) return "the arena asks for more than malloc gives\n";
#if MODEL_STATE_BYTES
    if (RUN(arena) != MODEL_FAULT_BUFFER) return "ran from zeros instead of the initial state\n";
    model_init(&state);
#endif
    unsigned in = MODEL_INPUT_LENGTH * sizeof *model_input(arena);
    unsigned out = MODEL_OUTPUT_LENGTH * sizeof *model_output(arena);
    for (unsigned sample = 0; sample < sizeof input_0 / in; sample++) {
        copy(model_input(arena), &input_0[sample * in], in);
        if (RUN(arena) || !equal(model_output(arena), &output_0[sample * out], out)) return "wrong\n";
    }
    return "all right\n";
}
