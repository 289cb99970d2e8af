#include "runtime/core/query.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/values/type.h"

weir_status rt_send_rows(RtNode *node, const weir_batch *batch)
{
    if (!batch->rows)
        return WEIR_OK;
    RtNode *next = node->next;
    node->stats.rows_out += batch->rows;
    next->stats.rows_in += batch->rows;
    return next->spec->kind->rows(next, batch);
}

/* Calls the first node after `node` that handles the event. */
#define SEND(node, event, ...)                                 \
    for (RtNode *next = (node)->next; next; next = next->next) \
        if (next->spec->kind->event)                           \
            return next->spec->kind->event(__VA_ARGS__);       \
    return WEIR_OK

weir_status rt_send_watermark(RtNode *node, int64_t time)
{
    SEND(node, watermark, next, time);
}

weir_status rt_send_clock(RtNode *node, int64_t now)
{
    SEND(node, clock, next, now);
}

weir_status rt_send_flush(RtNode *node)
{
    SEND(node, flush, next);
}

weir_status rt_send_finish(RtNode *node)
{
    SEND(node, finish, next);
}

weir_status rt_drop_late_row(RtNode *node, int64_t time, int64_t watermark)
{
    const weir_query *query = node->query;
    node->stats.late_rows++;
    if (!query->options.on_late_row)
        return WEIR_OK;
    weir_late_row late = {.row = query->first_row,
                          .time_type = query->time_type,
                          .time = time,
                          .watermark = watermark,
                          .latest_time = query->latest_time};
    return query->options.on_late_row(query->options.user, &late) ? WEIR_OK : WEIR_STOPPED;
}

weir_status rt_fail(RtNode *node, weir_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(node->query->message, RT_MESSAGE_MAX, format, arguments);
    va_end(arguments);
    return status;
}

void rt_blame_row(RtNode *node, size_t row)
{
    if (node->spec->sees_pushed_rows)
        node->query->failed_row = (ptrdiff_t)(node->query->first_row + row);
}

weir_batch rt_slice(const weir_batch *batch, size_t first, size_t count, const RtNodeSpec *spec,
                    weir_column *slice)
{
    if (!first)
        return (weir_batch){batch->columns, count};
    for (uint32_t i = 0; i < spec->input_count; i++) {
        const weir_column *whole = &batch->columns[i];
        if (!spec->inputs[i].unused)
            slice[i] = (weir_column){rt_column_value(whole, spec->inputs[i].type, first),
                                     whole->nulls ? whole->nulls + first : NULL};
    }
    return (weir_batch){slice, count};
}

static weir_status deliver(RtNode *node, const weir_batch *batch)
{
    const weir_options *options = &node->query->options;
    node->stats.rows_out += batch->rows;
    return !options->on_batch || options->on_batch(options->user, 0, batch) ? WEIR_OK
                                                                            : WEIR_STOPPED;
}

const RtNodeKind rt_result_node = {.size = sizeof(RtNode), .rows = deliver};
