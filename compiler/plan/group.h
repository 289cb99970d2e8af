/* GROUP BY, and the operators that count copies of a row. */
#pragma once

#include "compiler/plan/operator.h"

extern const Operator group_operator, set_operator, mark_operator;

/* Whether a group keeps the values of this aggregate one by one, in a tree. */
bool aggregate_holds_values(const Expr *call, bool retracts);
