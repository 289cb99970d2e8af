/* The operator that makes a row of each element of a collection. */
#pragma once

#include "compiler/plan/operator.h"

extern const Operator unnest_operator;
