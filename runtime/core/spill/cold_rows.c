/* A row's record has its sort keys as bytes that compare alike, the first eight as its rank; and
 * then the row as a snapshot has it. */
#include "runtime/core/spill/cold_rows.h"

#include "runtime/core/query.h"

enum { LONGEST_TEXT_IN_BATCH = 1 << 20 };

void rt_cold_rows_open(RtColdRows *cold, RtNode *node, RtRowQueue *queue, const RtSortKey *keys,
                       uint32_t key_count)
{
    *cold = (RtColdRows){node,
                         queue,
                         keys,
                         key_count,
                         .memory = rt_memory_within(node->memory),
                         rt_shelf_of(RT_SHELF_OF_ROWS, node->query, &cold->memory),
                         {&cold->memory}};
}

void rt_cold_rows_close(RtColdRows *cold)
{
    rt_scan_close(&cold->owed);
    rt_shelf_clear(&cold->shelf);
    rt_arena_free(&cold->arena);
}

/* ---- Spilling ---- */

typedef struct {
    RtScratch list, sorting;
    RtBuffer key, row, entry;
} Workspace;

static void add_row(RtColdRows *cold, Workspace *space, RtRunWriter *writer, uint32_t number,
                    const weir_batch *batch, size_t index)
{
    uint64_t head = 0;
    space->key.size = space->row.size = space->entry.size = 0;
    rt_sort_key_bytes(cold->queue, cold->keys, cold->key_count, number, &space->key);
    if (space->key.size < sizeof head)
        rt_buffer_repeat(&space->key, 0, sizeof head - space->key.size);
    rt_row_record_fill(&cold->row, batch, index);
    rt_save_item(&(RtSaver){&space->row, cold->node}, &(RtSavedField){.item = cold->row.record},
                 cold->row.bytes);
    writer->has_failed |= space->key.failed || space->row.failed;
    if (writer->has_failed)
        return;
    memcpy(&head, space->key.bytes, sizeof head);
    rt_wire_put_bytes(&space->entry, space->key.bytes + sizeof head, space->key.size - sizeof head);
    rt_wire_put_number(&space->entry, space->row.size + 1);
    rt_buffer_add(&space->entry, space->row.bytes, space->row.size);
    writer->has_failed |= space->entry.failed;
    rt_run_add(writer, &(RtRecord){(int64_t)(__builtin_bswap64(head) ^ UINT64_C(1) << 63),
                                   {.whole = {space->entry.bytes,
                                              space->entry.bytes + space->entry.size}}});
}

static bool write_run(RtColdRows *cold, Workspace *space, uint32_t first, uint32_t count)
{
    RtRowQueue *queue = cold->queue;
    bool has_room = rt_scratch_reserve(queue->memory, &space->list, count * sizeof(uint32_t));
    uint32_t *rows = has_room ? space->list.bytes : NULL;
    if (!rows)
        return false;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = queue->first + first + i;
    if (!rt_sort_rows(queue, cold->keys, cold->key_count, rows, count, &space->sorting))
        return false;
    RtRunWriter writer;
    rt_shelf_begin(&cold->shelf, &writer, count, 0);
    for (uint32_t done = 0; done < count;) {
        weir_batch batch = rt_row_queue_gather(queue, rows + done, count - done);
        for (size_t i = 0; i < batch.rows; i++)
            add_row(cold, space, &writer, rows[done++], &batch, i);
    }
    return rt_shelf_end(&cold->shelf, &writer);
}

static bool write_runs(RtColdRows *cold, Workspace *space, uint32_t first, uint32_t end)
{
    size_t most = 2 * rt_working_room(cold->node->query) / RT_SORT_BYTES_A_ROW + 1;
    for (uint32_t count; first < end; first += count) {
        count = end - first < most ? end - first : (uint32_t)most;
        if (!write_run(cold, space, first, count))
            return false;
    }
    return true;
}

static bool describe_rows(RtColdRows *cold)
{
    return cold->stored.fields || (rt_row_record_open(&cold->row, &cold->arena, cold->node->spec) &&
                                   rt_own_schema(cold->row.record, &cold->arena, &cold->stored));
}

