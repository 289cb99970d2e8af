#include "runtime/job/lulls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/quiet_options.h"
#include "runtime/values/type.h"

/* In milliseconds. */
enum { TENDING_INTERVAL = 20, FIRST_NOTE = 10000, NOTE_INTERVAL = 60000 };

typedef struct RtLull {
    RtQuietOptions options;
    uint64_t rows_read;
    int64_t since;     /* when it was first seen to have read so many */
    int64_t watermark; /* as that was then */
    int64_t notes_at;
    bool is_noted;
} Lull;

bool rt_lulls_open(RtLulls *lulls, RtIo *io, const RtJobInputs *inputs)
{
    int64_t now = rt_milliseconds();
    *lulls = (RtLulls){rt_io_allocate(io, (inputs->count + 1) * sizeof(Lull)),
                       .reports_at = now + FIRST_NOTE};
    for (uint32_t i = 0; lulls->items && i < inputs->count; i++) {
        /* No count yet, so that the first tending takes up a watermark that was restored. */
        lulls->items[i] = (Lull){.rows_read = UINT64_MAX, .since = now, .watermark = INT64_MIN};
        rt_read_quiet_options(inputs->items[i].table, &lulls->items[i].options,
                              &(RtOptionProblem){0});
    }
    return lulls->items;
}

void rt_lulls_close(RtLulls *lulls)
{
    free(lulls->items);
}

static bool has_time(const RtJobInput *input)
{
    return input->table->event_time && !input->finished;
}

static int64_t watermark_of(const weir_query *query, const RtJobInput *input)
{
    return weir_input_watermark(query, input->number);
}

/* ---- Moving time on ---- */

static weir_status advance(weir_query *query, const RtJobInput *input, int64_t milliseconds)
{
    const RtTiming *timing = input->table->timing;
    const weir_field *time =
        timing->program ? timing->program->outputs->fields : &input->table->fields[timing->column];
    int64_t ticks = 0;
    if (milliseconds <= watermark_of(query, input) ||
        __builtin_mul_overflow(milliseconds, rt_ticks_per_second(time->type.precision) / 1000,
                               &ticks))
        return WEIR_OK;
    return weir_advance_watermark(query, input->number, ticks);
}

static int64_t quiet_time(const RtJobInput *input, const Lull *lull, int64_t now)
{
    RtSource *source = input->source;
    if (input->fed < input->batch.rows)
        return 0;
    if (!source->kind->quiet_time)
        return rt_input_is_quiet(input) ? now - lull->since : 0;
    int64_t vouched = source->kind->quiet_time(source);
    return vouched < now - lull->since ? vouched : now - lull->since;
}

static weir_status tend_input(RtLulls *lulls, RtJobInput *input, weir_query *query, int64_t now)
{
    Lull *lull = &lulls->items[input->number];
    if (lull->rows_read != input->rows_read)
        *lull = (Lull){lull->options, input->rows_read, now, watermark_of(query, input),
                       lull->notes_at};
    if (!lull->options.idle_timeout && !lull->options.follows_clock)
        return WEIR_OK;
    int64_t quiet = quiet_time(input, lull, now), timeout = lull->options.idle_timeout;
    bool was_idle = input->is_idle;

    bool follows = lull->options.follows_clock && lull->watermark != INT64_MIN;
    input->is_idle = (timeout && quiet >= timeout) ||
                     (lull->options.follows_clock && !follows && quiet >= RT_IDLE_UNDER_CLOCK);
    lulls->has_moved |= input->is_idle != was_idle || (follows && quiet);
    return follows && quiet ? advance(query, input, lull->watermark + quiet) : WEIR_OK;
}

/* The lowest of those that are not idle; or, as in Flink, the highest if all are. */
static int64_t watermark_of_lane(const RtJobInput *leader, const weir_query *query)
{
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (const RtJobInput *input = leader; input; input = input->next_in_lane) {
        int64_t time = watermark_of(query, input);
        highest = time > highest ? time : highest;
        lowest = has_time(input) && !input->is_idle && time < lowest ? time : lowest;
    }
    return lowest < highest ? lowest : highest;
}

