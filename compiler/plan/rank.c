#include "compiler/plan/rank.h"

#include <inttypes.h>

#include "compiler/plan/explain.h"

static void references(Plan *plan, References *r)
{
    FOR_EACH (column, plan->rank.partition)
        r->column(r, column);
    FOR_EACH (key, plan->rank.keys)
        r->column(r, &key->column);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is Operator's
static void drop(Arena *arena, Plan *plan, bool *wanted)
{
    (void)arena;
    plan->rank.with_rank = *wanted;
}

/* One view may be cut at different ranks by the queries that read it. */
static bool same(const Plan *a, const Plan *b)
{
    return a->span.start == b->span.start && a->span.end == b->span.end &&
           a->rank.first == b->rank.first && a->rank.last == b->rank.last;
}

static IntList partition(const Plan *plan)
{
    return plan->rank.partition;
}

static void explain(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    const Rank *rank = &plan->rank;
    buffer_printf(out, "%s: ", operator_of(plan)->name);
    if (rank->last == INT64_MAX)
        buffer_printf(out, "rows from %" PRId64, rank->first);
    else if (rank->first == rank->last)
        buffer_printf(out, "row %" PRId64, rank->first);
    else
        buffer_printf(out, "rows %" PRId64 " to %" PRId64, rank->first, rank->last);
    explain_partition(out, plan);
    if (rank->keys.count)
        buffer_printf(out, ", in order of ");
    explain_sort_keys(out, plan, rank->keys);
    buffer_printf(out, "%s%s\n", rank->later_wins ? "; the later arrival wins" : "",
                  rank->at_end ? "; at the end of input" : "");
}

const Operator first_operator = {"First",           .passes_input = true,     .keeps_order = true,
                                 .generated = true, .references = references, .drop = drop,
                                 .same = same,      .partition = partition,   .explain = explain};

const Operator top_operator = {
    "Top",        .passes_input = true, .generated = true,      .references = references,
    .drop = drop, .same = same,         .partition = partition, .explain = explain};
