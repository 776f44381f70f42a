/* Gives a model its custom operator, and holds the header's conversions to the model's own. */
#include "custom.h"
#include "quantize.h"

#include "start.h"

static custom_arena arena;

/* Each real value plus the byte of options. It faults on the least integer. */
int offset(const dunnock_tensor *inputs, size_t input_count, const dunnock_tensor *outputs, size_t output_count,
           const uint8_t *options, size_t option_bytes) {
    if (input_count != 1 || output_count != 1 || option_bytes != 1) return CUSTOM_FAULT_SHAPE;
    if (inputs->type != DUNNOCK_INT8 || outputs->type != DUNNOCK_FLOAT32) return CUSTOM_FAULT_TYPE;
    if (inputs->unit_count != 1 || outputs->unit_count != 0 || outputs->bytes != 8) return CUSTOM_FAULT_QUANTIZATION;
    for (size_t index = 0; index < inputs->shape[inputs->rank - 1]; index++) {
        int8_t value = ((const int8_t *)inputs->data)[index];
        if (value == INT8_MIN) return CUSTOM_FAULT_DOMAIN;
        ((float *)outputs->data)[index] = inputs->units->scale * (float)(value - inputs->units->zero_point) + options[0];
    }
    return 0;
}

static const char *verdict(void) {
    static quantize_arena model;
    for (int step = -3000; step <= 3000; step++) {
        float real = step == 3000 ? __builtin_nanf("") : (float)step * 0.025f;
        *quantize_input(&model) = real;
        if (quantize_run(&model) || *quantize_output(&model) != custom_quantize_input(real)) return "rounds otherwise\n";
    }
    if (quantize_dequantize_output(-5) != -4.0f) return "dequantizes otherwise\n";

    custom_input(&arena)[0] = custom_quantize_input(-1.5f);
    custom_input(&arena)[1] = custom_quantize_input(4.0f);
    if (custom_run(&arena) || custom_output(&arena)[0] != 98.5f || custom_output(&arena)[1] != 104.0f) return "wrong\n";
    custom_input(&arena)[0] = INT8_MIN;
    return custom_run(&arena) == CUSTOM_FAULT_DOMAIN ? "all right\n" : "lost the fault\n";
}
