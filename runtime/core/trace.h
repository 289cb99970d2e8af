/* Puts into words what core/watch.h sees of the partition that a query's RtTraceRequest names.
 * Its rows are numbered from 1, and an attempt has the number of its first row. */
#pragma once

#include "runtime/core/watch.h"

/* Text that is cut short at its capacity. */
typedef struct {
    char *text;
    size_t capacity, size;
} RtLine;

__attribute__((format(printf, 2, 3))) void rt_line_add(RtLine *line, const char *format, ...);

/* As "A, B or C". */
void rt_line_add_variables(RtLine *line, const RtPattern *pattern, uint64_t variables,
                           const char *before_last);

typedef struct {
    enum {
        RT_BEGAN,
        RT_MOVED,
        RT_DIED,
        RT_EXPIRED,
        RT_MATCHED,
        RT_SKIPPED,
        RT_LEFT_OPEN,
        RT_LEFT_WAITING
    } kind;
    uint64_t takers;
    RtReadingNote note; /* where it fell short */
    bool may_grow;      /* it has a match, but a better one is possible */
    uint64_t waits_for; /* the start of the attempt that holds its match back, or 0 */
} RtEvent;

typedef struct {
    const RtMatcher *matcher;
    uint64_t rows;
    uint64_t forgotten; /* of those, when the key was swept out */
    /* Neighbouring attempts that fare alike share a line. `first` is 0 if none is held back. */
    uint64_t first, last;
    RtEvent event;
} RtTrace;

/* Sets key->is_traced. The calls after it are only for such a key. */
void rt_trace_arrival(RtTrace *trace, RtMatchKey *key, size_t index);

void rt_trace_event(RtTrace *trace, uint64_t start, RtEvent event);
void rt_trace_row_end(RtTrace *trace, uint64_t number, uint64_t offered, uint64_t accepted,
                      uint64_t merged);
void rt_trace_flush(RtTrace *trace);
