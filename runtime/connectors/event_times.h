/* Finds the event times of a table's rows before a query has them, so that they can be merged. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/core/program.h"

/* All zeros can be closed. */
typedef struct {
    RtIo *io;
    const weir_table *table;
    weir_query *query; /* of the table's timing, if the time is computed */
    weir_column *slice;
    int64_t *end;
} RtEventTimes;

/* A copy of the table, with `fields` for its own. If its time is wanted, the columns that give it
 * are in use, though the query itself may have no use for them. */
weir_table rt_table_with_time(const weir_table *table, bool is_wanted, weir_field *fields);

/* The table has a timing. */
bool rt_event_times_open(RtEventTimes *finder, RtIo *io, const weir_table *table);
void rt_event_times_close(RtEventTimes *finder);

/* They lie in the batch or in `room`, which holds one for each row. A time that is NULL or cannot
 * be computed is INT64_MIN, so its row goes on at once and the query says what is wrong with it. */
const int64_t *rt_event_times(RtEventTimes *finder, const weir_batch *batch, int64_t *room);
