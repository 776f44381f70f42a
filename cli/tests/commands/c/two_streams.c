/* Runs two instances of a model with state side by side, of which one is a few frames behind. */
#include "model.h"

#include "samples.h"
#include "start.h"

enum { FRAMES = sizeof input_0 / MODEL_INPUT_LENGTH, LAG = 3 };

static model_arena arena;

static bool responds(model_state *state, unsigned frame) {
    copy(model_input(&arena), &input_0[frame * MODEL_INPUT_LENGTH], MODEL_INPUT_LENGTH);
    return model_run(state, &arena) == 0 &&
           equal(model_output(&arena), &output_0[frame * MODEL_OUTPUT_LENGTH], MODEL_OUTPUT_LENGTH);
}

static const char *verdict(void) {
    static model_state left, right;
    model_init(&left);
    model_init(&right);
    for (unsigned frame = 0; frame < FRAMES + LAG; frame++) {
        if (frame < FRAMES && !responds(&left, frame)) return "wrong on the left\n";
        if (frame >= LAG && !responds(&right, frame - LAG)) return "wrong on the right\n";
    }
    return "all right\n";
}
