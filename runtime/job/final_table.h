/* A sink that takes changes, and gives another sink the table that they leave. */
#pragma once

#include "runtime/connectors/io.h"

/* Takes over `shown`, which may be NULL after a failure. */
RtSink *rt_final_table_open(RtIo *io, const weir_table *table, RtSink *shown);
