#include "runtime/core/snapshot/stored.h"

#include "runtime/core/query.h"
#include "runtime/core/spill/pile.h"

static weir_status refuse(RtStored *stored, size_t layer, const char *problem)
{
    stored->bad_layer = layer;
    stored->problem = problem;
    return WEIR_BAD_DATA;
}

static weir_status refuse_content(RtStored *stored, size_t layer)
{
    return refuse(stored, layer, "is damaged: its checksums agree, but it makes no sense");
}

/* The next block of this kind for an operator, after its number. */
static bool next_block(RtBlockReader *reader, RtBlockKind kind, uint32_t number, RtWire *block)
{
    while (rt_blocks_next(reader, block))
        if (rt_wire_take_number(block) == kind && rt_wire_take_number(block) == number)
            return true;
    return false;
}

/* ---- Opening ---- */

static bool read_head(RtStored *stored, RtWire *block, size_t layer, RtStoredOperator *part)
{
    RtArena *arena = &stored->arena;
    part->identity = rt_wire_take_string(block, arena);
    part->flags = (uint32_t)rt_wire_take_number(block);
    part->first_layer = part->flags & RT_HAS_ALL_KEYS ? layer : part->first_layer;
    uint64_t rows_kept = rt_wire_take_number(block);
    if (rows_kept > part->rows)
        rt_wire_spoil(block);
    part->rows_passed += part->rows - rows_kept;
    part->rows = rows_kept;
    bool has_schemas =
        rt_load_schema(block, arena, &part->own) && rt_load_schema(block, arena, &part->key) &&
        rt_load_schema(block, arena, &part->kept) && rt_load_schema(block, arena, &part->row);
    part->own_values = *block;
    return part->identity && has_schemas;
}

static void count_rows(RtStoredOperator *part, RtWire *block)
{
    RtLoader in = {*block};
    for (; in.wire.at < in.wire.end; part->rows++) {
        rt_wire_take_number(&in.wire);
        rt_load_record(&in, part->row, NULL);
    }
    *block = in.wire;
}

static weir_status read_layer(RtStored *stored, size_t layer)
{
    RtBlockReader reader = stored->layers[layer];
    RtWire block;
    uint32_t heads = 0;
    rt_blocks_next(&reader, &block);
    if (rt_wire_take_number(&block) != RT_BLOCK_START)
        return refuse_content(stored, layer);
    if (rt_wire_take_number(&block) != (layer ? stored->layers[layer - 1].checksum : 0))
        return refuse(stored, layer,
                      layer ? "does not follow the snapshot before it"
                            : "holds only changes, and the snapshot before it is missing");
    stored->clock = rt_wire_take_signed(&block);
    while (!block.is_bad && rt_blocks_next(&reader, &block)) {
        uint64_t kind = rt_wire_take_number(&block);
        uint64_t number = kind == RT_BLOCK_OPERATOR ? heads++ : rt_wire_take_number(&block);
        if (number >= stored->count || number >= heads || kind > RT_BLOCK_ROWS)
            return refuse_content(stored, layer);
        RtStoredOperator *part = &stored->operators[number];
        if (kind == RT_BLOCK_OPERATOR && !read_head(stored, &block, layer, part))
            return WEIR_NO_MEMORY;
        part->bytes += kind == RT_BLOCK_OPERATOR ? 0 : (uint64_t)(block.end - block.at);
        if (kind == RT_BLOCK_ROWS)
            count_rows(part, &block);
    }
    return block.is_bad || heads < stored->count ? refuse_content(stored, layer) : WEIR_OK;
}

static bool make_operators(RtStored *stored)
{
    RtBlockReader reader = stored->layers[0];
    for (RtWire block; rt_blocks_next(&reader, &block);)
        stored->count += rt_wire_take_number(&block) == RT_BLOCK_OPERATOR;
    size_t size = (stored->count + 1) * sizeof *stored->operators;
    stored->operators = rt_arena_allocate(&stored->arena, size);
    return stored->operators && memset(stored->operators, 0, size);
}

static weir_status open_layers(RtStored *stored, const weir_bytes *layers, RtBlockWatcher watcher)
{
    size_t count = stored->layer_count;
    stored->layers = rt_arena_allocate(&stored->arena, count * sizeof *stored->layers);
    if (!stored->layers)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const char *bytes = layers[i].size ? layers[i].bytes : "";
        const char *problem =
            rt_blocks_open_watched(&stored->layers[i], &rt_snapshot_file,
                                   (RtSpan){bytes, bytes + layers[i].size}, watcher);
        if (problem)
            return refuse(stored, i, problem);
    }
    weir_status status = make_operators(stored) ? WEIR_OK : WEIR_NO_MEMORY;
    for (size_t i = 0; !status && i < count; i++)
        status = read_layer(stored, i);
    return status;
}

