/* Plans and automata, for people. */
#pragma once

#include "compiler/plan/chain.h"

/* The nodes from the input to the sink, each with the operators fused into it and its automaton. */
void explain_chain(Buffer *out, const Chain *chain);

/* Each automaton as a Graphviz graph. */
void explain_as_dot(Buffer *out, const Chain *chain);
