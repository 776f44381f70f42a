/* Runs two models in one arena, the second on two streams of which one is a frame behind. */
#include "digits.h"
#include "stream_v2.h"

#include "samples.h"
#include "start.h"

static union {
    digits_arena digits;
    stream_v2_arena stream;
} arena;

static bool classifies(unsigned sample) {
    copy(digits_input(&arena.digits), &IMAGES[sample * DIGITS_INPUT_LENGTH], DIGITS_INPUT_LENGTH);
    const uint8_t *expected = &SCORES[sample * DIGITS_OUTPUT_LENGTH];
    return digits_run(&arena.digits) == 0 &&
           equal(digits_output(&arena.digits), expected, DIGITS_OUTPUT_LENGTH);
}

static bool responds(stream_v2_state *state, unsigned frame) {
    const uint8_t *input = &FRAMES[frame * STREAM_V2_INPUT_LENGTH];
    copy(stream_v2_input(&arena.stream), input, STREAM_V2_INPUT_LENGTH);
    const uint8_t *expected = &RESPONSES[frame * STREAM_V2_OUTPUT_LENGTH];
    return stream_v2_run(state, &arena.stream) == 0 &&
           equal(stream_v2_output(&arena.stream), expected, STREAM_V2_OUTPUT_LENGTH);
}

static const char *verdict(void) {
    stream_v2_state left, right;
    for (unsigned pass = 0; pass < 2; pass++) {
        stream_v2_init(&left);
        stream_v2_init(&right);
        for (unsigned frame = 0; frame < sizeof FRAMES / STREAM_V2_INPUT_LENGTH; frame++) {
            if (!responds(&left, frame)) return "wrong response on the left\n";
            if (frame && !responds(&right, frame - 1)) return "wrong response on the right\n";
            if (!classifies(frame % 10)) return "wrong scores\n";
        }
        digits_reset();
    }
    if (stream_v2_run(0, &arena.stream) != STREAM_V2_FAULT_BUFFER) return "took a null state\n";
    return digits_run(0) == DIGITS_FAULT_BUFFER ? "all right\n" : "took a null arena\n";
}
