/* When a running statement takes its checkpoints and savepoints. The job's thread writes the state
 * in steps, between batches, and a thread of its own then waits for the disk and the sinks. */
#pragma once

#include <stdatomic.h>

#include "runtime/job/checkpoints/barrier.h"
#include "runtime/job/checkpoints/recovery.h"

/* Fill in the first part. It must not move. */
typedef struct {
    RtIo *io;
    RtRecovery *recovery;
    const RtJobInputs *inputs;
    RtOutputs *outputs;
    weir_query *const *query;

    enum { RT_BETWEEN_CHECKPOINTS, RT_WRITING_STATE, RT_COMMITTING } phase;
    RtBarrier barrier;
    int64_t begun_at, due_at, steps_at; /* in microseconds */
    uint64_t first_layer, whole_bytes, change_bytes;

    pthread_t thread;
    RtIo thread_io;
    atomic_bool is_committed; /* or has failed to be */
} RtCheckpoints;

/* To be called between batches, all the time. With `is_quiet`, no input is waiting. */
bool rt_checkpoints_tend(RtCheckpoints *checkpoints, bool is_quiet);

static inline bool rt_checkpoints_are_busy(const RtCheckpoints *checkpoints)
{
    return checkpoints->phase == RT_WRITING_STATE;
}

/* Whether the two calls below take the place of the sinks' own endings. */
bool rt_checkpoints_end_job(const RtCheckpoints *checkpoints, bool is_finished);

/* Before weir_finish, which ends a snapshot that is under way. */
bool rt_checkpoints_drain(RtCheckpoints *checkpoints);

/* The last checkpoint; and, if the statement is only stopping, a savepoint. */
bool rt_checkpoints_conclude(RtCheckpoints *checkpoints, bool is_finished);

/* Before the sinks are closed. */
void rt_checkpoints_close(RtCheckpoints *checkpoints);
