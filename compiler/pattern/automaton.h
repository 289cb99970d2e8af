/* Chooses and builds the automaton that runs a pattern. */
#pragma once

#include "compiler/pattern/dfa.h"

typedef struct {
    const Match *match;
    Nfa nfa;
    Dfa dfa;
    const char *why_no_dfa; /* NULL if the DFA runs it */
    int lookahead;          /* the farthest NEXT */
    bool keeps_history;     /* it has PREV or NEXT, so a key is never forgotten */
    bool reads_match_time;
} Automaton;

const Automaton *automaton_build(Arena *arena, const Match *match);

/* Walks every condition, then every measure. */
void match_walk(const Match *match, bool (*visit)(void *context, const Expr *node), void *context);
