/* The Watermark node: moves the watermark after every row, without telling the next node so often.
 * Only a late row can tell a stale watermark from the true one, so batches are cut at late rows. */
#pragma once

#include "runtime/core/node.h"

typedef struct {
    uint32_t time_column;
    uint32_t bound_column; /* the watermark is the greatest value here so far, less the delay */
    int64_t delay;
} RtWatermarkSpec;

extern const RtNodeKind rt_watermark_node;
