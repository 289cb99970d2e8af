#include "compiler/plan/join.h"

#include <math.h>

#include "compiler/pattern/describe.h"
#include "compiler/plan/explain.h"
#include "compiler/plan/identity.h"
#include "compiler/plan/traits.h"

/* ---- Join ---- */

static void references(Plan *plan, References *r)
{
    for (JoinSide *side = plan->join->sides; side < plan->join->sides + 2; side++) {
        FOR_EACH (key, side->keys)
            r->column(r, key);
        r->column(r, &side->time_column);
    }
    r->expr(r, &plan->join->residual);
}

static bool same(const Plan *a, const Plan *b)
{
    const Join *x = a->join;
    const Join *y = b->join;
    bool same = x->type == y->type && x->kind == y->kind && x->at_end == y->at_end &&
                x->lower == y->lower && x->upper == y->upper &&
                int_lists_equal(x->nulls_match, y->nulls_match) &&
                (x->residual && y->residual ? expr_equal(x->residual, y->residual)
                                            : x->residual == y->residual);
    for (int i = 0; same && i < 2; i++)
        same = int_lists_equal(x->sides[i].keys, y->sides[i].keys) &&
               x->sides[i].time_column == y->sides[i].time_column &&
               x->sides[i].ttl == y->sides[i].ttl;
    return same;
}

static IntList partition(const Plan *plan)
{
    return plan->join->sides[RT_LEFT].keys;
}

static bool heeds_watermark(const Plan *plan)
{
    return plan->join->kind == RT_JOIN_INTERVAL || plan->join->kind == RT_JOIN_WINDOW;
}

/* Whether a row meets at most one row of this side. */
static bool is_unique_by_keys(Arena *arena, const Plan *plan, int side)
{
    IntList keys = {0};
    FOR_EACH (column, plan->join->sides[side].keys)
        PUSH(arena, keys, *column - join_first_column(plan, side));
    return has_key_among(join_input(plan, side)->traits, keys);
}

static void keep_keys_of(Arena *arena, const Plan *plan, int side, Traits *traits)
{
    FOR_EACH (unique, join_input(plan, side)->traits->keys) {
        IntList key = {0};
        FOR_EACH (column, *unique)
            PUSH(arena, key, join_first_column(plan, side) + *column);
        PUSH(arena, traits->keys, key);
    }
}

static const char *const holdings[] = {
    [RT_JOIN_REGULAR] = "every row of a side, until the other side ends",
    [RT_JOIN_LOOKUP] = "every row of the right side",
    [RT_JOIN_INTERVAL] = "rows until the watermark passes their interval",
    [RT_JOIN_WINDOW] = "rows until their window closes",
    [RT_JOIN_CLOCK] = "rows until the clock passes their interval",
};

static void derive(Arena *arena, const Plan *plan, Traits *traits)
{
    const Join *join = plan->join;
    const Traits *left = join_input(plan, RT_LEFT)->traits;
    const Traits *right = join_input(plan, RT_RIGHT)->traits;
    for (int side = RT_LEFT; side <= RT_RIGHT; side++)
        if (!join_shows_unmatched(join->type, !side) &&
            (join_shows_pairs(join->type) ? is_unique_by_keys(arena, plan, !side)
                                          : side == RT_LEFT))
            keep_keys_of(arena, plan, side, traits);
    if (plan->updating)
        traits->changes = join->type == JOIN_INNER ? left->changes | right->changes
                                                   : CHANGES_INSERT | CHANGES_DELETE;
    traits->holds = holdings[join->kind];
    if (left->rows > 0)
        traits->cost *= 1 + right->rows / left->rows;
    if (join_shows_pairs(join->type))
        traits->rows = partition(plan).count || join->sides[RT_LEFT].time_column >= 0
                           ? fmax(left->rows, right->rows)
                           : left->rows * right->rows;
}

/* A snapshot holds these words. */
static void explain_band(Buffer *out, const Join *join, ColumnList columns)
{
    Column left = columns.items[join->sides[RT_LEFT].time_column];
    buffer_printf(out, "; the right's %s less the left's %s is",
                  columns.items[join->sides[RT_RIGHT].time_column].name, left.name);
    if (join->lower != INT64_MIN) {
        buffer_printf(out, " from ");
        explain_duration(out, join->lower, left.type);
    }
    if (join->upper != INT64_MAX) {
        buffer_printf(out, " up to ");
        explain_duration(out, join->upper, left.type);
    }
}

static void explain(Buffer *out, const Plan *plan, const Node *node)
{
    static const char *const types[] = {"Inner", "Left", "Right", "Full", "Semi", "Anti", "Mark"};
    static const char *const kinds[] = {"", " lookup", " interval", " window", " interval"};
    (void)node;
    const Join *join = plan->join;
    buffer_printf(out, "%s%s join", types[join->type], kinds[join->kind]);
    for (int i = 0; i < partition(plan).count; i++)
        buffer_printf(out, "%s%s %s %s", i ? ", " : " on ",
                      plan->columns.items[join->sides[RT_LEFT].keys.items[i]].name,
                      int_list_has(join->nulls_match, i) ? "IS NOT DISTINCT FROM" : "=",
                      plan->columns.items[join->sides[RT_RIGHT].keys.items[i]].name);
    if (join->sides[RT_LEFT].time_column >= 0 && join->kind != RT_JOIN_WINDOW)
        explain_band(out, join, plan->columns);
    if (join->residual) {
        buffer_printf(out, "; each pair is tested for ");
        describe_expr(out, join->residual, plan->columns, NULL);
    }
    buffer_printf(out, "\n");
}

