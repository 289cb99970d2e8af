/* A pattern as an NFA over its variables. Both engines start from it. */
#pragma once

#include "compiler/plan/plan.h"
#include "runtime/core/automaton.h"

/* The rows that a reading has given to the variable that took its last one. */
typedef struct {
    int variable, count;
} Position;

typedef struct {
    LIST(RtNfaState) states;
    LIST(Position) positions; /* of each state */
    LIST(RtEdge) edges;
    int fan_out;
    bool has_tail;
} Nfa;

Nfa nfa_build(Arena *arena, const Match *match);

static inline const RtEdge *nfa_edges(const Nfa *nfa, int state)
{
    return &nfa->edges.items[nfa->states.items[state].first_edge];
}

/* Each edge of a state but the last, which is always open and dies. */
#define FOR_EACH_EDGE(edge, nfa, state)              \
    for (const RtEdge *edge = nfa_edges(nfa, state); \
         edge->move.kind != RT_MOVE_DIE || edge->move.variable != RT_NO_VARIABLE; edge++)
