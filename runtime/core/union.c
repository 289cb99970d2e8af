#include "runtime/core/union.h"

typedef struct {
    RtNode node;
    int64_t *watermarks; /* by port; INT64_MAX once it has finished */
    int64_t sent;
    uint32_t finished;
} Union;

static size_t watermarks_size(const RtNode *node)
{
    return node->spec->port_count * sizeof(int64_t);
}

static weir_status open_union(RtNode *node)
{
    Union *merge = (Union *)node;
    merge->sent = INT64_MIN;
    merge->watermarks = rt_allocate_zeroed(node->memory, watermarks_size(node));
    for (uint32_t port = 0; merge->watermarks && port < node->spec->port_count; port++)
        merge->watermarks[port] = INT64_MIN;
    return merge->watermarks ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_union(RtNode *node)
{
    rt_free(node->memory, ((Union *)node)->watermarks, watermarks_size(node));
}

static weir_status take_rows(RtNode *node, const weir_batch *batch)
{
    static const uint8_t inserts[RT_BATCH_ROWS] = {WEIR_INSERT};
    if (batch->changes || !node->spec->updating)
        return rt_send_rows(node, batch);
    return rt_send_rows(node, &(weir_batch){batch->columns, batch->rows, inserts});
}

static weir_status take_watermark(RtNode *node, int64_t time)
{
    Union *merge = (Union *)node;
    merge->watermarks[node->port] = time;
    for (uint32_t port = 0; time > merge->sent && port < node->spec->port_count; port++)
        if (merge->watermarks[port] < time)
            time = merge->watermarks[port];
    if (time <= merge->sent)
        return WEIR_OK;
    merge->sent = time;
    return rt_send_watermark(node, time);
}

static weir_status finish_port(RtNode *node)
{
    return ++((Union *)node)->finished == node->spec->port_count ? rt_send_finish(node)
                                                                 : take_watermark(node, INT64_MAX);
}

const RtNodeKind rt_union_node = {sizeof(Union),  open_union,  take_rows,
                                  take_watermark, finish_port, close_union};
