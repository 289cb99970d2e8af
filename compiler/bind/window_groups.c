/* GROUP BY over windows. Where the rows need not be labelled first, they are not. */
#include "compiler/bind/grouping.h"
#include "compiler/bind/window.h"

#include "compiler/bind/typing_rules.h"
#include "compiler/plan/window.h"

/* What is to be grouped. `keys` are those other than the window. */
typedef struct {
    Binder *b;
    const Grouping *grouping;
    IntList keys;
    const CallColumns *reads;
} Request;

/* The keys come first. */
typedef struct {
    Plan *plan;
    WindowBounds bounds;
    int first_call;
} Groups;

static int add_key(Binder *b, IntList *keys, int column)
{
    PUSH(b->arena, *keys, column);
    return keys->count - 1;
}

/* The other parts of a window follow from these, and are left out of the key. */
static Groups group_labelled(const Request *r, Plan *rows, WindowBounds bounds)
{
    IntList keys = {0};
    FOR_EACH (key, r->keys)
        add_key(r->b, &keys, *key);
    WindowBounds among_keys = {bounds.window};
    if (bounds.window->shape.kind == RT_SESSION)
        among_keys.start = add_key(r->b, &keys, bounds.start);
    among_keys.end = add_key(r->b, &keys, bounds.end);
    return (Groups){plan_aggregates(r->b, rows, r->grouping, keys, r->reads, bounds), among_keys,
                    keys.count};
}

static bool has_one_source(const Plan *rows)
{
    while (plan_input_count(rows) == 1)
        rows = rows->input;
    return !rows->input;
}

/* A cover takes a window that has closed to one row to have closed to all that follow. That is not
 * so where each table's rows are judged by its own watermark. */
static bool can_cover(const Expr *call, Timed timed)
{
    return call->aggregate.kind == AGGREGATE_COUNT && timed.window->shape.kind != RT_SESSION &&
           (timed.window->clock != TIME_EVENT || has_one_source(timed.rows));
}

static bool can_use_panes(const Grouping *grouping, Timed timed)
{
    FOR_EACH (call, grouping->calls)
        if (call->call && !(call->distinct ? can_cover(call->call, timed)
                                           : aggregate_can_merge(call->call->aggregate.kind)))
            return false;
    return timed.window->shape.kind != RT_TUMBLE && !timed.rows->updating;
}

/* Puts a cover below the slices, for a COUNT(DISTINCT). Its filter has made its operand NULL. */
static const Expr *covered(Binder *b, Plan *slices, const Expr *call, Timed timed)
{
    Plan *cover = slices->input = plan_over(b, PLAN_COVER, slices->input, call->span);
    cover->window = timed.window;
    cover->window_column = timed.time_column;
    cover->ttl = 0;
    FOR_EACH (key, slices->group.keys)
        add_key(b, &cover->group.keys, *key);
    add_key(b, &cover->group.keys, call->operands.items[0]->column);

    Expr count = *call;
    count.operands = (ExprList){0};
    PUSH(b->arena, count.operands, call->operands.items[0]);
    for (int i = COVER_FIRST; i <= COVER_LAST; i++) {
        PUSH(b->arena, cover->columns,
             (Column){"$new", part_column(timed.window, WINDOW_END).type});
        PUSH(b->arena, count.operands, read_column(b, cover, cover->columns.count - 1, call->span));
    }
    return expr_new(b->arena, count);
}

/* Panes are not merged in the order of arrival, which MIN_BY and MAX_BY keep for their ties. */
static const Expr *in_any_order(Binder *b, const Expr *call)
{
    AggregateKind kind = call->aggregate.kind;
    if (kind != AGGREGATE_FIRST_VALUE && kind != AGGREGATE_LAST_VALUE)
        return call;
    Span span = call->span;
    const Expr *value = call->operands.items[0];
    ExprList arms = OPERANDS(b->d, typed_call(b->d, "IS NULL", span, OPERANDS(b->d, value), span),
                             expr_null(b->arena, type_of_kind(WEIR_BOOLEAN), span),
                             expr_boolean(b->arena, true, span));
    Expr keyed = *call;
    keyed.aggregate.kind = kind == AGGREGATE_FIRST_VALUE ? AGGREGATE_MIN_BY : AGGREGATE_MAX_BY;
    keyed.operands = OPERANDS(b->d, value, typed_case(b->d, arms, span));
    return expr_new(b->arena, keyed);
}

