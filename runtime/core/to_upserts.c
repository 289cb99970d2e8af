#include "runtime/core/to_upserts.h"

#include "runtime/core/gather.h"
#include "runtime/core/packing.h"
#include "runtime/core/query.h"
#include "runtime/core/snapshot/saved.h"

enum { MOST_OLD_ROWS = 1 << 16 };

/* After its key. */
typedef struct {
    bool waits;
    uint64_t packed[];
} OldRow;

typedef struct {
    RtStage stage;
    RtPacking key, next_key, row;
    RtKeys old_rows;  /* empty unless some wait, which stats.pending counts */
    size_t held;      /* since it was last empty */
    RtRowQueue saved; /* those that wait, on their way to a snapshot or from one */

    /* Of the batch being taken: */
    weir_batch upserts;
    uint8_t changes[RT_BATCH_ROWS];
    RtRowNumber kept[RT_BATCH_ROWS];
    size_t kept_count;
} Upserts;

static weir_status open_upserts(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    const RtUpsertsSpec *spec = node->spec->details;
    const weir_field *fields = node->spec->inputs;
    rt_keys_open(&u->old_rows, node->memory, &u->key.shape);
    if (!rt_packing_open(&u->key, node->memory, fields, spec->key, spec->key_count) ||
        !rt_packing_open(&u->next_key, node->memory, fields, spec->key, spec->key_count) ||
        !rt_packing_open(&u->row, node->memory, fields, NULL, node->spec->input_count) ||
        !rt_row_queue_open(&u->saved, node->memory, fields, node->spec->input_count))
        return WEIR_NO_MEMORY;
    u->key.shape.state_size += sizeof(OldRow) + rt_packed_size(&u->row);
    return rt_stage_open(node);
}

static void close_upserts(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    rt_keys_close(&u->old_rows);
    rt_packing_close(&u->key);
    rt_packing_close(&u->next_key);
    rt_packing_close(&u->row);
    if (u->saved.memory)
        rt_row_queue_close(&u->saved);
    rt_stage_close(node);
}

static weir_status send_kept(Upserts *u)
{
    size_t count = u->kept_count;
    u->kept_count = 0;
    if (!count)
        return WEIR_OK;
    return count == u->upserts.rows ? rt_send_rows(&u->stage.node, &u->upserts)
                                    : rt_send_gathered(&u->stage, &u->upserts, u->kept, count);
}

static void keep(Upserts *u, size_t row, weir_change change)
{
    u->changes[row] = change;
    u->kept[u->kept_count++] = (RtRowNumber)row;
}

/* ---- Old rows that wait ---- */

static OldRow *old_row_of(const Upserts *u, char *key)
{
    return (OldRow *)(key + rt_packed_size(&u->key));
}

static bool none_stays(void *context, char *key) // NOLINT(readability-non-const-parameter)
{
    (void)context, (void)key;
    return false;
}

