/* The nodes at which rows enter a query and leave it. */
#include "runtime/core/query.h"
#include "runtime/core/snapshot/saved.h"

static size_t slice_size(const RtNode *node)
{
    return (node->spec->output_count + 1) * sizeof(weir_column);
}

static weir_status open_input(RtNode *node)
{
    RtInput *input = (RtInput *)node;
    input->watermark = INT64_MIN;
    input->slice = rt_allocate_zeroed(node->memory, slice_size(node));
    return input->slice ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_input(RtNode *node)
{
    RtInput *input = (RtInput *)node;
    for (int form = 0; form < RT_INPUT_FORMS; form++)
        if (input->adapters[form])
            input->adapters[form]->close(node->query, input->adapters[form]);
    if (input->slice)
        rt_free(node->memory, input->slice, slice_size(node));
}

static void declare_input(RtNode *node, RtNodeState *state)
{
    static const RtSavedField own[] = {
        RT_SAVED("watermark", WEIR_BIGINT, RtInput, watermark, RT_SAVED_LEAST)};
    (void)node;
    state->own = (RtSavedRecord)RT_SAVED_RECORD(own);
}

const RtNodeKind rt_input_node = {sizeof(RtInput), .open = open_input, .close = close_input,
                                  .declare = declare_input};

static weir_status deliver(RtNode *node, const weir_batch *batch)
{
    RtAdapter *adapter = ((RtOutput *)node)->adapter;
    const weir_options *options = &node->query->options;
    node->stats.rows_out += batch->rows;
    if (adapter)
        return adapter->deliver(node->query, adapter, batch);
    return !options->on_batch || options->on_batch(options->user, node->spec->table, batch)
               ? WEIR_OK
               : WEIR_STOPPED;
}

static weir_status tell_watermark(RtNode *node, int64_t time)
{
    const weir_options *options = &node->query->options;
    node->watermark = time;
    return !options->on_watermark || options->on_watermark(options->user, node->spec->table, time)
               ? WEIR_OK
               : WEIR_STOPPED;
}

static void close_output(RtNode *node)
{
    RtAdapter *adapter = ((RtOutput *)node)->adapter;
    if (adapter)
        adapter->close(node->query, adapter);
}

const RtNodeKind rt_output_node = {sizeof(RtOutput), .rows = deliver, .watermark = tell_watermark,
                                   .close = close_output};

bool rt_input_is_needed(weir_query *query, uint32_t input)
{
    for (uint32_t i = query->program->node_count; query->has_sated_node && i-- > 0;) {
        RtNode *node = query->nodes[i];
        bool all_sated = node->spec->consumer_count;
        for (uint32_t c = 0; c < node->spec->consumer_count; c++)
            all_sated &= query->nodes[node->spec->consumers[c].node]->sated;
        node->sated |= all_sated;
        if (node->spec->role == RT_INPUT && node->spec->table == input)
            return !node->sated;
    }
    return true;
}