static Grouping without_distinct(Binder *b, const Grouping *grouping)
{
    Grouping plain = *grouping;
    plain.calls.items = arena_copy(b->arena, plain.calls.items,
                                   (size_t)plain.calls.count * sizeof *plain.calls.items);
    FOR_EACH (call, plain.calls)
        call->distinct = false;
    return plain;
}

static Groups group_timed(const Request *r, Timed timed)
{
    Binder *b = r->b;
    const Window *window = timed.window;
    int width = timed.rows->columns.count;
    IntList keys = {0};
    FOR_EACH (key, r->keys)
        add_key(b, &keys, *key);
    timed.partition = keys;
    if (!can_use_panes(r->grouping, timed))
        return group_labelled(r, plan_labelled(b, timed, width),
                              (WindowBounds){window, width + WINDOW_START, width + WINDOW_END});

    Grouping unmarked = without_distinct(b, r->grouping);
    Plan *plan =
        plan_aggregates(b, plan_in_time(b, timed), &unmarked, keys, r->reads, (WindowBounds){0});
    plan->kind = window->shape.kind == RT_SESSION ? PLAN_SESSION_GROUP : PLAN_SLICES;
    plan->updating = false;
    const Expr **call = plan->group.calls.items;
    FOR_EACH (written, r->grouping->calls) {
        if (!written->call)
            continue;
        *call = written->distinct ? covered(b, plan, *call, timed) : in_any_order(b, *call);
        call++;
    }
    return (Groups){plan, add_window_bounds(b, plan, timed), keys.count};
}

/* ---- Going without labels ---- */

/* A copy of the filters and projections that follow a labelling, made to precede it. A column that
 * read the labels is NULL, and there is one more, for the time. */
typedef struct {
    Plan *rows; /* NULL if a filter reads the labels */
    bool *labelled;
} Hoisted;

typedef struct {
    const bool *labelled;
    bool found;
} Search;

static bool find_label(void *context, const Expr *node)
{
    Search *search = context;
    search->found |= node->kind == EXPR_COLUMN && search->labelled[node->column];
    return true;
}

static bool reads_labels(const Expr *expr, const bool *labelled)
{
    Search search = {labelled};
    expr_walk(expr, find_label, &search);
    return search.found;
}

static void project_nothing(Binder *b, Plan *project, Column column)
{
    project_expr(b, project, column.name, expr_null(b->arena, column.type, project->span));
}

static Hoisted hoist_labeller(Binder *b, const Plan *labeller)
{
    Plan *input = labeller->input;
    int width = input->columns.count;
    if (input->kind == PLAN_ORDER && input->order.marks_time)
        input = input->input;
    Hoisted hoisted = {plan_first_columns(b, input, width, labeller->span),
                       NEW_ARRAY(b->arena, bool, labeller->columns.count)};
    for (int i = width; i < labeller->columns.count; i++) {
        hoisted.labelled[i] = true;
        project_nothing(b, hoisted.rows, labeller->columns.items[i]);
    }
    project_column(b, hoisted.rows, labeller->window_column, labeller->span);
    return hoisted;
}

static Hoisted hoist(Binder *b, const Plan *plan)
{
    if (!plan_is_fused(plan))
        return hoist_labeller(b, plan);
    Hoisted below = hoist(b, plan->input);
    if (!below.rows || (plan->kind == PLAN_FILTER && reads_labels(plan->predicate, below.labelled)))
        return (Hoisted){0};
    Hoisted hoisted = {plan_over(b, plan->kind, below.rows, plan->span), below.labelled};
    if (plan->kind == PLAN_FILTER) {
        hoisted.rows->predicate = plan->predicate;
        return hoisted;
    }
    hoisted.labelled = NEW_ARRAY(b->arena, bool, plan->columns.count);
    for (int i = 0; i < plan->columns.count; i++) {
        hoisted.labelled[i] = reads_labels(plan->projections.items[i], below.labelled);
        if (hoisted.labelled[i])
            project_nothing(b, hoisted.rows, plan->columns.items[i]);
        else
            project_expr(b, hoisted.rows, plan->columns.items[i].name, plan->projections.items[i]);
    }
    project_column(b, hoisted.rows, below.rows->columns.count - 1, plan->span);
    return hoisted;
}

