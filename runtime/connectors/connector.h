/* The connectors that a table's 'connector' option can name. */
#pragma once

#include "runtime/connectors/check.h"

typedef struct {
    const char *name;
    bool bounded;
    bool (*check)(const weir_table *table, RtTableUse use, RtOptionProblem *problem);
} RtConnector;

extern const RtConnector rt_filesystem_connector, rt_print_connector, rt_blackhole_connector;

/* The table's connector, or NULL if it names none that is built. */
const RtConnector *rt_connector_of(const weir_table *table);
