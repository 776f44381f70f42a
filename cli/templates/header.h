{opening}{version}, for {built_for}. Link lib{name}.a.
{choices} *
 * Write each input through its pointer, call {name}_run, and read each output through its pointer.
 * A run overwrites the inputs. The outputs last until the arena is next written. */
#ifndef DUNNOCK_{upper}_H
#define DUNNOCK_{upper}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {upper}_ARENA_BYTES {arena_bytes}
#define {upper}_STATE_BYTES {state_bytes}
/* The most stack that {name}_run takes. */
#define {upper}_STACK_BYTES {stack_bytes}

/* Working memory, in a static or from malloc. Models that run in turn can share a union of arenas. */
typedef struct {name}_arena {{
    uint8_t bytes[{upper}_ARENA_BYTES] __attribute__((aligned(8)));
}} {name}_arena;

{tensors}{functions}
{faults}
#ifdef __cplusplus
}}
#endif

#endif
