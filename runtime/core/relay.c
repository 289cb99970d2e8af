#include "runtime/core/relay.h"

#include "runtime/core/query.h"
#include "runtime/core/stage.h"

static int64_t rescaled(const RtRescaleSpec *spec, int64_t time)
{
    int64_t from = rt_ticks_per_second(spec->from), to = rt_ticks_per_second(spec->to), product;
    if (to < from)
        return time / (from / to) - (time % (from / to) < 0);
    if (!__builtin_mul_overflow(time, to / from, &product))
        return product;
    return time < 0 ? INT64_MIN : INT64_MAX;
}

static weir_status open_rescale(RtNode *node)
{
    rt_set_watermark_precision(node, ((const RtRescaleSpec *)node->spec->details)->to);
    return WEIR_OK;
}

static weir_status rescale_rows(RtNode *node, const weir_batch *batch)
{
    if (!rt_is_late(node))
        return rt_send_rows(node, batch);
    const RtRescaleSpec *spec = node->spec->details;
    weir_late_row *late = &node->query->late, before = *late;
    late->time_type.precision = spec->to;
    late->time = rescaled(spec, late->time);
    late->watermark = rescaled(spec, late->watermark);
    late->latest_time = rescaled(spec, late->latest_time);
    weir_status status = rt_send_rows(node, batch);
    *late = before;
    return status;
}

static weir_status rescale_watermark(RtNode *node, int64_t time)
{
    return rt_send_watermark(node, rescaled(node->spec->details, time));
}

const RtNodeKind rt_rescale_node = {sizeof(RtNode), open_rescale, rescale_rows, rescale_watermark};

static weir_status spell_out_changes(RtNode *node, const weir_batch *batch)
{
    weir_column *columns = ((RtStage *)node)->results;
    memcpy(columns, batch->columns, node->spec->input_count * sizeof *columns);
    columns[node->spec->input_count] = (weir_column){batch->changes};
    return rt_send_rows(
        node, &(weir_batch){columns, batch->rows, node->spec->updating ? batch->changes : NULL});
}

const RtNodeKind rt_changes_node = {sizeof(RtStage), rt_stage_open, spell_out_changes,
                                    .close = rt_stage_close};
