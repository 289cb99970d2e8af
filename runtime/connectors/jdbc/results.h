/* What scans and look-ups share: a session whose work is to fill a batch with a SELECT's rows. */
#pragma once

#include "runtime/connectors/columns.h"
#include "runtime/connectors/jdbc/session.h"

/* It starts as zeros. */
typedef struct {
    RtSession session;
    RtColumns columns;
    RtArena text;
    RtCell *cells;
    size_t rows;     /* in the batch */
    void *statement; /* whose rows are still coming, or NULL */
} RtResults;

/* As for the session. */
bool rt_results_open(RtResults *results, RtIo *io, const weir_table *table,
                     const RtSessionKind *kind);
bool rt_results_close(RtResults *results);

static inline weir_batch rt_results_batch(const RtResults *results)
{
    return (weir_batch){results->columns.columns, results->rows};
}

/* These two are for the session's thread. The second makes the next batch. */
bool rt_results_query(RtResults *results, const RtCall *call);
bool rt_results_fetch(RtResults *results);
