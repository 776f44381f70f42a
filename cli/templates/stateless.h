/* Runs the model, and returns 0 or a fault. */
int {name}_run({name}_arena *arena);

/* Does nothing, as this model keeps nothing between runs. */
void {name}_reset(void);
