/* The operators that joins are made of. */
#pragma once

#include "compiler/plan/operator.h"

extern const Operator join_operator, latest_operator, rescale_operator, changes_operator;

/* The name in a snapshot of a column of either side; see identity.h. */
const char *join_column_name(Arena *arena, const Plan *join, int column);

/* Where a side's columns start among the join's. */
static inline int join_first_column(const Plan *join, int side)
{
    return side ? join->input->columns.count : 0;
}

static inline const Plan *join_input(const Plan *join, int side)
{
    return side ? join->more_inputs.items[0] : join->input;
}
