/* The rows lie in columns, so that asking for them costs nothing. A key's slot is its row. */
#include "runtime/connectors/upserts.h"

#include <stdlib.h>

#include "runtime/core/packing.h"

enum { KEPT_DEAD_TEXT = 1 << 16, FEWEST_ROWS = 64 };

struct RtUpserts {
    RtIo *io;
    const weir_table *table;
    RtPacking key, row;
    RtKeys keys;
    weir_column *columns, *spare_columns;
    uint8_t *changes;
    size_t count, capacity;
    RtArena text;
    size_t text_limit; /* at which the text of rows that were replaced is let go */
};

weir_batch rt_upserts_rows(RtUpserts *upserts)
{
    return (weir_batch){upserts->columns, upserts->count, upserts->changes};
}

RtUpserts *rt_upserts_open(RtIo *io, const weir_table *table)
{
    RtUpserts *upserts = rt_io_allocate(io, sizeof *upserts);
    if (!upserts)
        return NULL;
    RtMemory *memory = &io->memory;
    *upserts = (RtUpserts){io,
                           table,
                           .text.memory = memory,
                           .text_limit = KEPT_DEAD_TEXT,
                           .columns = calloc(table->field_count, sizeof(weir_column)),
                           .spare_columns = calloc(table->field_count, sizeof(weir_column))};
    rt_keys_open(&upserts->keys, memory, &upserts->key.shape);
    if (upserts->columns && upserts->spare_columns &&
        rt_packing_open(&upserts->row, memory, table->fields, NULL, table->field_count) &&
        rt_packing_open(&upserts->key, memory, table->fields, table->key, table->key_count))
        return upserts;
    rt_io_no_memory(io);
    rt_upserts_close(upserts);
    return NULL;
}

void rt_upserts_close(RtUpserts *upserts)
{
    if (!upserts)
        return;
    if (upserts->capacity)
        rt_packing_make_room(&upserts->row, upserts->columns, upserts->capacity, 0);
    rt_keys_close(&upserts->keys);
    rt_arena_free(&upserts->text);
    rt_packing_close(&upserts->key);
    rt_packing_close(&upserts->row);
    free(upserts->columns);
    free(upserts->spare_columns);
    free(upserts->changes);
    free(upserts);
}

static bool put(RtUpserts *upserts, const weir_batch *batch, size_t row, size_t slot)
{
    rt_pack(&upserts->row, batch, row);
    if (!rt_packed_keep_text(&upserts->row, upserts->row.row, &upserts->text))
        return false;
    rt_unpack(&upserts->row, upserts->row.row, upserts->columns, slot);
    upserts->changes[slot] = batch->changes ? batch->changes[row] : WEIR_INSERT;
    return true;
}

/* Copies the rows that wait to new room, and their text to a new heap. */
static bool move_rows(RtUpserts *upserts, size_t capacity)
{
    uint8_t *changes = realloc(upserts->changes, capacity);
    upserts->changes = changes ? changes : upserts->changes;
    if (!changes || !rt_packing_make_room(&upserts->row, upserts->spare_columns, 0, capacity))
        return false;
    weir_batch old = rt_upserts_rows(upserts);
    RtArena old_text = upserts->text;
    upserts->columns = upserts->spare_columns;
    upserts->spare_columns = (weir_column *)old.columns;
    upserts->text = (RtArena){.memory = old_text.memory};
    bool moved = true;
    for (size_t row = 0; moved && row < old.rows; row++)
        moved = put(upserts, &old, row, row);
    rt_packing_make_room(&upserts->row, upserts->spare_columns, upserts->capacity, 0);
    rt_arena_free(&old_text);
    upserts->capacity = capacity;
    upserts->text_limit = 2 * upserts->text.used + old.rows * sizeof(weir_text) + KEPT_DEAD_TEXT;
    return moved;
}

static bool add_row(RtUpserts *upserts, const weir_batch *batch, size_t row)
{
    bool is_full = upserts->count == upserts->capacity;
    if ((is_full || upserts->text.used > upserts->text_limit) &&
        !move_rows(upserts, is_full ? 2 * upserts->count + FEWEST_ROWS : upserts->capacity))
        return false;
    size_t slot = upserts->count;
    if (upserts->table->has_key) {
        const char *key = rt_keys_find_or_add(&upserts->keys, rt_pack(&upserts->key, batch, row));
        if (!key)
            return false;
        slot = (size_t)(key - upserts->keys.table.states) / upserts->key.shape.state_size;
    }
    upserts->count += slot == upserts->count;
    return put(upserts, batch, row, slot);
}

bool rt_upserts_add(RtUpserts *upserts, const weir_batch *batch, size_t first, size_t count)
{
    bool added = !upserts->table->has_key || rt_keys_reserve(&upserts->keys, count);
    for (size_t row = first; added && row < first + count; row++)
        added = add_row(upserts, batch, row);
    return added || rt_io_no_memory(upserts->io);
}

void rt_upserts_clear(RtUpserts *upserts)
{
    rt_keys_close(&upserts->keys);
    rt_keys_open(&upserts->keys, &upserts->io->memory, &upserts->key.shape);
    rt_arena_reset(&upserts->text);
    upserts->count = 0;
}
