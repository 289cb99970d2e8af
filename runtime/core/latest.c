#include "runtime/core/latest.h"

#include "runtime/core/query.h"

/* The Order has reported it. */
static weir_status take_late_row(RtNode *node, const weir_batch *row, int64_t time, int64_t place)
{
    weir_query *query = node->query;
    query->late.time = time;
    query->late.watermark = place;
    query->is_late = query->late_is_reported = true;
    weir_status status = rt_keyed_rows(node, row);
    query->is_late = false;
    return status;
}

static weir_status take_rows(RtNode *node, const weir_batch *batch)
{
    const RtLatestSpec *spec = node->spec->details;
    const int64_t *times = batch->columns[spec->time_column].values;
    const int64_t *places = batch->columns[spec->place_column].values;
    if (times == places || !memcmp(times, places, batch->rows * sizeof *times))
        return rt_keyed_rows(node, batch);
    weir_status status = WEIR_OK;
    for (size_t first = 0, end = 0; !status && first < batch->rows; first = end) {
        bool is_late = times[first] < places[first];
        for (end++; !is_late && end < batch->rows && times[end] >= places[end];)
            end++;
        weir_batch part =
            rt_slice(batch, first, end - first, node->spec->inputs, node->spec->input_count,
                     (weir_column *)((RtKeyed *)node)->workspace);
        status = is_late ? take_late_row(node, &part, times[first], places[first])
                         : rt_keyed_rows(node, &part);
    }
    return status;
}

/* A key that has only been asked for. */
static bool is_void(RtNode *node, const void *state)
{
    RtKeyed *keyed = (RtKeyed *)node;
    return keyed->is_idle(keyed, (void *)state);
}

static void declare(RtNode *node, RtNodeState *state)
{
    rt_keyed_declare(node, state);
    state->is_void = is_void;
}

const RtNodeKind rt_latest_node = {sizeof(RtKeyed), rt_keyed_open, take_rows,
                                   .close = rt_keyed_close, .declare = declare};
