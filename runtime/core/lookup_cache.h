/* The rows that a table has given for each key. It works in *rounds*, one for each batch: whatever
 * is found or added in one stays until the next begins, even where the options keep nothing. */
#pragma once

#include "runtime/core/lookup_options.h"
#include "runtime/core/packing.h"

typedef struct RtCachedRow {
    struct RtCachedRow *next;
    uint64_t packed[];
} RtCachedRow;

typedef struct {
    RtCachedRow *first, *last;
    uint64_t rows;
    uint64_t asked_in;     /* a round */
    uint64_t last_use;     /* counted over all keys */
    int64_t written, read; /* by the clock */
} RtCacheEntry;

/* All zeros can be closed. It must not move. */
typedef struct {
    RtLookupOptions options;
    RtPacking key, row; /* of the table's rows */
    RtKeys keys;        /* whose heap also has the rows */
    uint64_t round, uses;
    uint64_t weight; /* a key weighs as many as it has rows, and at least 1 */
    int64_t now, sweep_at_time;
    size_t sweep_at_bytes;
} RtLookupCache;

/* Each returns false, or NULL, if memory ran out, and the cache can then only be closed. */
bool rt_cache_open(RtLookupCache *cache, RtMemory *memory, const weir_table *table,
                   RtLookupOptions options);
void rt_cache_close(RtLookupCache *cache);

/* Begins a round of up to `keys` calls to rt_cache_find, after letting go of what has to go. */
bool rt_cache_begin(RtLookupCache *cache, int64_t now, size_t keys);

/* Sets *must_ask if the key's rows are to be added in this round, but only once for each key. */
RtCacheEntry *rt_cache_find(RtLookupCache *cache, const uint64_t *key, bool *must_ask);

/* Adds the rows whose keys were to be asked for. */
bool rt_cache_add(RtLookupCache *cache, const weir_batch *rows);
