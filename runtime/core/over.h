/* The Over node. Its rows come in order, and leave in that order with the results of its calls.
 *
 * Generated code makes two passes: one appends rows to the frames that must see ahead, and one
 * answers them. The node sees to it that a row is answered only when all that it waits for have
 * been appended. */
#pragma once

#include "runtime/core/keyed.h"
#include "runtime/core/spill/cold_rows.h"

typedef enum { RT_WAIT_NONE, RT_WAIT_PEERS, RT_WAIT_END } RtWait;

typedef struct {
    RtKeyedSpec keyed;
    RtWait wait;
    uint32_t time_column; /* rows that agree in it may be peers */
} RtOverSpec;

typedef struct {
    RtKeyed keyed;
    bool appends; /* which pass take_rows is to make, if rows wait */
    RtColdRows cold;
    RtRowQueue held; /* rows that have met neither pass */
    int64_t held_time;
} RtOver;

extern const RtNodeKind rt_over_node;
