/* Fuses a split with the merge that follows it. */
#pragma once

#include "compiler/plan/plan.h"

/* Where several inputs of a union are only filters and projections of the same rows, makes them one
 * PLAN_SPLIT. The plans are numbered, each after its inputs, and so are those that are returned. */
PlanList plan_fuse_splits(Arena *arena, PlanList plans);
