#include "compiler/plan/chain.h"

#include <assert.h>

#include "compiler/plan/prune.h"

bool node_has_filter(const Node *node)
{
    FOR_EACH (plan, node->fused)
        if ((*plan)->kind == PLAN_FILTER)
            return true;
    return false;
}

int node_passed_column(const Node *node, int column)
{
    if (node->head || node_has_filter(node))
        return -1;
    for (int i = node->fused.count - 1; i >= 0 && column >= 0; i--) {
        assert(node->fused.items);
        const Expr *projection = node->fused.items[i]->projections.items[column];
        column = projection->kind == EXPR_COLUMN ? projection->column : -1;
    }
    return column;
}

static bool changes_nothing(const Plan *plan)
{
    if (plan->kind != PLAN_PROJECT || plan->columns.count != plan->input->columns.count)
        return false;
    for (int i = 0; i < plan->columns.count; i++)
        if (plan->projections.items[i]->kind != EXPR_COLUMN ||
            plan->projections.items[i]->column != i)
            return false;
    return true;
}

static bool keeps_every_row(const Node *node)
{
    return node->head ? node->head->kind == PLAN_WATERMARK : !node_has_filter(node);
}

static Node *add_node(Arena *arena, Chain *chain, const Plan *head, const Plan *input)
{
    const Node *before = chain->nodes.count ? &chain->nodes.items[chain->nodes.count - 1] : NULL;
    Node node = {.head = head, .input = input, .last = head};
    node.sees_pushed_rows =
        before ? before->sees_pushed_rows && keeps_every_row(before) : input != NULL;
    if (head && head->kind == PLAN_MATCH)
        node.automaton = automaton_build(arena, head->match);
    PUSH(arena, chain->nodes, node);
    return &chain->nodes.items[chain->nodes.count - 1];
}

static void add_operator(Arena *arena, Chain *chain, const Plan *plan)
{
    if (plan->input)
        add_operator(arena, chain, plan->input);
    if (plan->kind == PLAN_SCAN) {
        chain->scan = plan;
    } else if (plan->kind != PLAN_FILTER && plan->kind != PLAN_PROJECT) {
        add_node(arena, chain, plan, plan->input);
    } else if (!changes_nothing(plan)) {
        Node *node = chain->nodes.count ? &chain->nodes.items[chain->nodes.count - 1] : NULL;
        if (!node || (node->head && node->head->kind != PLAN_MATCH))
            node = add_node(arena, chain, NULL, plan->input);
        PUSH(arena, node->fused, plan);
        node->last = plan;
    }
}

Chain chain_build(Arena *arena, Plan *sink)
{
    plan_prune(arena, sink);
    Chain chain = {.sink = sink};
    add_operator(arena, &chain, sink);
    return chain;
}
