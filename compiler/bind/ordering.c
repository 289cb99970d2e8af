/* The three ways to order rows: by event time as the watermark moves, by processing time as they
 * come, and by anything at all if the input ends and has no watermark. */
#include "compiler/bind/binder.h"

SortKey sort_key(const AstSortKey *written, int column)
{
    bool nulls_first =
        written->nulls == NULLS_LOWEST ? !written->descending : written->nulls == NULLS_FIRST;
    return (SortKey){column, written->descending, nulls_first};
}

static bool has_watermark(const Plan *plan)
{
    for (; plan && plan->kind != PLAN_FOLD; plan = plan->input) {
        if (plan->kind == PLAN_WATERMARK)
            return true;
        FOR_EACH (input, plan->more_inputs)
            if (has_watermark(*input))
                return true;
    }
    return false;
}

bool can_be_held_whole(const Plan *input)
{
    return input->bounded && !has_watermark(input);
}

static bool has_window_bound(const Plan *rows)
{
    FOR_EACH (column, rows->columns)
        if (column->window && column->window->clock != TIME_NONE)
            return true;
    return false;
}

void suggest_time_attribute(Binder *b, const Plan *input, const char *verb)
{
    FOR_EACH (column, input->columns) {
        if (column->time != TIME_NONE) {
            report_help(b->d, "%s %s", verb, column->name);
            return;
        }
    }
    if (has_window_bound(input))
        report_help(b->d, "%s window_time; to have it, select it and add it to any GROUP BY", verb);
    else if (has_watermark(input))
        report_help(b->d, "select the WATERMARK column as it is, or measure MATCH_ROWTIME(): any "
                          "other expression is a plain timestamp");
    else
        report_help(b->d, "declare a WATERMARK for the table's time column");
}

bool check_ordering(Binder *b, const Plan *input, SortKeyList keys, AstSortKeyList written)
{
    TimeRole time = input->columns.items[keys.items[0].column].time;
    Span span = written.items[0].expr->span;
    if (input->updating)
        return input->bounded || check_append_only(b, input, "ORDER BY on a stream");
    if (time == TIME_NONE && can_be_held_whole(input))
        return true;
    if (time == TIME_NONE) {
        report_error(b->d, span, "on a stream, ORDER BY must start with a time attribute");
        suggest_time_attribute(b, input, "start it with");
    } else if (keys.items[0].descending) {
        report_error(b->d, span, "the order of a time attribute must be ascending");
    } else if (time == TIME_PROCESSING && keys.count > 1) {
        report_error(b->d, written.items[1].expr->span,
                     "processing time is the order of arrival, so no key can follow it");
        return false;
    } else {
        return true;
    }
    if (input->bounded && time != TIME_PROCESSING)
        report_help(b->d, "with no WATERMARK, or in batch mode, a file can be sorted in any way");
    return false;
}

static Plan *plan_merged(Binder *b, Plan *with_source, SortKeyList keys, Span span)
{
    int source = with_source->columns.count - 1;
    Plan *plan = plan_over(b, PLAN_ORDER, with_source, span);
    plan->order = (Order){.by_watermark = true, .ties_by_source = true};
    FOR_EACH (key, keys)
        PUSH(b->arena, plan->order.keys, *key);
    PUSH(b->arena, plan->order.keys, sort_key(&(AstSortKey){.nulls = NULLS_LOWEST}, source));
    return plan_first_columns(b, plan, source, span);
}

void check_sort_keys(Binder *b, const Plan *input, SortKeyList keys, Span span)
{
    FOR_EACH (key, keys)
        check_sortable(b->d, input->columns.items[key->column].type, span);
}

/* A window on processing time may close while its rows wait for the watermark. */
static Plan *without_clock_windows(Binder *b, Plan *input)
{
    Plan *project = plan_first_columns(b, input, input->columns.count, input->span);
    bool any = false;
    FOR_EACH (column, project->columns) {
        if (column->window && column->window->clock == TIME_PROCESSING) {
            column->window = NULL;
            any = true;
        }
    }
    return any ? project : input;
}

Plan *plan_ordered(Binder *b, Plan *input, SortKeyList keys, Span span)
{
    input = plan_folded(b, input);
    check_sort_keys(b, input, keys, span);
    TimeRole time = input->columns.items[keys.items[0].column].time;
    if (time == TIME_PROCESSING)
        return input;
    if (time == TIME_EVENT)
        input = without_clock_windows(b, input);
    Plan *with_source = time == TIME_EVENT ? plan_with_source(b, input) : NULL;
    if (with_source)
        return plan_merged(b, with_source, keys, span);
    Plan *plan = plan_over(b, PLAN_ORDER, input, span);
    plan->order = (Order){keys, time == TIME_EVENT};
    return plan;
}
