/* Takes the next frame, which is the only input, and returns 0 or a fault. Sets *ready to whether the arena
 * has the outputs of a window: it does after {window} frames, and then after every {hop}. */
int {name}_run({name}_state *state, {name}_arena *arena, const {element} frame[{upper}_FRAME_LENGTH], bool *ready);
