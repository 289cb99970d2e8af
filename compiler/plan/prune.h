/* Removes from a plan whatever its results do not depend on. */
#pragma once

#include "compiler/plan/plan.h"

/* Takes and returns a list as plan_share gives it. Afterwards no column is decoded, computed or
 * kept that nothing reads, and no watermark is made that nothing waits for. */
PlanList plan_prune(Arena *arena, PlanList plans);
