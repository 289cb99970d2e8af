/* One checkpoint, from the instant that it is of until it is committed. The order is what makes
 * output exact: the sinks' rows are made safe, the checkpoint is stored, and only then are the rows
 * shown. A sink that cannot show them after a crash *decides*: its commit comes between storing the
 * checkpoint as pending and as complete. */
#pragma once

#include "runtime/job/checkpoints/files.h"
#include "runtime/job/checkpoints/store.h"
#include "runtime/job/inputs.h"
#include "runtime/job/outputs.h"

/* All zeros can be closed. */
typedef struct {
    RtManifest manifest;
    RtNewFile state;
    RtCommit **commits;
    uint32_t commit_count;
    const char *folder; /* NULL if only the sinks are to commit */
    bool may_be_stored; /* so that what the sinks made safe must stay, even after a failure */
} RtBarrier;

/* Whether every input can say where it stands. */
bool rt_inputs_can_be_marked(const RtJobInputs *inputs);
bool rt_mark_inputs(RtManifest *manifest, RtIo *io, const RtJobInputs *inputs);

/* The query is flushed, and the manifest has its numbers. */
bool rt_barrier_prepare_sinks(RtBarrier *barrier, RtIo *io, const weir_program *program,
                              RtOutputs *outputs);

/* Once its state is written. Any thread may do this, with an RtIo of its own. */
bool rt_barrier_commit(RtBarrier *barrier, RtIo *io);
void rt_barrier_close(RtBarrier *barrier);
