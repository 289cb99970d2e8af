/* Counts in a DFA. A *chain* is a run of states that differ only in how many rows they have
 * counted, so what some rows do from one of them, they do from any other that has as many left. */
#pragma once

#include "compiler/pattern/dfa.h"

typedef LIST(IntList) ChainList;

/* Those that are long enough to be worth leaping along. No state is in two. */
ChainList dfa_chains(Arena *arena, const Dfa *dfa);