static weir_status forget(Upserts *u)
{
    u->stage.node.stats.pending = u->held = 0;
    rt_arena_reset(&u->old_rows.heap);
    return rt_keys_retain(&u->old_rows, none_stays, NULL) ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status release(Upserts *u)
{
    RtStage *stage = &u->stage;
    size_t count = u->old_rows.count;
    weir_status status = count ? send_kept(u) : WEIR_OK;
    for (size_t slot = 0; !status && slot < count; slot++) {
        const OldRow *old = old_row_of(u, rt_keys_state(&u->old_rows, slot));
        rt_unpack(&u->row, old->packed, stage->results, stage->result_rows);
        stage->block[stage->result_rows] = WEIR_DELETE;
        stage->result_rows += old->waits;
        if (stage->result_rows == RT_BATCH_ROWS || slot + 1 == count)
            status = rt_stage_conclude(stage, RT_OK);
    }
    return status ? status : forget(u);
}

static weir_status hold(Upserts *u, const weir_batch *batch, size_t row)
{
    char *key = rt_keys_reserve(&u->old_rows, 1)
                    ? rt_keys_find_or_add(&u->old_rows, rt_pack(&u->key, batch, row))
                    : NULL;
    if (!key)
        return WEIR_NO_MEMORY;
    OldRow *old = old_row_of(u, key);
    u->stage.node.stats.pending += !old->waits;
    old->waits = true;
    memcpy(old->packed, rt_pack(&u->row, batch, row), rt_packed_size(&u->row));
    if (!rt_packed_keep_text(&u->row, old->packed, &u->old_rows.heap))
        return WEIR_NO_MEMORY;
    return ++u->held < MOST_OLD_ROWS ? WEIR_OK : release(u);
}

/* ---- Changes ---- */

static weir_status take_while_some_wait(Upserts *u, const weir_batch *batch, size_t row)
{
    char *key = batch->changes[row] == WEIR_DELETE
                    ? NULL
                    : rt_keys_look_up(&u->old_rows, rt_pack(&u->key, batch, row));
    if (key && old_row_of(u, key)->waits) {
        old_row_of(u, key)->waits = false;
        keep(u, row, WEIR_UPDATE_AFTER);
        return --u->stage.node.stats.pending ? WEIR_OK : forget(u);
    }
    weir_status status = release(u);
    keep(u, row, batch->changes[row]);
    return status;
}

static bool is_replaced_by_next(Upserts *u, const weir_batch *batch, size_t row)
{
    return !weir_is_retraction(batch->changes[row + 1]) &&
           rt_same_key(&u->key.shape, rt_pack(&u->key, batch, row),
                       rt_pack(&u->next_key, batch, row + 1));
}

/* A lone -U, which is the usual one, is settled by the next row without being copied. */
static weir_status take_changes(RtNode *node, const weir_batch *batch)
{
    Upserts *u = (Upserts *)node;
    u->upserts = (weir_batch){batch->columns, batch->rows, u->changes};
    weir_status status = WEIR_OK;
    for (size_t row = 0; !status && row < batch->rows; row++) {
        bool is_old = batch->changes[row] == WEIR_UPDATE_BEFORE, some_wait = u->old_rows.count;
        if (!is_old && some_wait)
            status = take_while_some_wait(u, batch, row);
        else if (!is_old)
            keep(u, row, batch->changes[row]);
        else if (some_wait || row + 1 == batch->rows ||
                 batch->changes[row + 1] == WEIR_UPDATE_BEFORE)
            status = hold(u, batch, row);
        else if (is_replaced_by_next(u, batch, row))
            keep(u, ++row, WEIR_UPDATE_AFTER);
        else
            keep(u, row, WEIR_DELETE);
    }
    return status ? status : send_kept(u);
}

static weir_status flush_upserts(RtNode *node)
{
    return node->query->is_between_parts ? WEIR_OK : release((Upserts *)node);
}

static weir_status finish_upserts(RtNode *node)
{
    weir_status status = release((Upserts *)node);
    return status ? status : rt_send_finish(node);
}

/* ---- Snapshots ---- */

static weir_status list_old_rows(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    bool has_memory = rt_row_queue_drop(&u->saved, u->saved.count);
    for (size_t slot = 0; has_memory && slot < u->old_rows.count; slot++) {
        const OldRow *old = old_row_of(u, rt_keys_state(&u->old_rows, slot));
        rt_unpack(&u->row, old->packed, u->stage.results, 0);
        has_memory =
            !old->waits || rt_row_queue_append(&u->saved, &(weir_batch){u->stage.results, 1});
    }
    return has_memory ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status hold_listed_rows(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; !status && i < u->saved.count; i++) {
        weir_batch old = rt_row_queue_slice(&u->saved, u->saved.first + i, 1);
        status = hold(u, &old, 0);
    }
    return status;
}

static void declare_upserts(RtNode *node, RtNodeState *state)
{
    *state = (RtNodeState){
        .rows = &((Upserts *)node)->saved, .settle = list_old_rows, .resume = hold_listed_rows};
}

const RtNodeKind rt_upserts_node = {
    sizeof(Upserts),           open_upserts,           take_changes,
    .finish = finish_upserts,  .close = close_upserts, .flush = flush_upserts,
    .declare = declare_upserts};
