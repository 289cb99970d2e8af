/* What the parts of the filesystem connector share. */
#pragma once

#include "runtime/connectors/connector.h"

#define RT_LATE_ROWS_OPTION "scan.late-rows.path"

/* The value of a checked path option, without any file: scheme; NULL if it is absent. */
const char *rt_local_path(const weir_table *table, const char *key);

RtSource *rt_file_source_open(RtIo *io, const weir_table *table);
RtSink *rt_file_sink_open(RtIo *io, const weir_table *table);
void rt_file_estimate_rows(const weir_table *table, double *rows);