weir_status rt_stored_open(RtStored *stored, RtMemory *memory, const weir_bytes *layers,
                           size_t count)
{
    *stored = (RtStored){{memory}, .layer_count = count};
    return open_layers(stored, layers, (RtBlockWatcher){0});
}

weir_status rt_stored_open_for(RtStored *stored, weir_query *query, const weir_bytes *layers,
                               size_t count, RtBlockWatcher watcher)
{
    *stored = (RtStored){{&query->memory}, .layer_count = count, .query = query};
    return open_layers(stored, layers, watcher);
}

void rt_stored_close(RtStored *stored)
{
    rt_arena_free(&stored->arena);
}

/* ---- Entries ---- */

enum { FETCHED_ENTRIES = 32 };

typedef struct {
    RtEntry stored;
    weir_text text; /* the key again, */
    uint64_t hash;  /* and its hash among the fates, if there are later layers */
} Entry;

/* What the later layers say of a key. It follows the key's bytes in a table. */
typedef struct {
    weir_text key;
    RtSpan state;
    const char *place; /* of the entry that brought it after it was last gone; NULL if it is gone */
    bool was_gone;
} Fate;

typedef struct {
    RtKeys fates;
    RtEntryVisitor *visit;
    void *user;
    bool has_fates, is_first; /* the second is said of the layer */

    size_t room; /* for more fates, and the entries that they point at */
    RtPile pile; /* if that runs out */
    RtShelf shelf;
} Walk;

static inline void take_entry(RtWire *block, Entry *entry)
{
    rt_wire_take_entry(block, &entry->stored);
    if (rt_span_size(entry->stored.key) > INT32_MAX)
        rt_wire_spoil(block);
}

/* A few at a time, so that the cache misses among the fates overlap. */
static size_t take_entries(const Walk *walk, RtWire *block, Entry *entries)
{
    size_t count = 0;
    for (; count < FETCHED_ENTRIES && block->at < block->end; count++)
        take_entry(block, &entries[count]);
    if (!walk->has_fates || block->is_bad)
        return count;
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->text =
            weir_text_of(entry->stored.key.begin, (uint32_t)rt_span_size(entry->stored.key));
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->hash = rt_keys_fetch(&walk->fates, (const uint64_t *)&entry->text);
    return count;
}

static weir_status walk_layer(RtStored *stored, size_t layer, uint32_t number,
                              weir_status (*take)(Walk *, const Entry *), Walk *walk)
{
    RtBlockReader reader = stored->layers[layer];
    Entry entries[FETCHED_ENTRIES] = {0};
    weir_status status = WEIR_OK;
    for (RtWire block; !status && next_block(&reader, RT_BLOCK_ENTRIES, number, &block);) {
        while (!status && block.at < block.end) {
            size_t count = take_entries(walk, &block, entries);
            if (block.is_bad)
                return refuse_content(stored, layer);
            for (size_t i = 0; !status && i < count; i++)
                status = take(walk, &entries[i]);
        }
    }
    return status;
}

static weir_status note_fate(Walk *walk, const Entry *entry)
{
    size_t cost = 2 * sizeof(Fate) + rt_span_size(entry->stored.whole);
    if (cost > walk->room)
        return WEIR_LIMIT;
    walk->room -= cost;
    const uint64_t *key = (const uint64_t *)&entry->text;
    Fate *fate = rt_keys_reserve(&walk->fates, 1)
                     ? (Fate *)rt_keys_find_or_add_fetched(&walk->fates, key, entry->hash)
                     : NULL;
    if (!fate)
        return WEIR_NO_MEMORY;
    fate->state = entry->stored.value;
    fate->was_gone |= entry->stored.is_gone;
    if (entry->stored.is_gone || !fate->place)
        fate->place = entry->stored.is_gone ? NULL : entry->stored.key.begin;
    return WEIR_OK;
}

static weir_status show_entry(Walk *walk, const Entry *entry)
{
    const uint64_t *key = (const uint64_t *)&entry->text;
    Fate *fate =
        walk->has_fates ? (Fate *)rt_keys_look_up_fetched(&walk->fates, key, entry->hash) : NULL;
    if (entry->stored.is_gone ||
        (fate && (walk->is_first ? fate->was_gone : fate->place != entry->stored.key.begin)))
        return WEIR_OK;
    if (fate)
        fate->place = NULL;
    return walk->visit(walk->user, rt_wire_of(entry->stored.key),
                       rt_wire_of(fate ? fate->state : entry->stored.value));
}

