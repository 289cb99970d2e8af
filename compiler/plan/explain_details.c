/* The lines that EXPLAIN CHANGELOG_MODE and ESTIMATED_COST put under each operator. */
#include "compiler/plan/explain.h"
#include "compiler/plan/over.h"
#include "compiler/plan/traits.h"
#include "runtime/connectors/connector.h"
#include "runtime/core/fold.h"
#include "runtime/values/type.h"

static const char indent[] = "    | ";

static void print_changes(Buffer *out, const Plan *plan)
{
    static const char *const names[] = {[WEIR_INSERT] = "I",
                                        [WEIR_UPDATE_BEFORE] = "UB",
                                        [WEIR_UPDATE_AFTER] = "UA",
                                        [WEIR_DELETE] = "D"};
    const Traits *traits = plan->traits;
    buffer_printf(out, "%schangelogMode=[", indent);
    for (int kind = 0; kind < COUNT_OF(names); kind++)
        if (traits->changes >> kind & 1)
            buffer_printf(out, "%s%s", kind ? "," : "", names[kind]);
    buffer_printf(out, "]");
    if (plan->updating && !traits->keys.count) {
        buffer_printf(out, ", with no key");
    } else if (plan->updating) {
        IntList key = traits->keys.items[0];
        buffer_printf(out, "%s", key.count ? ", by key " : ", as one row");
        for (int i = 0; i < key.count; i++)
            buffer_printf(out, "%s%s", i ? ", " : "", plan->columns.items[key.items[i]].name);
    }
    buffer_printf(out, "\n");
}

static size_t bytes_of_a_row(Arena *arena, const Plan *plan)
{
    weir_field *fields = NEW_ARRAY(arena, weir_field, plan->columns.count);
    size_t bytes = 0;
    for (int i = 0; i < plan->columns.count; i++) {
        fields[i].type = plan->columns.items[i].type;
        bytes += rt_type_size(fields[i].type);
    }
    return plan->kind == PLAN_FOLD ? rt_fold_row_size(fields, (uint32_t)plan->columns.count)
                                   : bytes;
}

static void print_keys_bound(Buffer *out, const Node *node)
{
    const Plan *plan = node->head;
    buffer_printf(out, "%skeys: ", indent);
    if (!operator_of(plan)->partition(plan).count)
        buffer_printf(out, "one\n");
    else if (plan->window)
        buffer_printf(out, "those with a window that is still open\n");
    else if (node->automaton && !node->automaton->why_kept)
        buffer_printf(out, "those with an attempt under way\n");
    else if (plan->kind == PLAN_OVER && over_forgets_keys(plan))
        buffer_printf(out, "those with a row in a frame\n");
    else if (plan->kind == PLAN_JOIN)
        buffer_printf(out, "those with a row that is held%s\n",
                      plan->ttl ? "; rows have a time to live" : "");
    else if (node->state.ttl)
        buffer_printf(out, "they expire after %.15g s\n", (double)node->state.ttl / 1000);
    else
        buffer_printf(out, "nothing bounds their number\n");
}

static void print_state(Buffer *out, const Node *node)
{
    const Plan *plan = node->head;
    const StateSize *size = &node->state;
    if (!plan->traits->holds && !size->is_keyed)
        return;
    if (size->is_keyed)
        buffer_printf(out, "%sstate: %d bytes a key", indent, size->key_bytes);
    else
        buffer_printf(out, "%sstate: %zu bytes a row", indent, bytes_of_a_row(out->arena, plan));
    FOR_EACH (bytes, size->item_bytes)
        buffer_printf(out, ", and a list of %d-byte items", *bytes);
    buffer_printf(out, "\n");
    if (plan->traits->holds)
        buffer_printf(out, "%sholds: %s\n", indent, plan->traits->holds);
    if (size->is_keyed)
        print_keys_bound(out, node);
}

void explain_details(Buffer *out, const Plan *plan, const Node *node, ExplainDetails details)
{
    if (details.changelog_mode)
        print_changes(out, plan);
    if (!details.estimated_cost)
        return;
    if (plan == node->head)
        print_state(out, node);
    buffer_printf(out, "%sestimate: %.0f rows, cost %.0f\n", indent, plan->traits->rows,
                  plan->traits->cost);
}

void explain_total_cost(Buffer *out, const Graph *graph)
{
    double cost = 0;
    FOR_EACH (node, graph->nodes) {
        cost += node->head ? node->head->traits->cost : 0;
        FOR_EACH (plan, node->fused)
            cost += (*plan)->traits->cost;
    }
    buffer_printf(out, "Estimated cost: %.0f\n", cost);
}

/* A host's table has whatever guarantee the host gives it. */
void explain_guarantee(Buffer *out, const weir_table *sink)
{
    static const char *const words[] = {
        [RT_GIVES_REPEATS] =
            "at-least-once; a restart may repeat the rows since the last checkpoint",
        [RT_GIVES_EXACTLY] = "exactly-once; rows are committed with each checkpoint",
        [RT_CONVERGES] = "converges; a restart writes keys again, and each ends with its right row",
    };
    const RtConnector *connector = sink->name ? rt_connector_of(sink) : NULL;
    if (connector || !sink->name)
        buffer_printf(out, "%sguarantee: %s\n", indent,
                      words[connector && connector->guarantee ? connector->guarantee(sink)
                                                              : RT_GIVES_REPEATS]);
}
