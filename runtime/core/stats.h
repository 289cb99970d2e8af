/* What weir_stats tells of each node. All but its counts of rows is found when it is asked for. */
#pragma once

#include "runtime/core/query.h"

/* Once all nodes are open: gives each that has not chosen one the unit of its first producer. */
void rt_share_watermark_units(weir_query *query);

/* After the clock has been set. */
void rt_measure_rates(weir_query *query);
