/* The nodes that hold changes, and give the table that they leave at the end of input. */
#pragma once

#include "runtime/core/node.h"

extern const RtNodeKind rt_fold_node;

/* The output of a SELECT that updates. It folds only if a final table is wanted, and the operators
 * before it cannot give one. */
extern const RtNodeKind rt_result_node;

/* How many of the changes to such a result took back a row that was not there. */
uint64_t rt_unmatched_changes(const weir_query *query);
