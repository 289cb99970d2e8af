/* Changes by key. */
#pragma once

#include "compiler/plan/operator.h"

/* See runtime/core/to_upserts.h. */
extern const Operator upserts_operator;

/* If the plan materializes changes that a key of theirs already keeps apart, makes it hand them on.
 * Its input's traits are known. */
void skip_needless_materializing(Arena *arena, Plan *plan);
