/* Removes from a plan whatever its result does not depend on. */
#pragma once

#include "compiler/plan/plan.h"

/* Afterwards no column is decoded, computed or buffered that nothing reads, no watermark is made
 * that nothing waits for, and no rows are put in an order that they have already. */
void plan_prune(Arena *arena, Plan *sink);
