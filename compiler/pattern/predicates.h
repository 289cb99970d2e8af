/* Turns conditions into predicates on the current row and its neighbours, which a DFA can read.
 *
 * In a given NFA state, the row that a condition navigates to is often at a fixed distance: on the
 * way from S to D, S.price is PREV(price) and LAST(D.price, 1) is NULL. */
#pragma once

#include "compiler/pattern/nfa.h"
#include "compiler/pattern/tags.h"

enum { MOST_PREDICATES = 12 };

typedef struct {
    ExprList tests; /* their navigations are all to the current row, with a step */
    IntList masks;  /* the sets of tests that one row can pass */
    int *choices;   /* by state and variable: a test, ALWAYS or NEVER */
    int variable_count;
    TagList tags; /* that the conditions read */
    int **ages;   /* of those, in each state that a row leads to; otherwise NULL */
} Predicates;

/* Returns NULL, or why the conditions cannot be so turned. */
const char *predicates_find(Arena *arena, const Match *match, const Nfa *nfa,
                            Predicates *predicates);

/* The variables offered in a state that a row fits, given the mask of the tests that it passes. */
uint64_t predicates_fits(const Predicates *predicates, int state, int mask);

/* The bit of the test that decides a variable in a state, or 0 if none is needed. */
int predicates_bit(const Predicates *predicates, int state, int variable);
