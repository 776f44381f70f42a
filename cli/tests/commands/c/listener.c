/* Plays a recording to a listener in pieces of an odd length. */
#include "wake.h"

#include "samples.h"
#include "start.h"

enum { PIECE = 333 };

static wake_arena arena;
static wake_state state;

static const char *verdict(void) {
    unsigned found = 0;
    wake_init(&state);
    for (unsigned start = 0; start < sizeof SAMPLES; start += 2 * PIECE) {
        int16_t piece[PIECE];
        const int16_t *samples = piece;
        size_t count = sizeof SAMPLES - start < 2 * PIECE ? (sizeof SAMPLES - start) / 2 : PIECE;
        copy(piece, &SAMPLES[start], 2 * count);
        while (count > 0) {
            bool ready;
            if (wake_run(&state, &arena, &samples, &count, &ready)) return "fault\n";
            if (ready && !equal(wake_output(&arena), &SCORES[found], WAKE_OUTPUT_LENGTH)) return "wrong\n";
            found += ready * WAKE_OUTPUT_LENGTH;
        }
    }
    return found == sizeof SCORES ? "all right\n" : "too few windows\n";
}
