#include "compiler/plan/unnest.h"

#include "compiler/plan/traits.h"

static void references(Plan *plan, References *r)
{
    r->column(r, &plan->unnest.column);
}

static bool same(const Plan *a, const Plan *b)
{
    return a->unnest.column == b->unnest.column && a->unnest.keeps_empty == b->unnest.keeps_empty &&
           a->unnest.numbered == b->unnest.numbered;
}

static void derive(Arena *arena, const Plan *plan, Traits *traits)
{
    enum { USUAL_ELEMENTS = 10 };
    (void)arena;
    traits->changes = plan->input->traits->changes;
    traits->rows *= USUAL_ELEMENTS;
    traits->cost += traits->rows;
}

static void explain(Buffer *out, const Plan *plan, const struct Node *node)
{
    (void)node;
    int first = plan->input->columns.count;
    buffer_printf(out, "Unnest %s AS (", plan->input->columns.items[plan->unnest.column].name);
    for (int i = first; i < plan->columns.count; i++)
        buffer_printf(out, "%s%s", i > first ? ", " : "", plan->columns.items[i].name);
    buffer_printf(out, ")%s\n", plan->unnest.keeps_empty ? ", or NULLs if it is empty" : "");
}

const Operator unnest_operator = {
    .name = "Unnest",
    .passes_input = true,
    .keeps_order = true,
    .generated = true,
    .references = references,
    .same = same,
    .ignores_arrival = always,
    .derive = derive,
    .explain = explain,
};
