/* GROUP BY, and the operators that count copies of a row. */
#pragma once

#include "compiler/plan/operator.h"

extern const Operator group_operator, set_operator, mark_operator;