/* ---- Saying why time stands still ---- */

static uint64_t rows_waiting(const RtJobInput *leader, const weir_query *query)
{
    uint64_t rows = 0;
    weir_operator_stats stats;
    for (uint32_t i = 0; weir_stats(query, i, &stats); i++)
        rows += stats.pending;
    for (const RtJobInput *input = leader; input; input = input->next_in_lane)
        rows += input->source->pending;
    return rows;
}

static bool holds_others(const RtJobInput *leader, const RtJobInput *input, const weir_query *query)
{
    bool holds = input->source->pending;
    for (const RtJobInput *other = leader; other; other = other->next_in_lane)
        holds |= watermark_of(query, other) > watermark_of(query, input);
    return holds;
}

static void note_hold(Lull *lull, const RtJobInput *leader, const RtJobInput *input,
                      const weir_query *query, int64_t now)
{
    if (lull->is_noted || now - lull->since < FIRST_NOTE || now < lull->notes_at ||
        lull->options.follows_clock)
        return;
    char holder[512] = "its input";
    RtSource *source = input->source;
    bool is_quiet = source->kind->name_holder
                        ? source->kind->name_holder(source, holder, sizeof holder)
                        : rt_input_is_quiet(input);
    bool is_alone = !holds_others(leader, input, query);
    if (!is_quiet || (is_alone && !input->rows_read))
        return;
    uint64_t rows = rows_waiting(leader, query);
    char waiting[64] = "";
    if (rows) /* an open window waits too, but has no rows to count */
        snprintf(waiting, sizeof waiting, "; %" PRIu64 " %s for it", rows,
                 rows == 1 ? "row waits" : "rows wait");
    rt_report("table %s: note: %s is quiet, and has held the watermark for %" PRId64 " s%s",
              input->table->name, holder, (now - lull->since) / 1000, waiting);
    if (!is_alone && !lull->options.idle_timeout)
        fputs("  to go on without what is quiet: SET 'table.exec.source.idle-timeout' = '5 s';\n",
              stderr);
    fputs("  to let time go on with the clock, add the option '" RT_FOLLOW_CLOCK_OPTION
          "' = 'true'\n",
          stderr);
    lull->is_noted = true;
    lull->notes_at = now + NOTE_INTERVAL;
}

static weir_status tend_lane(RtLulls *lulls, RtJobInput *leader, weir_query *query, int64_t now)
{
    weir_status status = WEIR_OK;
    for (RtJobInput *input = leader; !status && input; input = input->next_in_lane)
        if (has_time(input) && input->source->live)
            status = tend_input(lulls, input, query, now);
    int64_t time = watermark_of_lane(leader, query);
    for (RtJobInput *input = leader; !status && input; input = input->next_in_lane) {
        if (!has_time(input) || !input->source->live)
            continue;
        if (input->is_idle)
            status = advance(query, input, time);
        if (!status && watermark_of(query, input) <= time)
            note_hold(&lulls->items[input->number], leader, input, query, now);
    }
    return status;
}

weir_status rt_lulls_tend(RtLulls *lulls, RtJobInputs *inputs, weir_query *query, bool is_quiet)
{
    int64_t now = rt_milliseconds();
    lulls->has_moved = false;
    /* A folder that is listed often would otherwise be tended only as it is being listed. */
    int64_t *due_at = is_quiet ? &lulls->tends_quiet_at : &lulls->tends_at;
    if (now < *due_at)
        return WEIR_OK;
    *due_at = now + TENDING_INTERVAL;
    weir_status status = WEIR_OK;
    for (RtJobInput *input = inputs->items; !status && input < inputs->items + inputs->count;
         input++) {
        if (input->leads_lane)
            status = tend_lane(lulls, input, query, now);
        if (now >= lulls->reports_at && input->late_rows.count != input->late_rows.reported) {
            rt_report_late_rows(&input->late_rows);
            lulls->reports_at = now + NOTE_INTERVAL;
        }
    }
    return status;
}
