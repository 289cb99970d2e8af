#include "runtime/core/to_upserts.h"

#include "runtime/core/gather.h"
#include "runtime/core/packing.h"
#include "runtime/core/query.h"

typedef struct {
    RtStage stage;
    RtPacking old_key, new_key, old_row; /* the first and last have the -U that waits */
    RtArena old_text;
    bool is_waiting;
} Upserts;

static weir_status open_upserts(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    const RtUpsertsSpec *spec = node->spec->details;
    const weir_field *fields = node->spec->inputs;
    u->old_text.memory = node->memory;
    bool opened = rt_packing_open(&u->old_key, node->memory, fields, spec->key, spec->key_count) &&
                  rt_packing_open(&u->new_key, node->memory, fields, spec->key, spec->key_count) &&
                  rt_packing_open(&u->old_row, node->memory, fields, NULL, node->spec->input_count);
    return opened ? rt_stage_open(node) : WEIR_NO_MEMORY;
}

static void close_upserts(RtNode *node)
{
    Upserts *u = (Upserts *)node;
    rt_packing_close(&u->old_key);
    rt_packing_close(&u->new_key);
    rt_packing_close(&u->old_row);
    rt_arena_free(&u->old_text);
    rt_stage_close(node);
}

static bool replaces_old_row(Upserts *u, const weir_batch *batch, size_t row)
{
    return !weir_is_retraction(batch->changes[row]) &&
           rt_same_key(&u->old_key.shape, u->old_key.row, rt_pack(&u->new_key, batch, row));
}

static bool hold(Upserts *u, const weir_batch *batch, size_t row)
{
    rt_arena_reset(&u->old_text);
    rt_pack(&u->old_row, batch, row);
    u->is_waiting = true;
    return rt_packed_keep_text(&u->old_key, u->old_key.row, &u->old_text) &&
           rt_packed_keep_text(&u->old_row, u->old_row.row, &u->old_text);
}

static weir_status release(Upserts *u)
{
    if (!u->is_waiting)
        return WEIR_OK;
    u->is_waiting = false;
    rt_unpack(&u->old_row, u->old_row.row, u->stage.results, 0);
    return rt_send_rows(&u->stage.node,
                        &(weir_batch){u->stage.results, 1, &(uint8_t){WEIR_DELETE}});
}

static weir_status take_changes(RtNode *node, const weir_batch *batch)
{
    Upserts *u = (Upserts *)node;
    bool replaces = u->is_waiting && replaces_old_row(u, batch, 0);
    u->is_waiting &= !replaces;
    weir_status status = release(u);
    if (status)
        return status;

    RtRowNumber kept[RT_BATCH_ROWS];
    uint8_t changes[RT_BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        bool is_old = batch->changes[row] == WEIR_UPDATE_BEFORE, is_last = row + 1 == batch->rows;
        if (is_old)
            rt_pack(&u->old_key, batch, row);
        if (is_old && is_last && !hold(u, batch, row))
            return WEIR_NO_MEMORY;
        changes[row] = replaces ? WEIR_UPDATE_AFTER : batch->changes[row];
        replaces = is_old && !is_last && replaces_old_row(u, batch, row + 1);
        if (is_old)
            changes[row] = WEIR_DELETE;
        kept[count] = (RtRowNumber)row;
        count += !replaces && !(is_old && is_last);
    }
    weir_batch upserts = {batch->columns, batch->rows, changes};
    return count == batch->rows ? rt_send_rows(node, &upserts)
                                : rt_send_gathered(&u->stage, &upserts, kept, count);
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

const RtNodeKind rt_upserts_node = {sizeof(Upserts),        open_upserts,
                                    take_changes,           .finish = finish_upserts,
                                    .close = close_upserts, .flush = flush_upserts};
