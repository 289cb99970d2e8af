/* A running query: a chain of nodes, and what they share. */
#pragma once

#include "runtime/core/node.h"

enum { RT_MESSAGE_MAX = 1024 };

struct weir_query {
    const weir_program *program;
    weir_options options;
    RtMemory memory;
    RtNode entry; /* stands before the first node, and is the host's end of the chain */
    weir_column *slice;

    weir_status status;
    bool finished, busy;
    int64_t clock;

    /* About the rows on their way through: */
    size_t first_row;    /* their place in the batch that was pushed */
    int64_t latest_time; /* the event time that last moved the watermark */
    weir_type time_type;

    ptrdiff_t failed_row;
    char message[RT_MESSAGE_MAX];
};

/* Rows `first` to `first + count` of a batch, as columns in `slice`. */
weir_batch rt_slice(const weir_batch *batch, size_t first, size_t count, const RtNodeSpec *spec,
                    weir_column *slice);

/* Notes which of the rows that `node` is reading made it fail, if the host can know that row. */
void rt_blame_row(RtNode *node, size_t row);

/* The last node, which hands results to the host. */
extern const RtNodeKind rt_result_node;
