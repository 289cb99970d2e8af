/* A plan cut into the nodes that run it. Rows pass between nodes as batches of columns; inside one
 * they stay in registers. */
#pragma once

#include "compiler/pattern/automaton.h"

typedef struct {
    const Plan *head;         /* NULL for a pipeline, which is only the fused operators */
    LIST(const Plan *) fused; /* filters and projections, in the order in which rows meet them */
    const Plan *input, *last;
    const Automaton *automaton; /* of a match */
    bool sees_pushed_rows;
} Node;

typedef struct {
    const Plan *scan; /* NULL if the query reads no table */
    const Plan *sink;
    LIST(Node) nodes; /* from the input to the sink */
} Chain;

/* Prunes the plan, cuts it and builds its automata. */
Chain chain_build(Arena *arena, Plan *sink);

bool node_has_filter(const Node *node);

/* The input column that a pipeline hands on untouched as its result `column`, or -1. */
int node_passed_column(const Node *node, int column);
