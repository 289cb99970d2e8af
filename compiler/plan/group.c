#include "compiler/plan/group.h"

#include "compiler/plan/explain.h"
#include "compiler/plan/types.h"

static bool same_columns(IntList a, IntList b)
{
    return a.count == b.count &&
           (!a.count || !memcmp(a.items, b.items, (size_t)a.count * sizeof(int)));
}

/* ---- GROUP BY ---- */

static void group_references(Plan *plan, References *r)
{
    FOR_EACH (column, plan->group.keys)
        r->column(r, column);
    FOR_EACH (call, plan->group.calls)
        r->expr(r, call);
    FOR_EACH (column, plan->group.filters)
        r->column(r, column);
}

static void drop_calls(Arena *arena, Plan *plan, bool *wanted)
{
    Group *group = &plan->group;
    memset(wanted, true, (size_t)group->keys.count);
    wanted += group->keys.count;
    IntList filters = {0};
    for (int i = 0; i < group->filters.count; i++)
        if (wanted[i])
            PUSH(arena, filters, group->filters.items[i]);
    group->filters = filters;
    group->calls = keep_wanted(arena, group->calls, wanted);
}

static bool same_group(const Plan *a, const Plan *b)
{
    bool same = same_columns(a->group.keys, b->group.keys) &&
                same_columns(a->group.filters, b->group.filters);
    for (int i = 0; same && i < a->group.calls.count; i++)
        same = expr_equal(a->group.calls.items[i], b->group.calls.items[i]);
    return same;
}

static IntList group_keys(const Plan *plan)
{
    return plan->group.keys;
}

/* A sum of DOUBLE rounds differently in another order. */
static bool group_ignores_arrival(const Plan *plan)
{
    FOR_EACH (call, plan->group.calls) {
        AggregateKind kind = (*call)->aggregate.kind;
        bool is_exact_sum =
            (kind == AGGREGATE_SUM || kind == AGGREGATE_AVG) && type_is_exact((*call)->type);
        if (!is_exact_sum && kind != AGGREGATE_COUNT && kind != AGGREGATE_MIN &&
            kind != AGGREGATE_MAX && kind != AGGREGATE_COLLECT)
            return false;
    }
    return true;
}

static void explain_group(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    const Group *group = &plan->group;
    buffer_printf(out, "Group");
    explain_partition(out, plan);
    for (int i = 0; i < group->calls.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : ": ",
                      plan->columns.items[group->keys.count + i].name);
    buffer_printf(out, "%s\n", group->at_end ? "; at the end of input" : "");
}

const Operator group_operator = {"Group",
                                 .generated = true,
                                 .references = group_references,
                                 .drop = drop_calls,
                                 .same = same_group,
                                 .partition = group_keys,
                                 .ignores_arrival = group_ignores_arrival,
                                 .explain = explain_group};

/* ---- Copies ---- */

static void tally_references(Plan *plan, References *r)
{
    FOR_EACH (column, plan->tally.keys)
        r->column(r, column);
    r->column(r, &plan->tally.side_column);
}

static bool same_tally(const Plan *a, const Plan *b)
{
    return same_columns(a->tally.keys, b->tally.keys) && a->tally.rule == b->tally.rule &&
           a->tally.all == b->tally.all;
}

static IntList tally_keys(const Plan *plan)
{
    return plan->tally.keys;
}

static void explain_tally(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    static const char *const names[] = {
        [SET_DISTINCT] = "Distinct", [SET_INTERSECT] = "Intersect", [SET_EXCEPT] = "Except"};
    buffer_printf(out, "%s%s", plan->kind == PLAN_MARK ? "Mark distinct" : names[plan->tally.rule],
                  plan->tally.all ? " all" : "");
    explain_partition(out, plan);
    buffer_printf(out, "\n");
}

const Operator set_operator = {"Set",
                               .generated = true,
                               .references = tally_references,
                               .same = same_tally,
                               .partition = tally_keys,
                               .ignores_arrival = always,
                               .explain = explain_tally};

const Operator mark_operator = {"Mark",
                                .passes_input = true,
                                .keeps_order = true,
                                .generated = true,
                                .references = tally_references,
                                .same = same_tally,
                                .partition = tally_keys,
                                .explain = explain_tally};
