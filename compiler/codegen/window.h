/* The operators of plan/window.h, and the windows of others. */
#pragma once

#include "compiler/codegen/keyed.h"

/* The details of a node: a spread; a cover; and slices or sessions. */
IrValue gen_spread(Gen *g, const Node *node);
IrValue gen_cover(Gen *g, const Node *node);
IrValue gen_panes(Gen *g, const Node *node);

/* The addresses of an RtWindow, and of an operator's RtWindowSpec. */
IrValue gen_window_shape(Gen *g, const Window *window);
IrValue gen_window_spec(const Keyed *k);

/* The time of row g->row_index. Fails if its windows would lie outside int64_t. */
IrValue gen_window_time(Gen *g, const Plan *plan, const Reader *reader);
