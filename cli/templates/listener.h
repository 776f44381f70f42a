#define {upper}_SAMPLE_RATE {rate}

/* Takes mono samples, which are the only input, until the arena has the outputs of a window or none is left.
 * Moves *samples and *count past those, sets *ready to whether there are outputs, and returns 0 or a fault. */
int {name}_run({name}_state *state, {name}_arena *arena, const int16_t **samples, size_t *count, bool *ready);
