/* Plans and automata, for people. */
#pragma once

#include "compiler/plan/graph.h"

/* The nodes from the inputs to the sinks, each with the operators fused into it and its automaton.
 * Returns where in `out` each node's lines end. */
IntList explain_graph(Buffer *out, const Graph *graph, ExplainDetails details);

void explain_details(Buffer *out, const Plan *plan, const Node *node, ExplainDetails details);
void explain_guarantee(Buffer *out, const weir_table *sink);
void explain_total_cost(Buffer *out, const Graph *graph);

/* Each automaton as a Graphviz graph. */
void explain_as_dot(Buffer *out, const Graph *graph);

/* ---- For the table of operators ---- */

typedef void Explainer(Buffer *out, const Plan *plan, const Node *node);
Explainer explain_table, explain_values, explain_watermark, explain_filter, explain_project,
    explain_order, explain_match, explain_union, explain_split, explain_fold;

void identify_match(Buffer *out, const Plan *plan);

/* "a, b DESC", and " by a, b" or nothing, over the operator's input. */
void explain_sort_keys(Buffer *out, const Plan *plan, SortKeyList keys);
void explain_partition(Buffer *out, const Plan *plan);

/* An expression over the operator's input, with the name of its result column if that differs. */
void explain_named(Buffer *out, const Expr *expr, const Plan *plan, int column);

/* In seconds. */
void explain_duration(Buffer *out, int64_t ticks, SqlType time);
