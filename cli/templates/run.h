/* Runs the model on the stream's next inputs, and returns 0 or a fault. */
int {name}_run({name}_state *state, {name}_arena *arena);
