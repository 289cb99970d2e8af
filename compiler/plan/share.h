/* Turns a statement's trees into one graph, in which what is read twice is computed once. */
#pragma once

#include "compiler/plan/plan.h"

/* Also leaves out each Order whose rows are in its order already. Returns every operator once,
 * after its inputs, with its place in the list as its `number`. */
PlanList plan_share(Arena *arena, PlanList sinks);
