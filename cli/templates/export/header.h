{opening}{version}, for {platform}. Link lib{library}.a.{summary} */
#ifndef DUNNOCK_{upper}_H
#define DUNNOCK_{upper}_H

{guard}
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* What all of dunnock's headers share. */
#ifndef DUNNOCK_SHARED_TYPES
#define DUNNOCK_SHARED_TYPES

enum {{ {types} }};

/* real = scale * (integer - zero_point) */
typedef struct dunnock_units {{
    float scale;
    int32_t zero_point;
}} dunnock_units;

/* The nearest integer from least to greatest, with ties away from zero. NaN gives the zero point. */
static inline int32_t dunnock_quantize(float real, float scale, int32_t zero_point, int32_t least, int32_t greatest) {{
    float steps = real / scale;
    if (steps <= (float)(least - zero_point)) return least;
    if (steps >= (float)(greatest - zero_point)) return greatest;
    /* With a whole half, the float just below 0.5 would round up in the sum. */
    if (steps < 0.0f) return (int32_t)(steps - 0.49999997f) + zero_point;
    return steps >= 0.0f ? (int32_t)(steps + 0.49999997f) + zero_point : zero_point;
}}

/* A layer runs in one or more bands, and fused layers take turns. Either function may be NULL. After a band,
 * `bytes` is the part of the layer's output from `offset` on, or NULL if the band only worked towards that. */
typedef struct dunnock_observer {{
    void (*enter)(void *context, size_t layer);
    void (*leave)(void *context, size_t layer, size_t offset, const void *bytes, size_t count);
    void *context;
}} dunnock_observer;

/* An operand of a custom operator. It has no units, one, or one for each index along the quantized axis. */
typedef struct dunnock_tensor {{
    void *data;
    size_t bytes;
    const size_t *shape;
    size_t rank;
    const dunnock_units *units;
    size_t unit_count, quantized_axis;
    uint32_t type;
}} dunnock_tensor;

/* Reads the inputs' data and writes the outputs', which start as zeros. Returns 0 or a fault. */
typedef int dunnock_operator(const dunnock_tensor *inputs, size_t input_count, const dunnock_tensor *outputs,
                             size_t output_count, const uint8_t *options, size_t option_bytes);

#endif

{body}
#ifdef __cplusplus
}}
#endif

#endif
