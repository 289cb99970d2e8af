#include "compiler/plan/upserts.h"

#include "compiler/plan/explain.h"
#include "compiler/plan/identity.h"
#include "compiler/plan/traits.h"

static void references(Plan *plan, References *r)
{
    FOR_EACH (column, plan->upsert_key)
        r->column(r, column);
}

static bool same(const Plan *a, const Plan *b)
{
    return int_lists_equal(a->upsert_key, b->upsert_key);
}

static void derive(Arena *arena, const Plan *plan, Traits *traits)
{
    unsigned changes = plan->input->traits->changes;
    traits->changes = changes & CHANGES_UPDATE ? CHANGES_UPSERT : changes;
    PUSH(arena, traits->keys, plan->upsert_key);
}

static void identify(Buffer *out, const Plan *plan)
{
    for (int i = 0; i < plan->upsert_key.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : " by ",
                      state_column_name(out->arena, plan->input, plan->upsert_key.items[i]));
}

static void explain(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    buffer_printf(out, "Upserts by ");
    for (int i = 0; i < plan->upsert_key.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "",
                      plan->columns.items[plan->upsert_key.items[i]].name);
    buffer_printf(out, "\n");
}

const Operator upserts_operator = {"Upserts",
                                   .passes_input = true,
                                   .references = references,
                                   .same = same,
                                   .ignores_arrival = always,
                                   .derive = derive,
                                   .identify = identify,
                                   .explain = explain};

void skip_needless_materializing(Arena *arena, Plan *plan)
{
    if (plan->kind != PLAN_TOP || plan->rank.use != RANK_MATERIALIZES_IF_NEED_BE ||
        !has_key_among(plan->input->traits, plan->rank.partition))
        return;
    plan->kind = PLAN_PROJECT;
    plan->projections = (ExprList){0};
    for (int i = 0; i < plan->columns.count; i++)
        PUSH(arena, plan->projections,
             expr_column(arena, i, plan->columns.items[i].type, plan->span));
}
