#include "runtime/core/lookup.h"

#include "runtime/core/gather.h"
#include "runtime/core/lookup_cache.h"
#include "runtime/core/query.h"

typedef struct RtLookupNode {
    RtStage stage;
    uint32_t input;
    const weir_table *table;
    RtLookupCache cache;
    RtPacking key;        /* of the input's rows, and laid out as the cache's is */
    RtArena arena;        /* for the next three */
    weir_column *asked;   /* room for keys */
    weir_column *partner; /* for each of the table's fields, its result column */
    char *nulls;          /* a packed row */
    const RtCacheEntry *found[RT_BATCH_ROWS];
} Lookup;

static const RtLookupSpec *spec_of(const Lookup *lookup)
{
    return lookup->stage.node.spec->details;
}

/* ---- Opening and closing ---- */

static bool make_room(Lookup *lookup)
{
    const weir_table *table = lookup->table;
    const RtPacking *row = &lookup->cache.row;
    RtArena *arena = &lookup->arena;
    lookup->asked = rt_arena_allocate(arena, table->lookup_key_count * sizeof(weir_column));
    lookup->partner = rt_arena_allocate(arena, table->field_count * sizeof(weir_column));
    lookup->nulls = rt_arena_allocate(arena, rt_packed_size(row));
    if (!lookup->asked || !lookup->partner || !lookup->nulls)
        return false;
    memset(lookup->nulls, 0, rt_packed_size(row));
    const weir_column *results = lookup->stage.results + lookup->stage.node.spec->input_count + 1;
    for (uint32_t i = 0; i < row->count; i++) {
        lookup->partner[row->columns[i].column] = results[i];
        lookup->nulls[row->columns[i].null_offset] = true;
    }
    for (uint32_t i = 0; i < table->lookup_key_count; i++) {
        size_t size = (size_t)RT_BATCH_ROWS * lookup->key.columns[i].size;
        char *room = rt_arena_allocate(arena, size + _Alignof(weir_int128));
        if (!room)
            return false;
        lookup->asked[i] = (weir_column){room + -(uintptr_t)room % _Alignof(weir_int128)};
    }
    return true;
}

