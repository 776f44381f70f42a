/* An input or output that the firmware expects. Of several, each goes by its name. With a scale of 0 the
 * model may have any units. */
typedef struct dunnock_port {
    const char *name;
    uint32_t type;
    const size_t *shape;
    size_t rank;
    dunnock_units units;
} dunnock_port;

/* What the firmware has for a model. The arena and the state must be aligned to 8. */
typedef struct dunnock_firmware {
    void *arena;
    size_t arena_bytes;
    void *state;
    size_t state_bytes, stack_bytes;
    const dunnock_port *inputs;
    size_t input_count;
    const dunnock_port *outputs;
    size_t output_count;
} dunnock_firmware;

/* An open slot. */
typedef struct dunnock_slot {
    uintptr_t words[20];
} dunnock_slot;

