#include "runtime/core/stats.h"

enum { RATE_MILLISECONDS = 1000 };

void rt_share_watermark_units(weir_query *query)
{
    for (uint32_t i = 0; i < query->program->node_count; i++) {
        const RtNode *node = query->nodes[i];
        for (uint32_t c = 0; c < node->spec->consumer_count; c++) {
            RtLink link = node->spec->consumers[c];
            RtNode *next = query->nodes[link.node];
            if (!link.port && !next->ticks_per_millisecond)
                next->ticks_per_millisecond = node->ticks_per_millisecond;
        }
    }
}

void rt_measure_rates(weir_query *query)
{
    int64_t elapsed = query->clock - query->rate_clock;
    if (query->has_clock && elapsed < RATE_MILLISECONDS)
        return;
    for (uint32_t i = 0; i < query->program->node_count; i++) {
        RtNode *node = query->nodes[i];
        double rows = (double)(node->stats.rows_in - node->rated_rows);
        node->stats.rows_in_per_second = query->has_clock ? rows * 1000 / (double)elapsed : 0;
        node->rated_rows = node->stats.rows_in;
    }
    query->rate_clock = query->clock;
    query->has_clock = true;
}

static int64_t watermark_in_milliseconds(const RtNode *node)
{
    int64_t time = node->watermark, unit = node->ticks_per_millisecond;
    if (node->spec->role == RT_INPUT)
        return ((const RtInput *)node)->watermark;
    if (!unit || time == INT64_MIN)
        return INT64_MIN;
    return time / unit - (time % unit < 0);
}

static RtNode *node_at(const weir_query *query, uint32_t index)
{
    return query->nodes && index < query->program->node_count ? query->nodes[index] : NULL;
}

bool weir_stats(const weir_query *query, uint32_t index, weir_operator_stats *stats)
{
    RtNode *node = node_at(query, index);
    if (!node)
        return false;
    if (node->spec->kind->measure && !query->busy && !query->status)
        node->spec->kind->measure(node);
    *stats = node->stats;
    stats->state_bytes = node->own_memory.held;
    stats->watermark = watermark_in_milliseconds(node);
    if (query->has_clock && stats->watermark != INT64_MIN &&
        __builtin_sub_overflow(query->clock, stats->watermark, &stats->watermark_lag))
        stats->watermark_lag = INT64_MAX;
    return true;
}

bool weir_match_stats(const weir_query *query, uint32_t index, weir_pattern_stats *stats)
{
    const RtNode *node = node_at(query, index);
    bool is_pattern = node && node->spec->kind->describe_matches;
    if (is_pattern)
        node->spec->kind->describe_matches(node, stats);
    return is_pattern;
}

size_t weir_peak_memory(const weir_query *query)
{
    return query->memory.peak;
}
