/* The sinks of one statement, which stand or fall together. A function that returns false has left
 * the reason in the RtIo. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/job/checkpoints/recovery.h"
#include "runtime/job/signals.h"

typedef struct {
    RtSink **sinks;
    uint32_t count;
    bool wants_final_table; /* and not the changes that lead to it */
    bool may_lack_rows;     /* a sink has failed or given up, so no checkpoint may follow */
    RtLastWill will;
} RtOutputs;

/* `live` says that an input may never end, so that no table is final. */
bool rt_outputs_open(RtOutputs *outputs, RtIo *io, const RtRecovery *recovery,
                     const RtJobFlags *flags, bool live);
/* For a statement whose state outlives the run. That state differs for a final table, so the choice
 * goes by the tables' options, and can be foreseen without opening them. */
bool rt_kept_result_is_final_table(const weir_program *program, const RtJobFlags *flags);

bool rt_outputs_flush(RtOutputs *outputs);

/* All rows have come. If this fails, no table gains a file. */
bool rt_outputs_commit(RtOutputs *outputs);

/* In place of that, when a live statement is told to stop: each sink keeps what it was given. */
bool rt_outputs_stop(RtOutputs *outputs);

void rt_outputs_close(RtOutputs *outputs);
