/* A hit only stamps its entry, with no list to relink. Once the cache is over its weight, a sweep
 * keeps the three quarters that were used last, so its cost for each row added is constant. */
#include "runtime/core/lookup_cache.h"

enum { LEAST_BYTES_TO_SWEEP = 1 << 20, LEAST_PAUSE = 1000 };

bool rt_cache_open(RtLookupCache *cache, RtMemory *memory, const weir_table *table,
                   RtLookupOptions options)
{
    *cache = (RtLookupCache){options, .sweep_at_bytes = LEAST_BYTES_TO_SWEEP};
    rt_keys_open(&cache->keys, memory, &cache->key.shape);
    if (!rt_packing_open(&cache->key, memory, table->fields, table->lookup_key,
                         table->lookup_key_count))
        return false;
    cache->key.shape.state_size += sizeof(RtCacheEntry);
    return rt_packing_open(&cache->row, memory, table->fields, NULL, table->field_count);
}

void rt_cache_close(RtLookupCache *cache)
{
    if (cache->keys.memory)
        rt_keys_close(&cache->keys);
    rt_packing_close(&cache->key);
    rt_packing_close(&cache->row);
}

static RtCacheEntry *entry_of(const RtLookupCache *cache, char *key)
{
    return (RtCacheEntry *)(key + rt_packed_size(&cache->key));
}

static uint64_t weight_of(const RtCacheEntry *entry)
{
    return entry->rows ? entry->rows : 1;
}

static bool is_fresh(const RtLookupCache *cache, const RtCacheEntry *entry)
{
    const RtLookupOptions *options = &cache->options;
    return entry->asked_in && (entry->rows || options->keeps_missing_keys) &&
           cache->now - entry->written < options->after_write &&
           cache->now - entry->read < options->after_access;
}

static bool append(RtLookupCache *cache, RtCacheEntry *entry, const uint64_t *packed)
{
    size_t size = rt_packed_size(&cache->row);
    RtCachedRow *row = rt_arena_allocate(&cache->keys.heap, sizeof *row + size);
    if (!row)
        return false;
    row->next = NULL;
    *(entry->rows++ ? &entry->last->next : &entry->first) = row;
    entry->last = row;
    return rt_packed_keep_text(&cache->row, memcpy(row->packed, packed, size), &cache->keys.heap);
}

/* ---- Sweeping ---- */

typedef struct {
    const RtLookupCache *cache;
    uint64_t first_use; /* of those that stay */
} Sweep;

static bool stays(void *context, char *key)
{
    const Sweep *sweep = context;
    const RtCacheEntry *entry = entry_of(sweep->cache, key);
    return entry->last_use >= sweep->first_use && is_fresh(sweep->cache, entry);
}

static uint64_t weight_since(const RtLookupCache *cache, uint64_t first_use)
{
    uint64_t weight = 0;
    for (size_t slot = 0; slot < cache->keys.count; slot++) {
        char *key = rt_keys_state(&cache->keys, slot);
        weight += stays(&(Sweep){cache, first_use}, key) ? weight_of(entry_of(cache, key)) : 0;
    }
    return weight;
}

/* The search ends early once it is near enough, which is mostly after a few passes. */
static uint64_t first_use_to_keep(const RtLookupCache *cache)
{
    uint64_t limit = (uint64_t)cache->options.max_rows, most = limit - limit / 4;
    if (most && weight_since(cache, 0) <= most)
        return 0;
    uint64_t too_early = 0, first_use = cache->uses + 1;
    for (uint64_t kept = 0; kept < most - most / 8 && first_use - too_early > 1;) {
        uint64_t middle = too_early + (first_use - too_early) / 2;
        uint64_t weight = weight_since(cache, middle);
        *(weight > most ? &too_early : &first_use) = middle;
        kept = weight > most ? kept : weight;
    }
    return first_use;
}

static bool move_entry(RtLookupCache *cache, char *key)
{
    RtCacheEntry *entry = entry_of(cache, key);
    cache->weight += weight_of(entry);
    entry->rows = 0;
    bool moved = rt_packed_keep_text(&cache->key, key, &cache->keys.heap);
    for (const RtCachedRow *row = entry->first; moved && row; row = row->next)
        moved = append(cache, entry, row->packed);
    return moved;
}

static size_t bytes_held(const RtLookupCache *cache)
{
    return cache->keys.heap.used + cache->keys.count * cache->key.shape.state_size;
}

static bool sweep(RtLookupCache *cache)
{
    RtKeys *keys = &cache->keys;
    bool is_over = cache->weight > (uint64_t)cache->options.max_rows;
    if (!rt_keys_retain(keys, stays, &(Sweep){cache, is_over ? first_use_to_keep(cache) : 0}))
        return false;
    RtArena old = keys->heap;
    keys->heap = (RtArena){.memory = old.memory};
    cache->weight = 0;
    bool moved = true;
    for (size_t slot = 0; moved && slot < keys->count; slot++)
        moved = move_entry(cache, rt_keys_state(keys, slot));
    rt_arena_free(&old);

    const RtLookupOptions *options = &cache->options;
    int64_t life =
        options->after_write < options->after_access ? options->after_write : options->after_access;
    if (__builtin_add_overflow(cache->now, life < LEAST_PAUSE ? LEAST_PAUSE : life,
                               &cache->sweep_at_time))
        cache->sweep_at_time = INT64_MAX;
    cache->sweep_at_bytes = 2 * bytes_held(cache) + LEAST_BYTES_TO_SWEEP;
    return moved;
}

/* ---- A round ---- */

bool rt_cache_begin(RtLookupCache *cache, int64_t now, size_t keys)
{
    cache->now = now;
    cache->round++;
    bool is_due = cache->weight > (uint64_t)cache->options.max_rows ||
                  now >= cache->sweep_at_time || bytes_held(cache) >= cache->sweep_at_bytes;
    return (!is_due || sweep(cache)) && rt_keys_reserve(&cache->keys, keys);
}

RtCacheEntry *rt_cache_find(RtLookupCache *cache, const uint64_t *key, bool *must_ask)
{
    char *found = rt_keys_find_or_add(&cache->keys, key);
    if (!found)
        return NULL;
    RtCacheEntry *entry = entry_of(cache, found);
    *must_ask = !is_fresh(cache, entry) && entry->asked_in != cache->round;
    if (*must_ask) {
        cache->weight += 1 - (entry->asked_in ? weight_of(entry) : 0);
        *entry = (RtCacheEntry){.asked_in = cache->round, .written = cache->now};
    }
    entry->read = cache->now;
    entry->last_use = ++cache->uses;
    return entry;
}

bool rt_cache_add(RtLookupCache *cache, const weir_batch *rows)
{
    for (size_t row = 0; row < rows->rows; row++) {
        char *key = rt_keys_look_up(&cache->keys, rt_pack(&cache->key, rows, row));
        RtCacheEntry *entry = key ? entry_of(cache, key) : NULL;
        if (!entry || entry->asked_in != cache->round)
            continue;
        cache->weight += entry->rows > 0;
        if (!append(cache, entry, rt_pack(&cache->row, rows, row)))
            return false;
    }
    return true;
}