static bool is_labelled(const bool *labelled, int column)
{
    return column >= 0 && labelled[column];
}

static bool needs_labels(const Request *r, const bool *labelled)
{
    bool needs = false;
    FOR_EACH (key, r->keys)
        needs |= labelled[*key];
    for (int i = 0; i < r->grouping->calls.count; i++)
        needs |= is_labelled(labelled, r->reads[i].operand) ||
                 is_labelled(labelled, r->reads[i].key) ||
                 is_labelled(labelled, r->reads[i].filter);
    return needs;
}

static bool has_keys_of(const Request *r, const Plan *rows, const Plan *session)
{
    bool *is_key = NEW_ARRAY(r->b->arena, bool, session->columns.count);
    bool *in_partition = NEW_ARRAY(r->b->arena, bool, session->columns.count);
    FOR_EACH (key, r->keys) {
        int column = *key;
        if (!plan_below_fused(rows, &column))
            return false;
        is_key[column] = true;
    }
    FOR_EACH (column, session->group.keys)
        in_partition[*column] = true;
    return !memcmp(is_key, in_partition, (size_t)session->columns.count);
}

static Groups group_by_bounds(const Request *r, Plan *rows, WindowBounds bounds)
{
    const Plan *labeller = rows;
    while (plan_is_fused(labeller))
        labeller = labeller->input;
    bool can_hoist = labeller->window == bounds.window &&
                     (labeller->kind == PLAN_SPREAD ||
                      (labeller->kind == PLAN_SESSION && has_keys_of(r, rows, labeller)));
    const RtWindow *shape = &bounds.window->shape;
    if (can_hoist && shape->kind == RT_HOP && shape->size % shape->step)
        report_error(r->b->d, bounds.window->span,
                     "the size of a HOP that is aggregated must be a multiple of its slide");
    Hoisted hoisted = can_hoist ? hoist(r->b, rows) : (Hoisted){0};
    if (!hoisted.rows || needs_labels(r, hoisted.labelled))
        return group_labelled(r, rows, bounds);
    return group_timed(r, (Timed){hoisted.rows, bounds.window, hoisted.rows->columns.count - 1});
}

/* ---- The result ---- */

static void project_calls(Binder *b, Plan *project, Groups groups)
{
    for (int i = 0; i < groups.plan->group.calls.count; i++)
        project_column(b, project, groups.first_call + i, project->span);
}

static bool is_of_window(Column column, const Window *window)
{
    return column.window == window && !column.type.nullable;
}

Plan *plan_window_group(Binder *b, Plan *input, const Grouping *grouping, IntList keys,
                        const CallColumns *reads)
{
    WindowBounds bounds = find_window_bounds(input, keys);
    Request r = {b, grouping, .reads = reads};
    FOR_EACH (key, keys)
        if (!is_of_window(input->columns.items[*key], bounds.window))
            add_key(b, &r.keys, *key);
    Groups groups = group_by_bounds(&r, input, bounds);

    Plan *project = plan_over(b, PLAN_PROJECT, groups.plan, grouping->span);
    int next = 0;
    FOR_EACH (key, keys) {
        Column column = input->columns.items[*key];
        int index = is_of_window(column, bounds.window)
                        ? project_window_part(b, project, groups.bounds, column.part)
                        : project_column(b, project, next++, grouping->span);
        project->columns.items[index].name = column.name;
    }
    project_calls(b, project, groups);
    return project;
}

Plan *plan_own_window_group(Binder *b, Plan *input, const Grouping *grouping, IntList keys,
                            const CallColumns *reads)
{
    Groups groups = group_timed(&(Request){b, grouping, keys, reads},
                                (Timed){input, grouping->by.window, input->columns.count - 1});
    Plan *project = plan_first_columns(b, groups.plan, keys.count, grouping->span);
    project_calls(b, project, groups);
    for (WindowPart part = WINDOW_START; part <= WINDOW_TIME; part++)
        project_window_part(b, project, groups.bounds, part);
    return project;
}
