/* COUNT(DISTINCT) over windows that overlap, with no work for each window. One node, whose key has
 * the value in it, finds the run of windows to which a row is the first to bring that value. The
 * slices after it raise a count where the run starts, and lower it past its end. */
#pragma once

#include "runtime/core/panes.h"

/* A key's panes have no fields. Each is a run of windows that have its value. */
extern const RtNodeKind rt_cover_node;

/* Takes in `run` the windows of a row, and leaves those that were not covered yet. If there are
 * none, the first is after the last. */
RtFault rt_cover(RtPaned *paned, RtPanes *panes, RtPane *run);

typedef struct {
    int64_t end; /* of the first window to see it */
    int64_t by;
} RtCountChange;

/* A count for each window of a key. Changes from `head` to `tail` are yet to come, in order. */
typedef struct {
    RtItems changes;
    uint32_t head, tail;
    int64_t count;
} RtWindowCount;

/* Of an RtWindowCount: the changes that are yet to come. */
extern const RtListKind rt_count_changes_list;

/* Adds 1 in each window that ends from `first` to `last`. */
RtFault rt_window_count_add(RtWindowed *windowed, RtWindowCount *count, int64_t first,
                            int64_t last);

/* Windows must be read in order. */
int64_t rt_window_count_read(RtWindowCount *count, int64_t end);
