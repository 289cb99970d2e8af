/* The options of a jdbc table. */
#pragma once

#include "runtime/connectors/jdbc/url.h"

typedef struct {
    RtJdbcUrl url;
    const char *table_name;
    int64_t patience; /* in milliseconds: after it, a server that is silent is reported */
    int64_t sink_retries, lookup_retries;
    const char *range_column; /* NULL to scan the whole table */
    int64_t least, most;
} RtJdbcSettings;

bool rt_jdbc_check_keys(const weir_table *table, RtOptionProblem *problem);

/* Borrows from the table and the arena. */
bool rt_jdbc_read_settings(RtArena *arena, const weir_table *table, RtJdbcSettings *settings,
                           RtOptionProblem *problem);
