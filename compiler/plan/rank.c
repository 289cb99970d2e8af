#include "compiler/plan/rank.h"

#include <inttypes.h>
#include <math.h>

#include "compiler/plan/explain.h"
#include "compiler/plan/identity.h"
#include "compiler/plan/traits.h"
#include "compiler/plan/window.h"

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
    if (a->rank.use == RANK_NORMALIZES || b->rank.use == RANK_NORMALIZES)
        return a->rank.use == b->rank.use;
    return a->span.start == b->span.start && a->span.end == b->span.end &&
           a->rank.first == b->rank.first && a->rank.last == b->rank.last;
}

static IntList partition(const Plan *plan)
{
    return plan->rank.partition;
}

static void derive(Arena *arena, const Plan *plan, Traits *traits)
{
    const Rank *rank = &plan->rank;
    bool has_places = rank->with_rank || rank->first == rank->last;
    IntList key = {0};
    FOR_EACH (column, rank->partition)
        PUSH(arena, key, *column);
    if (rank->with_rank && rank->first != rank->last)
        PUSH(arena, key, plan->columns.count - 1);
    if (has_places)
        PUSH(arena, traits->keys, key);
    if (!rank->with_rank) /* a row that moves up takes its new place before it leaves the old */
        keep_input_keys(arena, plan, traits);

    if (plan->updating && !has_places)
        traits->changes = CHANGES_INSERT | CHANGES_DELETE;
    else if (plan->updating && !plan->input->updating)
        traits->changes = CHANGES_INSERT | CHANGES_UPDATE;

    if (plan->kind == PLAN_FIRST)
        traits->holds = "no rows";
    else if ((plan->input->updating && !top_is_small(plan)) || rank->last == INT64_MAX)
        traits->holds = plan->window ? "every row that stands in its window"
                                     : "every row that stands; nothing bounds that";
    else
        traits->holds = arena_printf(arena, "at most %" PRId64 " row%s", rank->last,
                                     rank->last == 1 ? "" : "s");
    traits->rows =
        fmin(traits->rows, estimate_keys(plan) * fmax(0, (double)(rank->last - rank->first) + 1));
}

static void identify(Buffer *out, const Plan *plan)
{
    const Rank *rank = &plan->rank;
    identify_order(out, plan, rank->keys);
    if (rank->use != RANK_AS_WRITTEN)
        buffer_printf(out, rank_materializes(rank) ? " for a sink" : " of upserts");
    else if (rank->later_wins)
        buffer_printf(out, " latest first");
}

static void explain(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    const Rank *rank = &plan->rank;
    if (rank->use != RANK_AS_WRITTEN) {
        buffer_printf(out, "%s", rank_materializes(rank) ? "Materialize" : "Normalize");
        explain_partition(out, plan);
        buffer_printf(out, rank_materializes(rank) ? ": the last of a key's rows that stand\n"
                                                   : ": full changes from a key's last row\n");
        return;
    }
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
    buffer_printf(out, "%s", rank->later_wins ? "; the later arrival wins" : "");
    explain_closing(out, plan, rank->at_end);
}

const Operator first_operator = {"First",           .passes_input = true,     .keeps_order = true,
                                 .generated = true, .references = references, .drop = drop,
                                 .same = same,      .partition = partition,   .derive = derive,
                                 .explain = explain};

const Operator top_operator = {"Top",
                               .passes_input = true,
                               .generated = true,
                               .references = references,
                               .drop = drop,
                               .same = same,
                               .partition = partition,
                               .heeds_watermark = closes_by_watermark,
                               .derive = derive,
                               .identify = identify,
                               .explain = explain};