static weir_status open_lookup(RtNode *node)
{
    Lookup *lookup = (Lookup *)node;
    lookup->input = node->spec[-1].table;
    const weir_table *table = lookup->table = &node->query->program->inputs[lookup->input];
    lookup->arena.memory = node->memory;
    if (!node->query->options.on_lookup)
        return rt_fail(node, WEIR_MISUSE,
                       "a join asks table %s for its rows, so weir_options needs on_lookup",
                       table->name);
    RtLookupOptions options;
    RtOptionProblem problem;
    if (!rt_lookup_options_read(table, &options, &problem))
        return rt_fail(node, WEIR_MISUSE, "table %s: %s", table->name, problem.message);
    if (options.is_full)
        return rt_fail(node, WEIR_MISUSE, "table %s: a FULL cache must be chosen in the script",
                       table->name);
    bool opened = !rt_stage_open(node) &&
                  rt_cache_open(&lookup->cache, node->memory, table, options) &&
                  rt_packing_open(&lookup->key, node->memory, node->spec->inputs,
                                  spec_of(lookup)->key, table->lookup_key_count) &&
                  make_room(lookup);
    return opened ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_lookup(RtNode *node)
{
    Lookup *lookup = (Lookup *)node;
    rt_cache_close(&lookup->cache);
    rt_packing_close(&lookup->key);
    rt_arena_free(&lookup->arena);
    rt_stage_close(node);
}

/* ---- Asking ---- */

weir_status weir_answer(weir_query *query, const weir_batch *rows)
{
    Lookup *lookup = query->asking;
    if (query->status)
        return query->status;
    if (!lookup)
        query->status = rt_fail(&query->entry, WEIR_MISUSE, "weir_answer is only for on_lookup");
    else
        query->status = rt_check_batch(query, lookup->table, rows);
    if (lookup && !query->status && !rt_cache_add(&lookup->cache, rows))
        query->status = WEIR_NO_MEMORY;
    return query->status;
}

static weir_status ask(Lookup *lookup, const weir_batch *batch, const RtRowNumber *rows,
                       size_t count)
{
    const weir_table *table = lookup->table;
    for (uint32_t i = 0; i < table->lookup_key_count; i++)
        rt_gather_column(lookup->asked[i], batch->columns[spec_of(lookup)->key[i]],
                         table->fields[table->lookup_key[i]].type, rows, count);
    weir_query *query = lookup->stage.node.query;
    query->asking = lookup;
    bool answered = query->options.on_lookup(query->options.user, lookup->input,
                                             &(weir_batch){lookup->asked, count});
    query->asking = NULL;
    return query->status || answered ? query->status : WEIR_STOPPED;
}

static bool has_null(const RtPacking *key)
{
    bool found = false;
    for (uint32_t i = 0; i < key->count; i++)
        found |= ((const char *)key->row)[key->columns[i].null_offset];
    return found;
}

static weir_status find_entries(Lookup *lookup, const weir_batch *batch)
{
    static const RtCacheEntry no_rows;
    RtRowNumber missing[RT_BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        const uint64_t *key = rt_pack(&lookup->key, batch, row);
        bool must_ask = false;
        lookup->found[row] =
            has_null(&lookup->key) ? &no_rows : rt_cache_find(&lookup->cache, key, &must_ask);
        if (!lookup->found[row])
            return WEIR_NO_MEMORY;
        missing[count] = (RtRowNumber)row;
        count += must_ask;
    }
    return count ? ask(lookup, batch, missing, count) : WEIR_OK;
}

/* ---- Pairing ---- */

typedef struct {
    Lookup *lookup;
    const weir_batch *batch;
    RtRowNumber rows[RT_BATCH_ROWS];
    size_t count;
} Pairs;

static weir_status send_pairs(Pairs *pairs)
{
    size_t count = pairs->count;
    pairs->count = 0;
    return rt_send_gathered(&pairs->lookup->stage, pairs->batch, pairs->rows, count);
}

static inline weir_status add_pair(Pairs *pairs, size_t row, const RtCachedRow *partner)
{
    Lookup *lookup = pairs->lookup;
    const weir_column *found = &lookup->stage.results[lookup->stage.node.spec->input_count];
    ((bool *)found->values)[pairs->count] = partner;
    rt_unpack(&lookup->cache.row, partner ? (const void *)partner->packed : lookup->nulls,
              lookup->partner, pairs->count);
    pairs->rows[pairs->count++] = (RtRowNumber)row;
    return pairs->count == RT_BATCH_ROWS ? send_pairs(pairs) : WEIR_OK;
}

static weir_status join_rows(RtNode *node, const weir_batch *batch)
{
    Lookup *lookup = (Lookup *)node;
    if (!rt_cache_begin(&lookup->cache, node->query->clock, batch->rows))
        return WEIR_NO_MEMORY;
    weir_status status = find_entries(lookup, batch);
    RtPadding padding = spec_of(lookup)->padding;
    Pairs pairs = {lookup, batch};
    for (size_t row = 0; !status && row < batch->rows; row++) {
        const RtCachedRow *first = lookup->found[row]->first;
        for (const RtCachedRow *partner = first; !status && partner; partner = partner->next)
            status = add_pair(&pairs, row, partner);
        if (!status && (padding == RT_PAD_ALWAYS || (padding == RT_PAD_IF_ALONE && !first)))
            status = add_pair(&pairs, row, NULL);
    }
    return status ? status : send_pairs(&pairs);
}

/* What has expired goes even while no row comes. */
static weir_status age_cache(RtNode *node, int64_t now)
{
    return rt_cache_begin(&((Lookup *)node)->cache, now, 0) ? WEIR_OK : WEIR_NO_MEMORY;
}

const RtNodeKind rt_lookup_node = {sizeof(Lookup), open_lookup, join_rows, .close = close_lookup,
                                   .clock = age_cache};

/* ---- Sifting ---- */

typedef struct {
    RtStage stage;
    bool has_passed; /* a pair since the last padded row */
} Sift;

static weir_status sift_rows(RtNode *node, const weir_batch *batch)
{
    Sift *sift = (Sift *)node;
    const RtSiftSpec *spec = node->spec->details;
    const bool *found = batch->columns[spec->found_column].values;
    const bool *passes = batch->columns[spec->passes_column].values;
    RtRowNumber kept[RT_BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        kept[count] = (RtRowNumber)row;
        count += found[row] ? passes[row] : !sift->has_passed;
        sift->has_passed = found[row] && (sift->has_passed || passes[row]);
    }
    return rt_send_gathered(&sift->stage, batch, kept, count);
}

const RtNodeKind rt_sift_node = {sizeof(Sift), rt_stage_open, sift_rows, .close = rt_stage_close};
