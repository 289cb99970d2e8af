/* UNION ALL, and the order of ties between the tables that meet in one. */
#include "compiler/bind/binder.h"

#include "compiler/plan/window.h"

enum { MAX_UNION_INPUTS = 1000 };

/* ---- UNION ALL ---- */

bool check_same_widths(Binder *b, PlanList inputs)
{
    int width = inputs.items[0]->columns.count;
    FOR_EACH (input, inputs) {
        int count = (*input)->columns.count;
        if (count != width) {
            report_error(b->d, (*input)->span, "this query has %d column%s, but the first has %d",
                         count, count == 1 ? "" : "s", width);
            return false;
        }
    }
    return true;
}

/* Gives each input's value for a column, all of one type. Empty after an error. */
static ExprList unify_column(Binder *b, PlanList inputs, int column)
{
    ExprList values = {0};
    FOR_EACH (input, inputs)
        PUSH(b->arena, values, column_as_written(b, *input, column));
    const char *name = inputs.items[0]->columns.items[column].name;
    return spend(b, inputs.count) &&
                   typed_unify(b->d, values, arena_printf(b->arena, "column %s", name))
               ? values
               : (ExprList){0};
}

static Plan *plan_widened(Binder *b, Plan *input, const ExprList *values, int index)
{
    Plan *project = plan_over(b, PLAN_PROJECT, input, input->span);
    bool changes = false;
    for (int i = 0; i < input->columns.count; i++) {
        project_expr(b, project, input->columns.items[i].name, values[i].items[index]);
        changes |= !type_equal(project->columns.items[i].type, input->columns.items[i].type);
    }
    return changes ? project : input;
}

static void add_input(Binder *b, Plan *merged, Plan *input)
{
    if (input != merged->input)
        PUSH(b->arena, merged->more_inputs, input);
    merged->bounded &= input->bounded;
    if (input->updating && !merged->updating) {
        merged->updating = true;
        merged->update_span = input->update_span;
    }
    for (int i = 0; i < merged->columns.count; i++) {
        Column *column = &merged->columns.items[i];
        const Column *other = &input->columns.items[i];
        column->type.nullable |= other->type.nullable;
        if (column->time != other->time)
            column->time = TIME_NONE;
        if (!window_equal(column->window, other->window) || column->part != other->part)
            column->window = NULL;
    }
}

static PlanList flattened(Binder *b, PlanList inputs)
{
    PlanList flat = {0};
    FOR_EACH (input, inputs) {
        if ((*input)->kind != PLAN_UNION)
            PUSH(b->arena, flat, *input);
        for (int i = 0; (*input)->kind == PLAN_UNION && i < plan_input_count(*input); i++)
            PUSH(b->arena, flat, *plan_input(*input, i));
    }
    return flat;
}

static bool check_input_count(Binder *b, int count, Span span)
{
    if (count > MAX_UNION_INPUTS)
        report_error(b->d, span, "a UNION may have at most %d queries", MAX_UNION_INPUTS);
    return count <= MAX_UNION_INPUTS;
}

Plan *plan_union_all(Binder *b, PlanList inputs, Span span)
{
    FOR_EACH (input, inputs)
        if (!*input)
            return NULL;
    inputs = flattened(b, inputs);
    if (!inputs.count || !check_input_count(b, inputs.count, span) || !check_same_widths(b, inputs))
        return NULL;
    int width = inputs.items[0]->columns.count;
    ExprList *values = NEW_ARRAY(b->arena, ExprList, width);
    for (int column = 0; column < width; column++) {
        values[column] = unify_column(b, inputs, column);
        if (!values[column].count)
            return NULL;
    }
    Plan *merged = plan_over(b, PLAN_UNION, plan_widened(b, inputs.items[0], values, 0), span);
    for (int i = 1; i < inputs.count; i++)
        add_input(b, merged, plan_widened(b, inputs.items[i], values, i));
    return merged;
}

/* One that is followed by a UNION without ALL may keep its duplicates. */
static bool joins_in(const AstQuery *inner, const AstQuery *outer)
{
    return inner->kind == QUERY_UNION && (inner->all || !outer->all);
}

/* A long chain leans left, and is walked without recursion. */
Plan *bind_union_all(Binder *b, const AstQuery *query)
{
    LIST(const AstQuery *) from_last = {0};
    const AstQuery *rest = query;
    for (; joins_in(rest, query) && from_last.count <= MAX_UNION_INPUTS; rest = rest->body)
        PUSH(b->arena, from_last, rest->right);
    PUSH(b->arena, from_last, rest);
    if (!check_input_count(b, from_last.count, query->keyword_span))
        return NULL;
    PlanList inputs = {0};
    for (int i = from_last.count - 1; i >= 0; i--)
        PUSH(b->arena, inputs, bind_query(b, from_last.items[i]));
    return plan_union_all(b, inputs, query->span);
}

/* ---- Ties ---- */

static bool only_carries_rows(const Plan *plan)
{
    return plan_is_fused(plan) || plan->kind == PLAN_UNION;
}

/* The place in `tables` of the first table that a plan reads, which is added if it is new. */
static int source_number(Binder *b, PlanList *tables, Plan *plan)
{
    while (plan->input)
        plan = plan->input;
    for (int i = 0; i < tables->count && spend(b, 1); i++)
        if (plan->kind == PLAN_SCAN && tables->items[i]->kind == PLAN_SCAN &&
            operator_of(plan)->same(plan, tables->items[i]))
            return i;
    PUSH(b->arena, *tables, plan);
    return tables->count - 1;
}

/* A copy of the plan with a last column that holds each row's source_number. */
static Plan *with_source(Binder *b, PlanList *tables, Plan *plan)
{
    static const char name[] = "$input";
    if (!only_carries_rows(plan)) {
        const char *number = arena_printf(b->arena, "%d", source_number(b, tables, plan));
        Plan *project = plan_first_columns(b, plan, plan->columns.count, plan->span);
        project_expr(b, project, name, typed_number(b->d, number, plan->span));
        return project;
    }
    Plan *copy = arena_copy(b->arena, plan, sizeof *plan);
    copy->input = with_source(b, tables, plan->input);
    copy->more_inputs = (PlanList){0};
    FOR_EACH (input, plan->more_inputs)
        PUSH(b->arena, copy->more_inputs, with_source(b, tables, *input));
    copy->columns = (ColumnList){0};
    FOR_EACH (column, plan->columns)
        PUSH(b->arena, copy->columns, *column);

    int source = copy->input->columns.count - 1;
    if (plan->kind != PLAN_PROJECT) {
        PUSH(b->arena, copy->columns, copy->input->columns.items[source]);
        return copy;
    }
    copy->projections = (ExprList){0};
    FOR_EACH (projection, plan->projections)
        PUSH(b->arena, copy->projections, *projection);
    project_column(b, copy, source, plan->span);
    return copy;
}

Plan *plan_with_source(Binder *b, Plan *plan)
{
    const Plan *below = plan;
    while (below->kind != PLAN_UNION && only_carries_rows(below))
        below = below->input;
    PlanList tables = {0};
    Plan *marked = below->kind == PLAN_UNION ? with_source(b, &tables, plan) : NULL;
    return tables.count > 1 ? marked : NULL;
}
