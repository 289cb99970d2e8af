/* The operators of runtime/core/lookup.h. */
#pragma once

#include "compiler/plan/operator.h"

/* A Lookup has its input's columns, whether a partner was found, and the table's. */
extern const Operator lookup_operator, sift_operator;
