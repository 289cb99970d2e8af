/* Nodes that hand rows on as they are, and change only what is said about them. */
#pragma once

#include "runtime/core/node.h"

/* Turns watermarks from ticks of one precision into those of another. */
typedef struct {
    int32_t from, to;
} RtRescaleSpec;

extern const RtNodeKind rt_rescale_node;

/* Adds the kind of change as a last column, a TINYINT. The rows need then no longer be changes. */
extern const RtNodeKind rt_changes_node;
