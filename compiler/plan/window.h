/* The operators that give rows their windows, or aggregate them without doing so. TUMBLE needs
 * none: it is a projection. Each reads the time on the wall clock, at `window_column`. */
#pragma once

#include "compiler/plan/operator.h"

/* Repeats a row for each of its windows of HOP or CUMULATE, and adds the end. */
extern const Operator spread_operator;

/* Whether the two lie alike, on the same clock. Either may be NULL. */
bool window_equal(const Window *a, const Window *b);
