/* Reads a snapshot and the changes that followed it, as one. It needs no program. */
#pragma once

#include "runtime/core/snapshot/format.h"
#include "runtime/core/snapshot/load.h"

typedef struct {
    const char *identity;
    uint32_t flags;
    RtStoredRecord own, key, kept, row;
    RtWire own_values;

    size_t first_layer;         /* whose entries count */
    uint64_t rows, rows_passed; /* that stand, and those before them that have left */
    uint64_t bytes;             /* of its entries and rows, in all layers */
} RtStoredOperator;

typedef struct {
    RtArena arena;
    RtBlockReader *layers;
    size_t layer_count;
    int64_t clock;
    RtStoredOperator *operators;
    uint32_t count;

    weir_query *query;  /* that it is being restored into, or NULL */
    bool shows_briefly; /* an entry's bytes last only while it is visited */

    size_t bad_layer;
    const char *problem; /* with that one, in words that follow its name */
} RtStored;

/* It borrows the bytes. Gives WEIR_OK, WEIR_NO_MEMORY or, with a problem, WEIR_BAD_DATA. Close it
 * in any case. */
weir_status rt_stored_open(RtStored *stored, RtMemory *memory, const weir_bytes *layers,
                           size_t count);
weir_status rt_stored_open_for(RtStored *stored, weir_query *query, const weir_bytes *layers,
                               size_t count, RtBlockWatcher watcher);
void rt_stored_close(RtStored *stored);

/* Shows each key that stands, with its latest state, in the order of the keys' first rows; or in
 * any, if the changes are too many for a query whose keys can spill. */
typedef weir_status RtEntryVisitor(void *user, RtWire key, RtWire state);
weir_status rt_stored_entries(RtStored *stored, uint32_t number, RtEntryVisitor *visit, void *user);

/* How many entries the first snapshot that counts has. */
size_t rt_stored_first_entries(const RtStored *stored, uint32_t number);

/* Loads each row that stands into `row`, or nowhere if that is NULL, and then calls `visit`. */
weir_status rt_stored_rows(RtStored *stored, uint32_t number, void *row, size_t row_size,
                           weir_status (*visit)(void *user), void *user);
