/* Each operator is told which of its columns are wanted, asks its input for what those need, and
 * then renumbers its references to the input's columns. */
#include "compiler/plan/prune.h"

typedef struct {
    Arena *arena;
    bool *wanted; /* by column, as they were */
    int *places;  /* where each wanted column is afterwards */
    bool needs_watermark;
} Demand;

static void prune(Plan **link, Demand *demand);

static Demand demand_of(Arena *arena, const Plan *plan, bool needs_watermark)
{
    int count = plan->columns.count;
    return (Demand){arena, NEW_ARRAY(arena, bool, count), NEW_ARRAY(arena, int, count),
                    needs_watermark};
}

static bool want_column(void *context, const Expr *node)
{
    Demand *demand = context;
    if (node->kind == EXPR_COLUMN)
        demand->wanted[node->column] = true;
    if (node->kind == EXPR_NAVIGATION)
        demand->wanted[node->navigation.column] = true;
    return true;
}

static const Expr *move_column(void *context, const Expr *node)
{
    const Demand *demand = context;
    Expr moved = *node;
    if (node->kind == EXPR_COLUMN)
        moved.column = demand->places[node->column];
    else if (node->kind == EXPR_NAVIGATION)
        moved.navigation.column = demand->places[node->navigation.column];
    else
        return NULL;
    return expr_new(demand->arena, moved);
}

static void renumber(Demand *demand, const Expr **expr)
{
    if (*expr)
        *expr = expr_rewrite(demand->arena, *expr, move_column, demand);
}

static void renumber_column(const Demand *demand, int *column)
{
    if (*column >= 0)
        *column = demand->places[*column];
}

static void want(Demand *demand, int column)
{
    if (column >= 0)
        demand->wanted[column] = true;
}

/* As prune, but then leaves out the columns that were only passing through. */
static void prune_exactly(Plan **link, Demand *demand)
{
    int count = (*link)->columns.count;
    prune(link, demand);
    Plan *input = *link;
    Plan pick = {
        .kind = PLAN_PROJECT, .span = input->span, .input = input, .bounded = input->bounded};
    for (int i = 0; i < count; i++) {
        if (!demand->wanted[i])
            continue;
        Column column = input->columns.items[demand->places[i]];
        PUSH(demand->arena, pick.projections,
             expr_column(demand->arena, demand->places[i], column.type, input->span));
        demand->places[i] = pick.columns.count;
        PUSH(demand->arena, pick.columns, column);
    }
    if (pick.columns.count < input->columns.count)
        *link = arena_copy(demand->arena, &pick, sizeof pick);
}

/* Keeps the first `fixed` columns, and those of `exprs` that are wanted. */
static void keep_wanted(Plan *plan, int fixed, ExprList *exprs, Demand *demand, Demand *below)
{
    ColumnList columns = {0};
    ExprList kept = {0};
    for (int i = 0; i < plan->columns.count; i++) {
        if (i >= fixed && !demand->wanted[i])
            continue;
        demand->places[i] = columns.count;
        PUSH(demand->arena, columns, plan->columns.items[i]);
        if (i >= fixed) {
            PUSH(demand->arena, kept, exprs->items[i - fixed]);
            expr_walk(exprs->items[i - fixed], want_column, below);
        }
    }
    plan->columns = columns;
    *exprs = kept;
}

static void prune_project(Plan *plan, Demand *demand)
{
    Demand below = demand_of(demand->arena, plan->input, demand->needs_watermark);
    keep_wanted(plan, 0, &plan->projections, demand, &below);
    prune(&plan->input, &below);
    FOR_EACH (projection, plan->projections)
        renumber(&below, projection);
}

