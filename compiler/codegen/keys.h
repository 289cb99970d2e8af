/* Finding the state of each row's key, laid out as runtime/core/keys.h asks. */
#pragma once

#include "compiler/codegen/layout.h"
#include "compiler/codegen/pipeline.h"
#include "runtime/core/keys.h"

typedef struct {
    IntList columns;
    Cell *cells;
    Layout values;
    RtKeyShape shape;
} Key;

Key key_lay_out(Arena *arena, const Plan *input, IntList columns);

/* `size` is that of the state after the key. */
void key_set_state_size(Key *key, uint32_t size);

/* Fills `found` with an address for each row: that of the state after its key. `keys` is an RtKeys
 * with room for them all. */
void gen_find_keys(Gen *g, const Key *key, const Reader *reader, IrValue keys, IrValue found);

/* The values of a key, from such an address. */
void gen_load_key(Gen *g, const Key *key, IrValue found, Value *values);