static weir_status pile_entry(Walk *walk, const Entry *entry)
{
    size_t start = walk->pile.entries.size;
    rt_buffer_add(&walk->pile.entries, entry->stored.whole.begin,
                  rt_span_size(entry->stored.whole));
    return rt_pile_note_keys(&walk->pile, start) &&
                   (rt_pile_weight(&walk->pile) < rt_working_room(walk->shelf.query) ||
                    rt_pile_shelve(&walk->pile, &walk->shelf))
               ? WEIR_OK
               : WEIR_NO_MEMORY;
}

/* Sorts all layers' entries in the host's storage, where the last of each key wins. */
static weir_status show_through_storage(RtStored *stored, uint32_t number, Walk *walk)
{
    walk->has_fates = false;
    stored->shows_briefly = true;
    walk->shelf = rt_shelf_of(RT_SHELF_OF_SET, stored->query, stored->arena.memory);
    weir_status status = rt_pile_open(&walk->pile, stored->arena.memory) ? WEIR_OK : WEIR_NO_MEMORY;
    for (size_t layer = stored->operators[number].first_layer;
         !status && layer < stored->layer_count; layer++)
        status = walk_layer(stored, layer, number, pile_entry, walk);
    if (!status && !rt_pile_shelve(&walk->pile, &walk->shelf))
        status = WEIR_NO_MEMORY;
    rt_pile_close(&walk->pile);
    RtScan scan;
    rt_shelf_scan(&walk->shelf, &scan, 0);
    for (const RtRecord *record; !status && (record = rt_scan_next(&scan));)
        if (!record->entry.is_gone)
            status = walk->visit(walk->user, rt_wire_of(record->entry.key),
                                 rt_wire_of(record->entry.value));
    status = !status && scan.has_failed ? WEIR_NO_MEMORY : status;
    rt_scan_close(&scan);
    rt_shelf_clear(&walk->shelf);
    return status;
}

/* Fates are not counted against a limit, since state that once fitted must be able to come back. */
weir_status rt_stored_entries(RtStored *stored, uint32_t number, RtEntryVisitor *visit, void *user)
{
    enum { WORDS = sizeof(weir_text) / sizeof(uint64_t) };
    static const RtKeyShape shape = {1, WORDS, WORDS, sizeof(Fate)};
    size_t first = stored->operators[number].first_layer;
    Walk walk = {.visit = visit, user, first + 1 < stored->layer_count, .room = SIZE_MAX};
    if (stored->query && stored->query->options.storage.takes_keys)
        walk.room = 2 * rt_working_room(stored->query);
    RtMemory uncounted = {stored->arena.memory->allocator};
    rt_keys_open(&walk.fates, &uncounted, &shape);
    weir_status status = WEIR_OK;
    for (size_t layer = first + 1; !status && layer < stored->layer_count; layer++)
        status = walk_layer(stored, layer, number, note_fate, &walk);
    if (status == WEIR_LIMIT) {
        rt_keys_close(&walk.fates);
        return show_through_storage(stored, number, &walk);
    }
    for (size_t layer = first; !status && layer < stored->layer_count; layer++) {
        walk.is_first = layer == first;
        status = walk_layer(stored, layer, number, show_entry, &walk);
    }
    rt_keys_close(&walk.fates);
    return status;
}

size_t rt_stored_first_entries(const RtStored *stored, uint32_t number)
{
    RtBlockReader reader = stored->layers[stored->operators[number].first_layer];
    size_t count = 0;
    for (RtWire block; next_block(&reader, RT_BLOCK_ENTRIES, number, &block);)
        for (Entry entry; block.at < block.end; count++)
            take_entry(&block, &entry);
    return count;
}

/* ---- Rows ---- */

weir_status rt_stored_rows(RtStored *stored, uint32_t number, void *row, size_t row_size,
                           weir_status (*visit)(void *user), void *user)
{
    const RtStoredOperator *part = &stored->operators[number];
    uint64_t seen = 0;
    RtLoader in = {0};
    for (size_t layer = 0; layer < stored->layer_count; layer++) {
        RtBlockReader reader = stored->layers[layer];
        while (!in.status && next_block(&reader, RT_BLOCK_ROWS, number, &in.wire)) {
            while (!in.status && in.wire.at < in.wire.end) {
                bool stands = seen++ >= part->rows_passed;
                rt_wire_take_number(&in.wire);
                rt_load_record(&in, part->row, stands && row ? memset(row, 0, row_size) : NULL);
                in.status = stands ? visit(user) : WEIR_OK;
            }
        }
    }
    return in.status;
}
