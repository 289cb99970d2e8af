/* Snapshots in memory, and a host that sums up the results of any program. */
#pragma once

#include "tests/api/ticks.h"

enum { MOST_LAYERS = 32, LAST_VALUES = 4 };

/* A whole snapshot and the changes after it. All zeros is none. */
typedef struct {
    weir_bytes layers[MOST_LAYERS];
    size_t count;
} Chain;

/* Adds a layer, and gives the options that write to it. */
weir_snapshot_options add_layer(Chain *chain);
void free_chain(Chain *chain);

/* The first layer is whole, and the others hold only changes. */
weir_status begin_layer(weir_query *query, Chain *chain);
weir_status end_layer(weir_query *query);

/* The hash covers every bit of the results, and their order. */
typedef struct {
    const weir_program *program;
    weir_query *query;
    Digest results;
    uint32_t unheard;          /* a bit for each output that is left out */
    int64_t last[LAST_VALUES]; /* the first BIGINTs of the last row */
} Listener;

/* `heap` may be NULL. A query that gives a million rows is stopped. */
weir_status listen_to(Listener *listener, const weir_program *program, TestHeap *heap);
