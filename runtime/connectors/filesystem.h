/* What the parts of the filesystem connector share. */
#pragma once

#include "runtime/connectors/connector.h"
#include "runtime/connectors/folder.h"

#define RT_LATE_ROWS_OPTION "scan.late-rows.path"
#define RT_DEFAULT_PARTITION_OPTION "partition.default-name"
#define RT_MONITOR_OPTION "source.monitor-interval"
#define RT_PATTERN_OPTION "source.path.regex-pattern"

/* What a partition's folder has in place of a NULL. */
const char *rt_default_partition(const weir_table *table);

extern const weir_field rt_file_metadata[];

bool rt_file_source_check(const weir_table *table, RtOptionProblem *problem);
RtSource *rt_file_source_open(RtIo *io, const weir_table *table);
RtSink *rt_file_sink_open(RtIo *io, const weir_table *table);
bool rt_file_sink_settle(RtIo *io, const weir_table *table, RtSpan bookmarks);
void rt_file_estimate_rows(const weir_table *table, double *rows);
