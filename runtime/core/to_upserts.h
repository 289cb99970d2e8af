/* Makes upserts of changes, among which no two rows with one key ever stand at once. A -U is left
 * out if the next row has its key and so replaces it, and is otherwise a -D.
 *
 * A -U that ends a batch waits for the next row, or for the host to flush. */
#pragma once

#include "runtime/core/node.h"

typedef struct {
    const uint32_t *key;
    uint32_t key_count;
} RtUpsertsSpec;

extern const RtNodeKind rt_upserts_node;
