/* What the model keeps between runs. Each stream of inputs needs its own. */
typedef struct {name}_state {{
    uint8_t bytes[{upper}_STATE_BYTES] __attribute__((aligned(8)));
}} {name}_state;

/* Starts a stream. Call it before the first run, and after a fault. */
void {name}_init({name}_state *state);