static void prune_match(Plan *plan, Demand *demand)
{
    Match *match = plan->match;
    Demand below = demand_of(demand->arena, plan->input, demand->needs_watermark);
    keep_wanted(plan, match->partition.count, &match->measures, demand, &below);
    want(&below, match->time_column);
    FOR_EACH (column, match->partition)
        want(&below, *column);
    FOR_EACH (variable, match->variables)
        if (variable->condition)
            expr_walk(variable->condition, want_column, &below);

    prune_exactly(&plan->input, &below);
    renumber_column(&below, &match->time_column);
    FOR_EACH (column, match->partition)
        renumber_column(&below, column);
    FOR_EACH (variable, match->variables)
        renumber(&below, &variable->condition);
    FOR_EACH (measure, match->measures)
        renumber(&below, measure);
}

static bool is_in_time_order(const Plan *plan, int column)
{
    switch (plan->kind) {
    case PLAN_FILTER: return is_in_time_order(plan->input, column);
    case PLAN_PROJECT:
        return plan->projections.items[column]->kind == EXPR_COLUMN &&
               is_in_time_order(plan->input, plan->projections.items[column]->column);
    case PLAN_ORDER: return plan->order.by_watermark && plan->order.keys.items[0].column == column;
    case PLAN_MATCH: return plan->columns.items[column].time == TIME_EVENT;
    default: return false;
    }
}

static bool is_needless(const Plan *plan, const Demand *demand)
{
    if (plan->kind == PLAN_WATERMARK)
        return !demand->needs_watermark;
    return plan->kind == PLAN_ORDER && plan->order.by_watermark && plan->order.keys.count == 1 &&
           is_in_time_order(plan->input, plan->order.keys.items[0].column);
}

/* For an operator whose columns are those of its input. */
static void prune_passing(Plan *plan, Demand *demand)
{
    Demand below = *demand;
    below.wanted = arena_copy(demand->arena, demand->wanted, (size_t)plan->columns.count);
    if (plan->kind == PLAN_FILTER) {
        expr_walk(plan->predicate, want_column, &below);
        prune(&plan->input, &below);
        renumber(&below, &plan->predicate);
    } else if (plan->kind == PLAN_WATERMARK) {
        want(&below, plan->watermark.time_column);
        want(&below, plan->watermark.bound_column);
        prune_exactly(&plan->input, &below);
        renumber_column(&below, &plan->watermark.time_column);
        renumber_column(&below, &plan->watermark.bound_column);
    } else {
        below.needs_watermark = plan->order.by_watermark;
        FOR_EACH (key, plan->order.keys)
            want(&below, key->column);
        prune_exactly(&plan->input, &below);
        FOR_EACH (key, plan->order.keys)
            renumber_column(&below, &key->column);
    }

    ColumnList was = plan->columns;
    plan->columns = plan->input->columns;
    plan->columns.items = arena_copy(demand->arena, plan->columns.items,
                                     (size_t)plan->columns.count * sizeof(Column));
    for (int i = 0; i < was.count; i++)
        if (below.wanted[i])
            plan->columns.items[below.places[i]] = was.items[i];
}

static void prune_source(Plan *plan, Demand *demand)
{
    for (int i = 0; i < plan->columns.count; i++)
        demand->places[i] = i;
    if (plan->kind != PLAN_SCAN)
        return;
    weir_field *fields =
        arena_copy(demand->arena, plan->table.fields, plan->table.field_count * sizeof *fields);
    for (int i = 0; i < plan->columns.count; i++)
        fields[i].unused = !demand->wanted[i];
    plan->table.fields = fields;
    plan->table.event_time = demand->needs_watermark;
}

static void prune(Plan **link, Demand *demand)
{
    Plan *plan = *link;
    if (is_needless(plan, demand)) {
        demand->needs_watermark |= plan->kind == PLAN_ORDER;
        *link = plan->input;
        prune(link, demand);
    } else if (plan->kind == PLAN_PROJECT) {
        prune_project(plan, demand);
    } else if (plan->kind == PLAN_MATCH) {
        prune_match(plan, demand);
    } else if (plan->input) {
        prune_passing(plan, demand);
    } else {
        prune_source(plan, demand);
    }
}

void plan_prune(Arena *arena, Plan *sink)
{
    Demand demand = demand_of(arena, sink->input, false);
    memset(demand.wanted, true, (size_t)sink->input->columns.count);
    prune(&sink->input, &demand);
}
