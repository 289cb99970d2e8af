/* Finds whether a result could depend on how the input is cut into batches. */
#pragma once

#include "compiler/plan/graph.h"

/* Whether rows reach a union by turns that batches would shift, and something after it heeds the
 * order in which they come. They do if they part and meet again, or are merged by event time. */
bool needs_row_at_a_time(Arena *arena, const Graph *graph);

/* Whether its tables meet only in joins, after which nothing would notice which was read first. */
bool ignores_input_order(Arena *arena, const Graph *graph);