/* The rows that a snapshot has get runs of their own. */
bool rt_spill_rows(RtColdRows *cold)
{
    RtRowQueue *queue = cold->queue;
    RtMemory *memory = queue->memory;
    Workspace space = {.key = {memory}, {memory}, {memory}};
    bool done = describe_rows(cold) && write_runs(cold, &space, 0, queue->saved);
    if (queue->saved)
        rt_shelf_note_saved(&cold->shelf);
    done = done && write_runs(cold, &space, queue->saved, queue->count);
    rt_scratch_free(memory, &space.list);
    rt_scratch_free(memory, &space.sorting);
    rt_buffer_free(&space.key);
    rt_buffer_free(&space.row);
    rt_buffer_free(&space.entry);
    if (!done)
        return false;
    rt_row_queue_close(queue);
    return rt_row_queue_open(queue, memory, cold->node->spec->inputs,
                             cold->node->spec->input_count);
}

bool rt_cold_rows_make_room(RtColdRows *cold, size_t rows)
{
    const RtRowQueue *queue = cold->queue;
    if (queue->count + rows > RT_ROW_QUEUE_LIMIT && cold->node->query->options.storage.create)
        return rt_spill_rows(cold);
    size_t growth = 0;
    for (uint32_t c = 0; queue->count + rows > queue->capacity && c < queue->column_count; c++)
        growth += (size_t)queue->capacity * (queue->columns[c].values.width + sizeof(bool));
    return rt_relieve(cold->node, growth);
}

/* ---- Reading ---- */

bool rt_cold_rows_end(RtColdRows *cold, size_t room)
{
    bool done =
        rt_relieve(cold->node, room) && (!rt_rows_have_spilled(cold) || rt_spill_rows(cold));
    cold->is_ending = true;
    return done;
}

static void load_row(RtColdRows *cold, const RtRecord *record)
{
    RtLoader in = {rt_wire_of(record->entry.value), cold->node};
    rt_wire_take_number(&in.wire);
    rt_load_record(&in, cold->stored, cold->row.bytes);
}

weir_status rt_cold_rows_show(RtColdRows *cold, weir_status (*take)(RtNode *, const weir_batch *))
{
    RtRowQueue *queue = cold->queue;
    size_t most_text = rt_working_room(cold->node->query);
    most_text = most_text < LONGEST_TEXT_IN_BATCH ? most_text : LONGEST_TEXT_IN_BATCH;
    RtScan scan;
    rt_shelf_scan(&cold->shelf, &scan, 0);
    weir_status status = WEIR_OK;
    for (const RtRecord *record = rt_scan_next(&scan); !status && record;) {
        load_row(cold, record);
        if (!rt_row_queue_append(queue, &(weir_batch){cold->row.columns, 1}))
            status = WEIR_NO_MEMORY;
        record = rt_scan_next(&scan);
        if (status || (record && queue->count < RT_BATCH_ROWS && queue->live_text < most_text))
            continue;
        weir_batch batch = rt_row_queue_slice(queue, 0, queue->count);
        status = take(cold->node, &batch);
        if (!status && !rt_row_queue_keep(queue, NULL, 0))
            status = WEIR_NO_MEMORY;
    }
    status = !status && scan.has_failed ? WEIR_NO_MEMORY : status;
    rt_scan_close(&scan);
    return status;
}

/* ---- Snapshots ---- */

bool rt_cold_rows_owe(RtColdRows *cold, bool only_changes, bool is_chained, uint64_t *kept)
{
    if (!rt_spill_rows(cold))
        return false;
    size_t first = only_changes ? cold->shelf.saved : 0;
    *kept = rt_shelf_records(&cold->shelf, first);
    rt_shelf_scan(&cold->shelf, &cold->owed, first);
    if (is_chained)
        rt_shelf_note_saved(&cold->shelf);
    return true;
}

void rt_cold_rows_pay(RtColdRows *cold, RtBuffer *out, weir_group_range groups, size_t enough)
{
    const RtStateSpec *spec = cold->node->spec->state;
    for (size_t seen = 0; seen < enough;) {
        const RtRecord *record = rt_scan_next(&cold->owed);
        if (!record) {
            out->failed |= cold->owed.has_failed;
            rt_scan_close(&cold->owed);
            return;
        }
        RtSpan row = record->entry.value;
        seen += rt_span_size(row);
        if (groups.count)
            load_row(cold, record);
        if (rt_is_in_groups(groups, cold->row.record, cold->row.bytes, spec->row_spread,
                            spec->spread_count))
            rt_buffer_add(out, row.begin, rt_span_size(row));
    }
}
