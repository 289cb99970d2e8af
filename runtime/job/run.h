/* Runs one query, from its sources to its sinks. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/job/job.h"

/* The program's tables are checked. Prints warnings
 * and statistics, but leaves a failure in `io`. */
bool rt_run_query(RtIo *io, const RtStatement *statement, const RtJobFlags *flags, uint32_t number);
