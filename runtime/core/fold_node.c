#include "runtime/core/fold_node.h"

#include "runtime/core/fold.h"
#include "runtime/core/query.h"
#include "runtime/core/spill/cold_keys.h"

typedef struct {
    RtOutput output; /* of which a Fold uses only the node */
    RtFold fold;
    RtSavedField *columns; /* as many as the packing has room for */
} Folder;

static RtFold *fold_of(RtNode *node)
{
    return &((Folder *)node)->fold;
}

static weir_status open_fold(RtNode *node)
{
    Folder *folder = (Folder *)node;
    const RtNodeSpec *spec = node->spec;
    const RtPacking *packing = &folder->fold.packing;
    if (!rt_fold_open(&folder->fold, node->memory, spec->inputs, spec->input_count))
        return WEIR_NO_MEMORY;
    folder->columns = rt_allocate_zeroed(node->memory, packing->room * sizeof(RtSavedField));
    for (uint32_t i = 0; folder->columns && spec->state && i < packing->count; i++) {
        const RtPackedColumn *place = &packing->columns[i];
        folder->columns[i] =
            (RtSavedField){spec->state->columns[place->column], spec->inputs[place->column].type,
                           place->offset, RT_SAVED_MARKS_NULL, place->null_offset};
        folder->columns[i].type.nullable = true;
    }
    return folder->columns ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_fold(RtNode *node)
{
    Folder *folder = (Folder *)node;
    if (folder->columns)
        rt_free(node->memory, folder->columns, folder->fold.packing.room * sizeof(RtSavedField));
    rt_fold_close(&folder->fold);
}

static weir_status take_changes(RtNode *node, const weir_batch *batch)
{
    RtFold *fold = fold_of(node);
    size_t growth = rt_keys_growth(&fold->rows, batch->rows);
    return rt_relieve(node, growth) && rt_fold_apply(fold, batch) ? WEIR_OK : WEIR_NO_MEMORY;
}

/* The rows that are held may be of any time. */
static weir_status hold_watermark(RtNode *node, int64_t time)
{
    (void)node, (void)time;
    return WEIR_OK;
}

static weir_status send_rows(RtNode *node)
{
    rt_fold_rewind(fold_of(node));
    bool is_result = node->spec->role == RT_OUTPUT;
    weir_status status = WEIR_OK;
    for (weir_batch batch; !status && (batch = rt_fold_next(fold_of(node))).rows;)
        status = is_result ? rt_output_node.rows(node, &batch) : rt_send_rows(node, &batch);
    return status;
}

static weir_status send_table(RtNode *node)
{
    weir_status status = rt_visit_keys_in_pieces(node, &fold_of(node)->rows, true, send_rows);
    return status ? status : rt_send_finish(node);
}

static bool shed(RtNode *node)
{
    return rt_fold_sweep(fold_of(node));
}

static bool has_no_copies(RtNode *node, const void *copies)
{
    (void)node;
    return !*(const uint64_t *)copies;
}

static weir_status adopt_row(RtNode *node, void *copies)
{
    RtFold *fold = fold_of(node);
    rt_fold_adopt(fold, (char *)copies - rt_packed_size(&fold->packing));
    return *(int64_t *)copies > 0
               ? WEIR_OK
               : rt_fail(node, WEIR_BAD_DATA, "the snapshot is damaged: a row has no copies");
}

static void declare_fold(RtNode *node, RtNodeState *state)
{
    static const RtSavedField own[] = {RT_SAVED("unmatched", WEIR_BIGINT, Folder, fold.unmatched)};
    static const RtSavedField kept[] = {{"copies", {WEIR_BIGINT}}};
    Folder *folder = (Folder *)node;
    *state = (RtNodeState){RT_SAVED_RECORD(own),
                           &folder->fold.rows,
                           {folder->columns, folder->fold.packing.count},
                           RT_SAVED_RECORD(kept),
                           .is_void = has_no_copies,
                           .adopt_key = adopt_row,
                           .shed = shed};
}

const RtNodeKind rt_fold_node = {sizeof(Folder), open_fold,  take_changes,           hold_watermark,
                                 send_table,     close_fold, .declare = declare_fold};

/* ---- A result ---- */

static bool folds(const RtNode *node)
{
    return node->query->wants_final_table && !node->spec->takes_final_rows;
}

static weir_status take_result(RtNode *node, const weir_batch *batch)
{
    return folds(node) ? take_changes(node, batch) : rt_output_node.rows(node, batch);
}

static weir_status tell_watermark(RtNode *node, int64_t time)
{
    return rt_output_node.watermark(node, time);
}

static void close_result(RtNode *node)
{
    close_fold(node);
    rt_output_node.close(node);
}

static void declare_result(RtNode *node, RtNodeState *state)
{
    if (folds(node))
        declare_fold(node, state);
}

const RtNodeKind rt_result_node = {sizeof(Folder),           open_fold,  take_result,
                                   tell_watermark,           send_table, close_result,
                                   .declare = declare_result};

uint64_t rt_unmatched_changes(const weir_query *query)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < query->program->node_count; i++)
        if (query->nodes[i]->spec->kind == &rt_result_node)
            count += fold_of(query->nodes[i])->unmatched;
    return count;
}
