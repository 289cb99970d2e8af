/* Chooses and builds the automaton that runs a pattern. */
#pragma once

#include "compiler/pattern/dfa.h"

typedef struct {
    const Match *match;
    Nfa nfa;
    Dfa dfa;
    const char *why_no_dfa; /* NULL if the DFA runs it */
    const char *why_kept;   /* what a key with no attempt is still needed for, or NULL */
    int lookahead;          /* the farthest NEXT */
    bool reads_match_time, reads_number, tests_number, tests_classifier;
    bool walks;           /* measures are computed over a match's rows, once those are labelled */
    bool merges;          /* on the NFA, attempts are likely to come to the same future */
    bool is_watched;      /* its rows and attempts are counted, which takes the NFA as a list */
    bool merges_by_state; /* as the DFA would have: a state decides all that conditions read */
} Automaton;

const Automaton *automaton_build(Arena *arena, const Match *match, bool is_watched);

/* Walks every condition, then every measure. */
void match_walk(const Match *match, bool (*visit)(void *context, const Expr *node), void *context);

/* How many rows after a match's last it may read. */
int match_lookahead(const Match *match);
