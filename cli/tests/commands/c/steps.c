/* Reads digits from real values, in steps and under an observer, beside a model that takes rows. */
#include "models.h"

#include "samples.h"
#include "start.h"

static union {
    digits_arena digits;
    fomo_arena fomo;
} arena, other;

static struct {
    unsigned entered, left;
    int8_t scores[DIGITS_OUTPUT_LENGTH];
} seen;

static void enter(void *context, size_t layer) { *(unsigned *)context += digits_layer_name(layer) != NULL; }

static void leave(void *context, size_t layer, size_t offset, const void *bytes, size_t count) {
    seen.left += context == &seen.entered;
    if (layer == DIGITS_LAYERS - 1 && bytes) copy(&seen.scores[offset], bytes, count);
}

static const char *read_digit(unsigned sample) {
    static digits_progress progress;
    static const dunnock_observer observer = {enter, leave, &seen.entered};
    const uint8_t *expected = &SCORES[sample * DIGITS_OUTPUT_LENGTH];
    bool done = false;
    unsigned steps = 0;
    if (digits_step(&progress, &arena.digits, 1, &done) != DIGITS_FAULT_SEQUENCE) return "stepped unstarted\n";
    copy(digits_input(&arena.digits), &IMAGES[sample * DIGITS_INPUT_LENGTH], DIGITS_INPUT_LENGTH);
    if (digits_start(&progress, &arena.digits, &observer)) return "no start\n";
    if (digits_step(&progress, &other.digits, 1, &done) != DIGITS_FAULT_SEQUENCE) return "took another arena\n";
    for (; !done; steps++)
        if (digits_step(&progress, &arena.digits, 20000, &done)) return "fault\n";
    if (steps < 3 || seen.entered != seen.left || seen.left < DIGITS_LAYERS) return "too few calls\n";
    if (!equal(seen.scores, expected, DIGITS_OUTPUT_LENGTH)) return "observed other scores\n";
    return equal(digits_output(&arena.digits), expected, DIGITS_OUTPUT_LENGTH) ? NULL : "wrong scores\n";
}

static const char *look(void) {
    static fomo_progress progress;
    const int8_t *picture = (const int8_t *)PICTURES;
    bool done;
    if (fomo_start(&progress, &arena.fomo, NULL)) return "no start\n";
    for (unsigned row = 0; row < FOMO_ROWS; row++) {
        if (fomo_step(&progress, &arena.fomo, 1, &done) != FOMO_FAULT_SEQUENCE) return "ran without a row\n";
        if (fomo_push_row(&progress, &arena.fomo, &picture[row * FOMO_ROW_LENGTH])) return "refused a row\n";
    }
    if (fomo_push_row(&progress, &arena.fomo, picture) != FOMO_FAULT_SEQUENCE) return "took a row too many\n";
    if (fomo_step(&progress, &arena.fomo, SIZE_MAX, &done) || !done) return "did not finish\n";
    if (!equal(fomo_output(&arena.fomo), GRIDS, FOMO_OUTPUT_LENGTH)) return "wrong grid by rows\n";

    static digits_progress interrupted;
    if (digits_start(&interrupted, &arena.digits, NULL)) return "no start\n";
    if (fomo_run(&arena.fomo, &picture[FOMO_INPUT_LENGTH])) return "fault\n";
    if (!equal(fomo_output(&arena.fomo), &GRIDS[FOMO_OUTPUT_LENGTH], FOMO_OUTPUT_LENGTH)) return "wrong grid\n";
    return digits_step(&interrupted, &arena.digits, 1, &done) == DIGITS_FAULT_SEQUENCE ? NULL : "went on\n";
}

static const char *verdict(void) {
    const char *problem = look();
    for (unsigned sample = 0; sample < 3 && !problem; sample++) problem = read_digit(sample);
    if (!equal(digits_label_name(DIGITS_LABEL_SEVEN), (const uint8_t *)"seven", 6)) return "wrong label\n";
    if (digits_label_name(DIGITS_LABELS) || DIGITS_INPUT_RANK != 4 || FOMO_INPUT_DIM_2 != 48) return "wrong sizes\n";
    return problem ? problem : "all right\n";
}