const char *join_column_name(Arena *arena, const Plan *join, int column)
{
    int side = column >= join_first_column(join, RT_RIGHT);
    return state_column_name(arena, join_input(join, side), column - join_first_column(join, side));
}

/* Rows that a narrower band has let go cannot come back. A count of matches that may be taken back
 * is right only under the condition that made it. */
static void identify(Buffer *out, const Plan *plan)
{
    static const char *const types[] = {"inner", "left", "right", "full", "semi", "anti", "mark"};
    static const char *const kinds[] = {"", ", lookup", ", interval", ", window", ", by the clock"};
    const Join *join = plan->join;
    ColumnList columns = plan_input_columns(out->arena, plan);
    for (int i = 0; i < columns.count; i++)
        columns.items[i].name = join_column_name(out->arena, plan, i);
    buffer_printf(out, " (%s%s", types[join->type], kinds[join->kind]);
    IntList keys = join->sides[RT_RIGHT].keys;
    for (int i = 0; i < keys.count; i++)
        buffer_printf(out, "%s%s%s", i ? ", " : "; the right by ",
                      columns.items[keys.items[i]].name,
                      int_list_has(join->nulls_match, i) ? " or NULL" : "");
    if (join->sides[RT_LEFT].time_column >= 0)
        explain_band(out, join, columns);
    bool retracts = false;
    for (int side = RT_LEFT; side <= RT_RIGHT; side++) {
        if (join_input(plan, side)->updating) {
            buffer_printf(out, "; the %s updates", side ? "right" : "left");
            retracts = true;
        }
    }
    if (retracts && join->type != JOIN_INNER && join->residual) {
        buffer_printf(out, "; where ");
        describe_expr(out, join->residual, columns, NULL);
    }
    buffer_printf(out, ")");
}

const Operator join_operator = {"Join",
                                .passes_input = true,
                                .generated = true,
                                .pairs_inputs = true,
                                .references = references,
                                .same = same,
                                .partition = partition,
                                .ignores_arrival = always,
                                .heeds_watermark = heeds_watermark,
                                .derive = derive,
                                .identify = identify,
                                .explain = explain};

/* ---- Latest ---- */

static void latest_references(Plan *plan, References *r)
{
    Latest *latest = &plan->latest;
    FOR_EACH (key, latest->keys)
        r->column(r, key);
    FOR_EACH (column, latest->carried)
        r->column(r, column);
    r->column(r, &latest->role_column);
    r->column(r, &latest->time_column);
    r->column(r, &latest->place_column);
}

static void drop_carried(Arena *arena, Plan *plan, bool *wanted)
{
    IntList kept = {0};
    wanted[0] = true;
    for (int i = 0; i < plan->latest.carried.count; i++)
        if (wanted[i + 1])
            PUSH(arena, kept, plan->latest.carried.items[i]);
    plan->latest.carried = kept;
}

static IntList latest_partition(const Plan *plan)
{
    return plan->latest.keys;
}

static void derive_latest(Arena *arena, const Plan *plan, Traits *traits)
{
    (void)arena, (void)plan;
    traits->holds = "the latest version";
}

static void explain_latest(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    buffer_printf(out, "As-of join");
    explain_partition(out, plan);
    for (int i = 0; i < plan->latest.carried.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "; takes the latest ",
                      plan->columns.items[plan->input->columns.count + 1 + i].name);
    buffer_printf(out, "\n");
}

/* So that to swap the sides is a loss. Versions are the second branch of the union below. */
static void identify_latest(Buffer *out, const Plan *plan)
{
    while (plan->input && plan->kind != PLAN_UNION)
        plan = plan->input;
    for (plan = plan->input ? plan->more_inputs.items[0] : plan; plan->input;)
        plan = plan->input;
    if (plan->kind == PLAN_SCAN)
        buffer_printf(out, " of %s", plan->table.name);
}

const Operator latest_operator = {"Latest",
                                  .passes_input = true,
                                  .generated = true,
                                  .references = latest_references,
                                  .drop = drop_carried,
                                  .partition = latest_partition,
                                  .derive = derive_latest,
                                  .identify = identify_latest,
                                  .explain = explain_latest};

/* ---- Rescale and Changes ---- */

static void explain_rescale(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    buffer_printf(out, "Rescale the watermark from %d digits of a second to %d\n",
                  plan->rescale.from, plan->rescale.to);
}

const Operator rescale_operator = {"Rescale", .passes_input = true, .ignores_arrival = always,
                                   .derive = derive_unchanged, .explain = explain_rescale};

static void explain_changes(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    buffer_printf(out, plan->updating ? "Note the kind of change\n" : "Read changes as versions\n");
}

const Operator changes_operator = {"Changes", .passes_input = true, .explain = explain_changes};
