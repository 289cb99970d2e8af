/* The calls of weir.h. */
#include "runtime/core/query.h"

const weir_table *weir_input(const weir_program *program, uint32_t input)
{
    return input < program->input_count ? &program->inputs[input] : NULL;
}

const weir_table *weir_output(const weir_program *program, uint32_t output)
{
    return output < program->output_count ? &program->outputs[output] : NULL;
}

static size_t slice_size(const weir_query *query)
{
    return (query->program->nodes[0].input_count + 1) * sizeof(weir_column);
}

static weir_status open_nodes(weir_query *query)
{
    const weir_program *program = query->program;
    if (program->abi_version != WEIR_ABI_VERSION)
        return rt_fail(&query->entry, WEIR_INCOMPATIBLE,
                       "the query was compiled for version %u of weir's ABI, but this runtime has "
                       "version %d; compile the query with the weir that the runtime came with",
                       program->abi_version, WEIR_ABI_VERSION);
    query->slice = rt_allocate_zeroed(&query->memory, slice_size(query));
    if (!query->slice)
        return WEIR_NO_MEMORY;

    RtNode *last = &query->entry;
    for (const RtNodeSpec *spec = program->nodes; spec < program->nodes + program->node_count;
         spec++) {
        RtNode *node = rt_allocate_zeroed(&query->memory, spec->kind->size);
        if (!node)
            return WEIR_NO_MEMORY;
        *node = (RtNode){spec, query, &query->memory, .stats.name = spec->name};
        last = last->next = node;
        weir_status status = spec->kind->open ? spec->kind->open(node) : WEIR_OK;
        if (status)
            return status;
    }
    return WEIR_OK;
}

weir_status weir_open(const weir_program *program, const weir_options *options, weir_query **query)
{
    weir_options chosen = options ? *options : (weir_options){0};
    RtMemory memory = {.allocator = chosen.allocator};
    weir_query *opened = *query = rt_allocate_zeroed(&memory, sizeof *opened);
    if (!opened)
        return WEIR_NO_MEMORY;
    opened->program = program;
    opened->options = chosen;
    opened->memory = memory;
    opened->entry.query = opened;
    opened->failed_row = -1;
    opened->status = open_nodes(opened);
    return opened->status;
}

void weir_close(weir_query *query)
{
    if (!query)
        return;
    for (RtNode *node = query->entry.next, *next; node; node = next) {
        next = node->next;
        if (node->spec->kind->close)
            node->spec->kind->close(node);
        rt_free(&query->memory, node, node->spec->kind->size);
    }
    if (query->slice)
        rt_free(&query->memory, query->slice, slice_size(query));
    RtMemory memory = query->memory;
    rt_free(&memory, query, sizeof *query);
}

/* Every call that moves a query on stands between enter and leave. */
static bool enter(weir_query *query)
{
    if (!query->status && (query->finished || query->busy))
        query->status = rt_fail(&query->entry, WEIR_MISUSE, "%s",
                                query->busy ? "a callback called the query that was calling it"
                                            : "the query was called after weir_finish");
    if (query->status)
        return false;
    query->busy = true;
    return true;
}

static weir_status leave(weir_query *query, weir_status status)
{
    query->busy = false;
    if (!query->status)
        query->status = status;
    return query->status;
}

static weir_status check_input(weir_query *query, uint32_t input)
{
    if (input < query->program->input_count)
        return WEIR_OK;
    return rt_fail(&query->entry, WEIR_MISUSE, "the query has no input number %u", input);
}

static weir_status feed(weir_query *query, uint32_t input, const weir_batch *batch)
{
    weir_status status = check_input(query, input);
    for (size_t first = 0; !status && first < batch->rows; first += RT_BATCH_ROWS) {
        size_t left = batch->rows - first;
        weir_batch part = rt_slice(batch, first, left < RT_BATCH_ROWS ? left : RT_BATCH_ROWS,
                                   query->program->nodes, query->slice);
        query->first_row = first;
        status = rt_send_rows(&query->entry, &part);
    }
    return status;
}

static weir_status then_flush(weir_query *query, weir_status status)
{
    return status ? status : rt_send_flush(&query->entry);
}

weir_status weir_feed_batch(weir_query *query, uint32_t input, const weir_batch *batch)
{
    return enter(query) ? leave(query, feed(query, input, batch)) : query->status;
}

weir_status weir_push_batch(weir_query *query, uint32_t input, const weir_batch *batch)
{
    return enter(query) ? leave(query, then_flush(query, feed(query, input, batch)))
                        : query->status;
}

weir_status weir_flush(weir_query *query)
{
    return enter(query) ? leave(query, rt_send_flush(&query->entry)) : query->status;
}

weir_status weir_advance_watermark(weir_query *query, uint32_t input, int64_t time)
{
    if (!enter(query))
        return query->status;
    weir_status status = check_input(query, input);
    return leave(query,
                 then_flush(query, status ? status : rt_send_watermark(&query->entry, time)));
}

weir_status weir_advance_clock(weir_query *query, int64_t now)
{
    if (!enter(query))
        return query->status;
    if (now > query->clock) /* a wall clock can be set back; processing time cannot */
        query->clock = now;
    return leave(query, rt_send_clock(&query->entry, query->clock));
}

weir_status weir_finish(weir_query *query)
{
    if (!enter(query))
        return query->status;
    query->finished = true;
    return leave(query, rt_send_finish(&query->entry));
}

const char *weir_message(const weir_query *query)
{
    if (!query || query->status == WEIR_NO_MEMORY)
        return "out of memory";
    return query->status == WEIR_STOPPED ? "a callback stopped the query" : query->message;
}

ptrdiff_t weir_failed_row(const weir_query *query)
{
    return query ? query->failed_row : -1;
}

bool weir_stats(const weir_query *query, uint32_t index, weir_operator_stats *stats)
{
    const RtNode *node = query->entry.next;
    for (; node && index; index--)
        node = node->next;
    if (node)
        *stats = node->stats;
    return node;
}

size_t weir_peak_memory(const weir_query *query)
{
    return query->memory.peak;
}
