/* The flag --metrics. The job publishes a copy of its operators' figures now and then, and requests
 * are answered from that, so neither waits for the other's work. */
#pragma once

#include "runtime/job/inputs.h"
#include "runtime/job/job.h"

/* Does nothing without the flag, and then neither do the others. False after printing why not.
 * The script must last until rt_metrics_stop. */
bool rt_metrics_start(const RtScript *script, const RtJobFlags *flags);
void rt_metrics_stop(void);

/* Publishes the running statement's figures, unless it has only just done so. */
void rt_metrics_update(const weir_query *query, const RtJobInputs *inputs);

typedef struct {
    int64_t milliseconds;
    uint64_t bytes, full_bytes; /* that it wrote, and that a restore would read */
} RtCheckpointFigures;

/* As each is complete, from any thread. */
void rt_metrics_count_checkpoint(RtCheckpointFigures last);

/* Publishes its last counts. The query may be NULL. */
void rt_metrics_conclude(const weir_query *query);
