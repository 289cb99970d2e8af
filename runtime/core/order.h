/* The Order node: the one place where rows wait to be put in order. Ties keep their arrival order.
 */
#pragma once

#include "runtime/core/node.h"
#include "runtime/core/sort.h"

/* With `by_watermark`, the first key is the event time: ascending and never NULL. A row below the
 * watermark is dropped as late, and others leave once the watermark reaches them, or passes them if
 * there are further keys. Without it, all rows wait for the end of input. */
typedef struct {
    const RtSortKey *keys;
    uint32_t key_count;
    bool by_watermark;
} RtOrderSpec;

extern const RtNodeKind rt_order_node;
