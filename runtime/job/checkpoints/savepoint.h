/* A savepoint: a whole checkpoint in a new folder, which weir never changes or removes. */
#pragma once

#include "runtime/job/checkpoints/recovery.h"
#include "runtime/job/inputs.h"

/* The sinks have committed all that the query has given them. Says where it is. */
bool rt_savepoint_write(RtIo *io, const RtRecovery *recovery, const RtJobInputs *inputs,
                        weir_query *query);
