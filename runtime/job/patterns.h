/* What a job says of its patterns: their counts, a trace, and why one found no match. */
#pragma once

#include <stdio.h>

#include "runtime/connectors/io.h"
#include "runtime/core/query.h"
#include "runtime/job/job.h"

/* Follows a partition on standard error. All zeros has seen no row. */
typedef struct {
    const RtNode *latest;
} RtJobTrace;

void rt_trace_start(RtJobTrace *trace, weir_query *query, const char *key);
void rt_trace_conclude(const RtJobTrace *trace, const weir_query *query);

/* Prints nothing unless the operator is a pattern. */
void rt_print_pattern_stats(FILE *out, const weir_query *query, uint32_t index);

/* For a run that has come to the end of its input. */
void rt_report_no_match(const weir_query *query, const RtJobFlags *flags);

/* EXPLAIN ANALYZE: the plan, with each node's counts, on standard output. */
bool rt_print_analysis(RtIo *io, const weir_query *query, const RtStatement *statement);
