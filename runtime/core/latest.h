/* The Latest node, which is the heart of as-of and temporal joins: a keyed operator that keeps the
 * last version of each key. If an Order before it has kept late rows, it sends them on as late. */
#pragma once

#include "runtime/core/keyed.h"

typedef struct {
    RtKeyedSpec keyed; /* its workspace has room for the input's columns */
    uint32_t time_column;
    uint32_t place_column; /* the time at which a row was put in order */
} RtLatestSpec;

extern const RtNodeKind rt_latest_node;
