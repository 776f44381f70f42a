/* The model has its outputs in the order output_1, output_0, output_2. The samples go by position. */
#include "model.h"

#include "samples.h"
#include "start.h"

#ifdef MODEL_OUTPUT_0_LENGTH
#error "a macro names an output by its position"
#endif

static model_arena arena;

static const char *verdict(void) {
    copy(model_input(&arena), input_0, MODEL_INPUT_LENGTH * sizeof(float));
    unsigned bytes = MODEL_OUTPUT_OUTPUT_0_LENGTH * sizeof(float);
    bool right = model_run(&arena) == 0 && equal(model_output_output_1(&arena), output_0, bytes) &&
                 equal(model_output_output_0(&arena), output_1, bytes) &&
                 equal(model_output_output_2(&arena), output_2, bytes);
    return right ? "all right\n" : "wrong\n";
}
