#include "runtime/core/window.h"

#include "runtime/core/query.h"
#include "runtime/core/spill/cold_keys.h"

enum { FEWEST_KEYS_TO_DROP = 2048, MOST_KEYS_EXPECTED = 1 << 16 };

static const RtKeyedSpec *keyed_spec(const RtWindowed *windowed)
{
    return windowed->keyed.stage.node.spec->details;
}

/* ---- Time ---- */

/* A row at a session's very end would still extend it. */
static int64_t closed_by(const RtWindowSpec *spec, int64_t time)
{
    int64_t wall_clock = spec->zone && time < INT64_MAX
                             ? rt_least_wall_clock(spec->zone, time, spec->per_second)
                             : time;
    return wall_clock - (spec->shape.kind == RT_SESSION && wall_clock > INT64_MIN);
}

bool rt_windowed_judge(RtWindowed *windowed)
{
    const RtNode *node = &windowed->keyed.stage.node;
    bool is_late = windowed->spec->clock == RT_BY_WATERMARK && rt_is_late(node);
    int64_t own = is_late ? closed_by(windowed->spec, node->query->late.watermark) : INT64_MIN;
    windowed->closed_to_rows = own > windowed->closed ? own : windowed->closed;
    return is_late;
}

int64_t rt_windowed_late_time(const RtWindowed *windowed)
{
    const RtWindowSpec *spec = windowed->spec;
    int64_t time = windowed->keyed.stage.node.query->late.time;
    return rt_window_clamp(&spec->shape, rt_wall_clock_of(spec->zone, time, spec->per_second));
}

/* The earliest time that a result may still have. */
static int64_t next_result_time(const RtWindowed *windowed)
{
    const RtWindowSpec *spec = windowed->spec;
    int64_t closed = rt_window_clamp(&spec->shape, windowed->closed);
    int64_t end = spec->shape.step ? rt_window_first_end(&spec->shape, closed) : closed + 1;
    return rt_wall_clock_reaches(spec->zone, end - spec->lag, spec->per_second);
}

static weir_status close_hot_keys(RtNode *node, int64_t end)
{
    RtWindowed *windowed = (RtWindowed *)node;
    windowed->closed = end > windowed->closed ? end : windowed->closed;
    return rt_stage_conclude(&windowed->keyed.stage, windowed->close_windows(windowed));
}

static weir_status close_up_to(RtWindowed *windowed, int64_t end)
{
    RtKeyed *keyed = &windowed->keyed;
    if (end <= windowed->closed)
        return WEIR_OK;
    weir_status status =
        rt_pass_time_in_pieces(&keyed->stage.node, &keyed->keys, end, close_hot_keys);
    size_t keys = keyed->keys.count;
    if (status || keys < FEWEST_KEYS_TO_DROP || rt_keys_are_pinned(&keyed->keys) ||
        windowed->emptied_keys < keys / 2)
        return status;
    /* The next windows are likely to have as many, so the table need not grow step by step. */
    size_t expected = keys < MOST_KEYS_EXPECTED ? keys : MOST_KEYS_EXPECTED;
    if (!keyed->drop_idle(keyed))
        return WEIR_NO_MEMORY;
    bool is_short = rt_is_pressed(keyed->stage.node.query, rt_keys_growth(&keyed->keys, expected));
    return is_short || rt_keys_reserve(&keyed->keys, expected) ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status rt_windowed_watermark(RtNode *node, int64_t time)
{
    RtWindowed *windowed = (RtWindowed *)node;
    const RtWindowSpec *spec = windowed->spec;
    if (spec->clock == RT_BY_CLOCK)
        return rt_send_watermark(node, time);
    weir_status status = close_up_to(windowed, closed_by(spec, time));
    if (status || spec->clock == RT_BY_SORT)
        return status;
    int64_t next = spec->lag && time < INT64_MAX ? next_result_time(windowed) : time;
    time = next < time ? next : time;
    if (time <= windowed->sent_watermark)
        return WEIR_OK;
    windowed->sent_watermark = time;
    return rt_send_watermark(node, time);
}

weir_status rt_windowed_clock(RtNode *node, int64_t now)
{
    RtWindowed *windowed = (RtWindowed *)node;
    return windowed->spec->clock == RT_BY_CLOCK
               ? close_up_to(windowed, closed_by(windowed->spec, now))
               : WEIR_OK;
}

weir_status rt_windowed_finish(RtNode *node)
{
    weir_status status = close_up_to((RtWindowed *)node, INT64_MAX);
    return status ? status : rt_send_finish(node);
}

weir_status rt_windowed_open(RtNode *node)
{
    RtWindowed *windowed = (RtWindowed *)node;
    windowed->spec = keyed_spec(windowed)->window;
    windowed->closed = windowed->sent_watermark = INT64_MIN;
    windowed->timers = rt_no_timers();
    windowed->keyed.holds_back = true;
    node->heeds_clock = windowed->spec->clock == RT_BY_CLOCK;
    return rt_keyed_open(node);
}

void rt_windowed_close(RtNode *node)
{
    rt_timers_free(&((RtWindowed *)node)->timers, node->memory);
    rt_keyed_close(node);
}

void rt_windowed_declare(RtNode *node, RtNodeState *state)
{
    static const RtSavedField own[] = {RT_WINDOWED_SAVED};
    rt_keyed_declare(node, state);
    state->own = (RtSavedRecord)RT_SAVED_RECORD(own);
}
