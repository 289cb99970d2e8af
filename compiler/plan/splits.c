#include "compiler/plan/splits.h"

static Plan *root_of(Plan *plan)
{
    while (plan_is_fused(plan))
        plan = plan->input;
    return plan;
}

/* ---- Unions within unions ---- */

/* Copies the filters and projections from `end` down to its root, over `input` instead. */
static Plan *copy_over(Arena *arena, const Plan *end, Plan *input, PlanList *listed)
{
    if (!plan_is_fused(end))
        return input;
    Plan *copy = arena_copy(arena, end, sizeof *end);
    copy->input = copy_over(arena, end->input, input, listed);
    copy->bounded = input->bounded;
    copy->updating = input->updating;
    PUSH(arena, *listed, copy);
    return copy;
}

static int chain_length(const Plan *end)
{
    return plan_is_fused(end) ? 1 + chain_length(end->input) : 0;
}

/* Code is generated for each branch, so views that double must not be written out without end. */
static bool is_small_when_flat(Plan *merged)
{
    enum { MOST_OPERATORS = 500 };
    int operators = 0;
    for (int i = 0; i < plan_input_count(merged); i++) {
        Plan *end = *plan_input(merged, i);
        Plan *root = root_of(end);
        for (int j = 0; root->kind == PLAN_UNION && j < plan_input_count(root); j++)
            operators += 1 + chain_length(end) + chain_length(*plan_input(root, j));
    }
    return operators <= MOST_OPERATORS;
}

static void set_inputs(Plan *merged, PlanList inputs)
{
    if (!inputs.count)
        return;
    merged->input = inputs.items[0];
    merged->more_inputs = (PlanList){inputs.items + 1, inputs.count - 1, inputs.count - 1};
}

/* Takes over the inputs of the unions that it reads, so that they can be fused with its own. */
static void flatten_inputs(Arena *arena, Plan *merged, PlanList *listed)
{
    if (merged->is_sorted_apart || !is_small_when_flat(merged))
        return;
    PlanList inputs = {0};
    for (int i = 0; i < plan_input_count(merged); i++) {
        Plan *end = *plan_input(merged, i);
        Plan *root = root_of(end);
        if (root->kind != PLAN_UNION)
            PUSH(arena, inputs, end);
        for (int j = 0; root->kind == PLAN_UNION && j < plan_input_count(root); j++)
            PUSH(arena, inputs, copy_over(arena, end, *plan_input(root, j), listed));
    }
    set_inputs(merged, inputs);
}

/* ---- Splits ---- */

/* The last operator that both go through, given that they have one root. */
static Plan *fork_of(Plan *a, Plan *b)
{
    while (a != b) {
        if (plan_is_fused(a) && (!plan_is_fused(b) || a->number > b->number))
            a = a->input;
        else
            b = b->input;
    }
    return a;
}

static void list_branch(Arena *arena, PlanList *branch, Plan *end, const Plan *fork)
{
    if (end == fork)
        return;
    list_branch(arena, branch, end->input, fork);
    PUSH(arena, *branch, end);
}

static Plan *make_split(Arena *arena, const Plan *merged, PlanList ends)
{
    Plan *fork = ends.items[0];
    FOR_EACH (end, ends)
        fork = fork_of(fork, *end);
    Plan *split = NEW(arena, Plan, PLAN_SPLIT, merged->span, fork, merged->columns,
                      .bounded = fork->bounded, .updating = fork->updating);
    split->branches = (BranchList){0};
    FOR_EACH (end, ends) {
        PlanList branch = {0};
        list_branch(arena, &branch, *end, fork);
        PUSH(arena, split->branches, branch);
    }
    return split;
}

/* Lists the splits that it makes. If one takes all the inputs, the union becomes that split. */
static void fuse_inputs(Arena *arena, Plan *merged, PlanList *listed)
{
    int count = plan_input_count(merged);
    Plan **roots = NEW_ARRAY(arena, Plan *, count);
    for (int i = 0; i < count; i++)
        roots[i] = root_of(*plan_input(merged, i));

    PlanList inputs = {0};
    for (int i = 0; i < count; i++) {
        const Plan *root = roots[i];
        PlanList ends = {0};
        for (int j = i; root && j < count; j++) {
            if (roots[j] == root) {
                PUSH(arena, ends, *plan_input(merged, j));
                roots[j] = NULL;
            }
        }
        if (!ends.count)
            continue;
        Plan *input = ends.count > 1 ? make_split(arena, merged, ends) : ends.items[0];
        if (ends.count == count) {
            input->number = merged->number;
            *merged = *input;
            return;
        }
        if (ends.count > 1)
            PUSH(arena, *listed, input);
        PUSH(arena, inputs, input);
    }
    set_inputs(merged, inputs);
}

/* ---- The pass ---- */

static void renumber(PlanList plans)
{
    for (int i = 0; i < plans.count; i++)
        plans.items[i]->number = i;
}

static PlanList keep_read(Arena *arena, PlanList plans)
{
    renumber(plans);
    bool *read = NEW_ARRAY(arena, bool, plans.count);
    for (int i = plans.count - 1; i >= 0; i--) {
        Plan *plan = plans.items[i];
        read[i] |= plan->kind == PLAN_SINK;
        for (int j = 0; read[i] && j < plan_input_count(plan); j++)
            read[(*plan_input(plan, j))->number] = true;
    }
    PlanList kept = {0};
    for (int i = 0; i < plans.count; i++)
        if (read[i])
            PUSH(arena, kept, plans.items[i]);
    renumber(kept);
    return kept;
}

static PlanList rewrite_unions(Arena *arena, PlanList plans,
                               void (*rewrite)(Arena *, Plan *merged, PlanList *listed))
{
    PlanList listed = {0};
    FOR_EACH (plan, plans) {
        if ((*plan)->kind == PLAN_UNION)
            rewrite(arena, *plan, &listed);
        PUSH(arena, listed, *plan);
    }
    return keep_read(arena, listed);
}

PlanList plan_fuse_splits(Arena *arena, PlanList plans)
{
    return rewrite_unions(arena, rewrite_unions(arena, plans, flatten_inputs), fuse_inputs);
}
