/* A walk through several runs as if they were one. It keeps them from being freed, so it shows
 * what they held when it began. */
#pragma once

#include "runtime/core/spill/run.h"

/* All zeros can be closed. */
typedef struct {
    RtMemory *memory;
    struct RtRunCursor **heap; /* then those that have ended */
    size_t count, live;
    bool replaces; /* of equal records only the newest run's is shown; otherwise the oldest first */
    bool has_shown, has_failed;
} RtScan;

/* The runs are oldest first. A failure shows as an early end, and in `has_failed`. */
void rt_scan_open(RtScan *scan, RtMemory *memory, RtSortedRun *const *runs, size_t count,
                  bool replaces);
void rt_scan_close(RtScan *scan);

/* NULL after the last. It lasts until the next call. */
const RtRecord *rt_scan_next(RtScan *scan);

/* Later scans of these runs begin with the record that was shown last. */
void rt_scan_use_up(const RtScan *scan);
